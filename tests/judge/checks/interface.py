"""Changes of inputs and outputs, and joined models, held to what TFLite computed for the model before them."""

from typing import Any

import numpy as np

from .. import model_file, tflite
from ..case import Feed, Unfit
from ..model_file import is_quantised, real_values, stored_values
from ..trial import Refused, Trial, Wrong
from .fix import any_of
from .surgery import edit, main_graph, plain_feed
from .written import hold_unchanged, written_difference

TO_NCHW = (0, 3, 1, 2)


def rounding_of(model: model_file.Model, index: int) -> Any:
    """The quantised tensor as which the graph reads this input, or None."""
    graph = model.subgraphs[0]
    results = [operator.outputs[0] for operator in graph.operators
               if operator.inputs == [index] and model_file.operator_name(model, operator) == "QUANTIZE"]
    return next((graph.tensors[each] for each in [index, *results] if is_quantised(graph.tensors[each])), None)


def pixels_for(trial: Trial, shape: tuple[int, ...], mean: np.ndarray, deviation: np.ndarray, grid: Any) -> np.ndarray:
    """None of them lies halfway between two steps of the grid, where either way to round is right."""
    pixels = trial.random.integers(256, size=shape)
    for _ in range(30 if grid else 0):
        steps = (pixels - mean) / deviation / grid.quantization.scale[0]
        pixels = np.where(np.abs(steps % 1 - 0.5) < 0.05, trial.random.integers(256, size=shape), pixels)
    return pixels


def check_interface(trial: Trial) -> None:
    """Called by its new signature names, the model computes the same, and `diff --values` finds that it does."""
    (model, graph), feed, random = main_graph(trial), plain_feed(trial), trial.random
    old_inputs, old_outputs = model_file.interface(model)
    if len(feed.inputs) != 1 or model.signatureDefs:
        raise Unfit
    old, given, grid = old_inputs[0], feed.inputs[0], rounding_of(model, graph.inputs[0])
    channels, is_image = given.shape[-1], given.ndim == 4
    lines = ["interface sg:0 type=" + any_of(random, ["FLOAT32", "INT8", "UINT8"])] if is_quantised(old) else []
    words = ['signature_name="pixels"', *["from=NHWC"] * is_image]
    reverses, turns = is_image and channels == 3 and random.random() < 0.6, is_image and random.random() < 0.3
    words += ["channels=reversed"] * reverses + ["layout=NCHW"] * turns
    if (grid or not any(map(is_quantised, graph.tensors))) and random.random() < 0.7:
        mean, deviation = (np.round(random.uniform(low, high, any_of(random, [1, channels])), 2).astype(np.float32)
                           for low, high in ((100, 150), (60, 130)))
        kind = any_of(random, ["UINT8", "UINT8", "INT8", "FLOAT32"])
        words += [f"type={kind}", f"mean={mean.tolist()}", f"deviation={deviation.tolist()}",
                  *["range=[0,255]"] * (kind != "FLOAT32")]
        real = pixels_for(trial, given.shape, mean, deviation, grid)
        normalised = (real - mean) / deviation
    else:
        words += [f"type={any_of(random, ['INT8', 'UINT8'])}"] if grid and not is_quantised(old) else []
        real = normalised = real_values(grid, stored_values(grid, real_values(old, given))) if grid else given
    turns_output = len(old_outputs[0].shape) == 4 and random.random() < 0.3
    lines += ["interface sg:0.inputs[0] " + " ".join(words)]
    lines += ['interface sg:0.outputs[0] signature_name="result"' + " from=NHWC layout=NCHW" * turns_output]

    name = edit(trial, *lines)
    edited = model_file.view(trial.read(name))
    signature = model_file.signature_named(edited, "serving_default")
    if (signature.inputs[0].name, signature.outputs[0].name) != (b"pixels", b"result"):
        raise Wrong("the signature lacks the new names")
    new_inputs, new_outputs = model_file.interface(edited, "serving_default")
    before = tflite.outputs(trial.case.model, Feed([stored_values(old, normalised[..., ::-1 if reverses else 1])]))
    expected = [stored_values(new, real_values(was, values)) if is_quantised(was) else values
                for new, was, values in zip(new_outputs, old_outputs, before, strict=True)]
    expected[0] = expected[0].transpose(TO_NCHW) if turns_output else expected[0]
    stored = np.ascontiguousarray(stored_values(new_inputs[0], real.transpose(TO_NCHW) if turns else real))
    if text := written_difference(trial, name, Feed([stored], "serving_default"), expected, steps=0):
        raise Wrong(f"in TFLite, {name} computes something else: {text}")
    try:
        trial.circlet("diff", "model.tflite", name, "--values")
    except Refused as refusal:
        if "the outputs differ" in str(refusal):
            raise Wrong("diff finds a difference where TFLite finds none") from None
        raise


def check_join(trial: Trial) -> None:
    """Cut in two, given other types at the cut, and joined, a model computes what it did."""
    graph = main_graph(trial)[1]
    plain_feed(trial)
    if len(graph.outputs) != 1 or len(graph.inputs) != 1 or any(not operator.outputs for operator in graph.operators):
        raise Unfit
    cuts, computed = [], set(graph.inputs)
    for position, operator in enumerate(graph.operators[:-1]):
        computed.update(operator.outputs)
        crossing = computed & {*graph.outputs, *(each for op in graph.operators[position + 1:] for each in op.inputs)}
        cuts += list(crossing - {*graph.inputs, *graph.outputs}) if len(crossing) == 1 else []
    cut = any_of(trial.random, cuts)
    for part, option, side in (("head.tflite", "--to", "outputs"), ("tail.tflite", "--from", "inputs")):
        trial.circlet("extract", "model.tflite", "-o", part, option, f"tensor:{cut}")
        if is_quantised(graph.tensors[cut]):
            line = f"interface sg:0.{side} type={any_of(trial.random, ['FLOAT32', 'INT8', 'UINT8'])}"
            trial.write(part, trial.read(edit(trial, line, source=part)))
    hold_unchanged(trial, edit(trial, 'join "tail.tflite"', source="head.tflite"))
