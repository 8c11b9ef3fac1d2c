"""Edits of the graph, each held to what TFLite computed for the model before it."""

from typing import Any

import numpy as np

from .. import model_file, tflite
from ..case import Feed, Unfit
from ..trial import Trial, Wrong
from ..values import difference
from .fix import add_dead_operator, any_of
from .written import hold_unchanged, hold_written, loaded_outputs

NEUTRAL_BY_DEFAULT = ("ADD SUB MUL RESHAPE TRANSPOSE PAD MIRROR_PAD SLICE STRIDED_SLICE TILE BROADCAST_TO "
                      "GATHER CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV RESIZE_NEAREST_NEIGHBOR").split()
ACTIVATIONS = "RELU RELU6 RELU_N1_TO_1 LOGISTIC TANH HARD_SWISH".split()
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")


def main_graph(trial: Trial) -> tuple[model_file.Model, Any]:
    model = model_file.view(trial.case.model)
    return model, model.subgraphs[0]


def plain_feed(trial: Trial) -> Feed:
    if trial.case.feeds[-1].signature is not None:
        raise Unfit
    return trial.case.feeds[-1]


def edit(trial: Trial, *lines: str, source: str = "model.tflite") -> str:
    trial.circlet("edit", source, "-o", "edited.tflite", *(word for line in lines for word in ("-e", line)))
    return "edited.tflite"


def any_activation(trial: Trial, ranks: range = range(1, 5)) -> int:
    graph = main_graph(trial)[1]
    return any_of(trial.random, [index for index in model_file.results_of(graph)
                                 if len(graph.tensors[index].shape) in ranks
                                 and model_file.TYPE_NAMES[graph.tensors[index].type] in ("FLOAT32", "INT8")])


def real_biases(content: bytes) -> dict[bytes, np.ndarray]:
    """As TFLite's integer kernels take them, by the name of the weights, with a row for the size of one step."""
    model, biases = model_file.view(content), {}
    graph = model.subgraphs[0]
    for operator in graph.operators:
        if model_file.operator_name(model, operator) in WEIGHTED and min(operator.inputs[2:], default=-1) >= 0:
            x, weights, bias = (graph.tensors[index] for index in operator.inputs)
            if model_file.is_quantised(x):
                step = np.broadcast_to(x.quantization.scale * weights.quantization.scale, bias.shape)
                biases[weights.name] = np.stack([model_file.constant_values(model, bias) * step, step])
    return biases


def hold_biases(trial: Trial, name: str) -> None:
    before, after = real_biases(trial.case.model), real_biases(trial.read(name))
    for key in before.keys() & after.keys():
        if np.any(np.abs(before[key][0] - after[key][0]) > before[key][1] + after[key][1]):
            raise Wrong(f"the real bias beside {key.decode()} changed: {difference(after[key][0], before[key][0])}")


def check_insert(trial: Trial) -> None:
    """Default constants leave the input unchanged."""
    name = any_of(trial.random, NEUTRAL_BY_DEFAULT)
    tensor = any_activation(trial, range(4, 5) if "CONV" in name or "RESIZE" in name else range(1, 5))
    hold_unchanged(trial, edit(trial, f"insert {name} tensor:{tensor}"))


def check_activation(trial: Trial) -> None:
    """An inserted activation keeps the biases after it, and bypassing it gives the first network back."""
    line = f'insert {any_of(trial.random, ACTIVATIONS)} tensor:{any_activation(trial)} name="inserted"'
    name = edit(trial, line)
    hold_written(trial, name, trial.case.feeds[-1], None)
    hold_biases(trial, name)
    tensors = model_file.view(trial.read(name)).subgraphs[0].tensors
    if b"inserted" in [tensor.name for tensor in tensors] and not any(map(model_file.is_quantised, tensors)):
        source = trial.write("inserted.tflite", trial.read(name))
        hold_unchanged(trial, edit(trial, 'bypass op:"inserted"', source=source))


def check_bypass(trial: Trial) -> None:
    model = model_file.parse(trial.case.model)
    graph = model.subgraphs[0]
    position = any_of(trial.random, [position for position, operator in enumerate(graph.operators)
                                     if model_file.operator_name(model, operator) in ACTIVATIONS
                                     and operator.outputs[0] not in graph.outputs])
    name, feed = edit(trial, f"bypass op:{position}"), trial.case.feeds[-1]
    gone = graph.operators.pop(position)
    for operator in graph.operators:
        operator.inputs = [gone.inputs[0] if index == gone.outputs[0] else index for index in operator.inputs]
    quantised = model_file.is_quantised(graph.tensors[gone.outputs[0]])
    hold_written(trial, name, feed, None if quantised else tflite.outputs(model_file.pack(model), feed))
    hold_biases(trial, name)


def check_load(trial: Trial) -> None:
    """New weights of another size are stored to within a step, and the bias beside them keeps its real values."""
    model, graph = main_graph(trial)
    position = any_of(trial.random, [position for position, operator in enumerate(graph.operators)
                                     if model_file.operator_name(model, operator) in WEIGHTED
                                     and model_file.is_constant(model, graph.tensors[operator.inputs[1]])])
    shape = graph.tensors[graph.operators[position].inputs[1]].shape
    wanted = (trial.random.uniform(-1, 1, shape) * any_of(trial.random, [0.05, 0.5, 3])).astype(np.float32)
    np.save(trial.folder / "weights.npy", wanted)
    name = edit(trial, f'load op:{position}.inputs[1] "weights.npy"')
    edited = model_file.view(trial.read(name))
    weights = edited.subgraphs[0].tensors[edited.subgraphs[0].operators[position].inputs[1]]
    found = model_file.real_values(weights, model_file.constant_values(edited, weights))
    step = np.max(weights.quantization.scale) if model_file.is_quantised(weights) else 0
    if (error := np.max(np.abs(found - wanted))) > step:
        raise Wrong(f"the loaded weights are up to {error} from those of the file, and a step is {step}")
    hold_biases(trial, name)
    hold_written(trial, name, trial.case.feeds[-1], None)


def check_extract(trial: Trial) -> None:
    """Given the values that crossed its border in the whole, a part computes the values that it did there."""
    graph, feed = main_graph(trial)[1], plain_feed(trial)
    first, last = sorted(trial.random.integers(len(graph.operators), size=2))
    has_effects = any(not operator.outputs for operator in graph.operators)
    # A part of a model with variables may leave out an assignment on purpose; the way to an output may not.
    part = ["--to", f"tensor:{graph.outputs[0]}"] if has_effects else ["--ops", f"{first}-{last}"]
    trial.circlet("extract", "model.tflite", "-o", "part.tflite", *part)
    values = {graph.tensors[index].name: value for index, value in tflite.tensors(trial.case.model, feed).items()}
    inputs, outputs = model_file.interface(model_file.view(trial.read("part.tflite")))
    computed = [graph.tensors[index].name for index in graph.inputs + model_file.results_of(graph)]
    if unknown := [tensor.name for tensor in inputs + outputs if tensor.name not in computed]:
        raise Wrong(f"the part's border has {unknown[0].decode()}, which the whole does not compute")
    if not outputs:
        raise Unfit
    border = Feed([values[tensor.name] for tensor in inputs])
    found = loaded_outputs(trial, "part.tflite", border)  # For what TFLite did not write in the whole.
    hold_written(trial, "part.tflite", border, [values.get(tensor.name, own) for tensor, own in zip(outputs, found)])


def check_prune(trial: Trial) -> None:
    model = model_file.parse(trial.case.model)
    add_dead_operator(trial.random, model)
    name = edit(trial, "prune", source=trial.write("littered.tflite", model_file.pack(model)))
    if b"dead" in [tensor.name for tensor in model_file.view(trial.read(name)).subgraphs[0].tensors]:
        raise Wrong("prune left an operator that nothing needs")
    hold_unchanged(trial, name)


def check_paste(trial: Trial) -> None:
    """Pasted into itself, a model computes its outputs twice. Not so with a variable, which the copies share."""
    graph, feed = main_graph(trial)[1], plain_feed(trial)
    if any(not operator.outputs for operator in graph.operators):
        raise Unfit
    shares = trial.random.random() < 0.5
    name = edit(trial, " ".join(['paste "model.tflite"', *(f"tensor:{index}" for index in graph.inputs if shares)]))
    hold_written(trial, name, Feed(feed.inputs * (1 if shares else 2)), tflite.outputs(trial.case.model, feed) * 2)


def check_float(trial: Trial) -> None:
    """In float, an operator gives what it gave quantised. The graph is cut apart, so that no step adds to another."""
    (model, graph), feed = main_graph(trial), plain_feed(trial)
    position = any_of(trial.random, [
        position for position, operator in enumerate(graph.operators)
        if "QUANTIZE" not in model_file.operator_name(model, operator)
        and any(model_file.is_quantised(graph.tensors[index]) for index in operator.outputs)])
    apart, inputs = model_file.cut_apart(trial.case.model, tflite.tensors(trial.case.model, feed))
    name = edit(trial, f"float op:{position}", source=trial.write("apart.tflite", apart))
    hold_written(trial, name, Feed(inputs), tflite.outputs(apart, Feed(inputs)), steps=2)
