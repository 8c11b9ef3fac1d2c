"""TFLite runs what `quantize` writes, and its noise there is what `quantize` said."""

import re

import numpy as np

from .. import model_file, tflite
from ..case import Feed, Unfit
from ..trial import Refused, Trial, Wrong
from ..values import differences
from .fix import any_of
from .written import loaded_outputs

SAMPLES = 8
# TFLite's kernels round in their own way, and some of those for INT16 are no finer than this.
DECIBELS_OF_SLACK, GOOD_ENOUGH = 6, 30
ROUNDED_TO_NOTHING = 12


def shuffled(trial: Trial, feed: Feed) -> Feed:
    """Other inputs with the same values, so that they stay within what each operator takes."""
    return Feed([trial.random.permutation(each.ravel()).reshape(each.shape) if each.dtype == np.float32 else each
                 for each in feed.inputs], feed.signature)


def decibels(found: list[list[np.ndarray]], expected: list[list[np.ndarray]]) -> float:
    """Of the worst output."""
    noises = []
    for position, first in enumerate(expected[0]):
        pairs = [(a[position], b[position].astype(np.float64)) for a, b in zip(found, expected, strict=True)]
        if first.dtype == np.float32 and (signal := sum(np.sum(b ** 2) for _, b in pairs)) > 0:
            noises.append(sum(np.sum((a - b if a.shape == b.shape else b) ** 2) for a, b in pairs) / signal)
    if not noises:
        raise Unfit
    return float(-10 * np.log10(max(max(noises), 1e-30)))


def check_quantize(trial: Trial) -> None:
    model, feed = model_file.view(trial.case.model), trial.case.feeds[0]
    tensors = [tensor for graph in model.subgraphs for tensor in graph.tensors]
    if any(map(model_file.is_quantised, tensors)) or not any(each.dtype == np.float32 for each in feed.inputs):
        raise Unfit
    feeds = [feed] + [shuffled(trial, feed) for _ in range(SAMPLES - 1)]
    expected = [tflite.outputs(trial.case.model, each) for each in feeds]
    if not all(np.all(np.abs(output) < 1e30) for outputs in expected for output in outputs if output.dtype.kind == "f"):
        raise Unfit
    if differences(trial.run("model.tflite", feed), expected[0], model_file.interface(model, feed.signature)[1]):
        raise Unfit  # The check `run` settles who is at fault.
    np.savez(trial.folder / "data.npz",
             **{f"input_{i}": np.stack([each.inputs[i] for each in feeds]) for i in range(len(feed.inputs))})
    scheme = any_of(trial.random, ["int8", "int8", "16x8", "dynamic", "float16"])
    options = ["--method", any_of(trial.random, ["best", "best", "minmax"])]
    options += ["--signature", feed.signature] if feed.signature else []
    if scheme == "int8" and trial.random.random() < 0.3:
        options += ["--goal", "45dB"]
    printed = trial.circlet("quantize", "model.tflite", "--scheme", scheme, "--data", "data.npz", "-o", "small.tflite",
                            *options)
    measured = decibels([loaded_outputs(trial, "small.tflite", each) for each in feeds], expected)
    stated = re.search(r"signal to noise (\S+) dB", printed)
    promised = float(stated[1]) if stated else np.inf
    if "its noise is not known" in printed or promised < ROUNDED_TO_NOTHING:
        raise Refused("it says that the result is poor, or that it cannot tell")
    if not measured >= min(promised, GOOD_ENOUGH) - DECIBELS_OF_SLACK:
        raise Wrong(f"in TFLite the signal to noise is {measured:.1f} dB, not {promised:.1f} dB")
