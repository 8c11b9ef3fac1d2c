"""Graphs through TensorFlow's converter, which runs in a process of its own."""

import tempfile
from typing import Callable

import numpy as np
import tensorflow as tf

from ..case import Case, Feed, Generator, Resized, Unfit
from ..isolated import Failed, Isolated
from . import sources
from .sources import CONTROL, CONVOLUTIONAL, IMAGE, SEQUENCE, Step, pick

process = Isolated(seconds=300)


def values(random: np.random.Generator, shape: list[int]) -> np.ndarray:
    return random.uniform(-2, 2, shape).astype(np.float32)


def convert_steps(steps: list[Step], seed: int, shape: list[int], weights: str) -> bytes:
    function = tf.function(lambda x: sources.apply_steps(steps, seed, x), autograph=False)
    spec = tf.TensorSpec([None if dim < 0 else dim for dim in shape])
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function(spec)])
    if weights != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if weights == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if weights == "int8":
        converter.representative_dataset = lambda: ([values(np.random.default_rng(n), shape)] for n in range(4))
    return converter.convert()


def convert_module(seed: int, shape: list[int]) -> bytes:
    module, signatures = sources.module_with_state(seed, shape)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures)
        return tf.lite.TFLiteConverter.from_saved_model(folder, list(signatures)).convert()


def converted(function: Callable[..., bytes], *arguments: object) -> bytes:
    try:
        return process.call(function, *arguments)
    except Failed as error:
        raise Unfit(f"the converter failed: {error}") from None


def two_shapes(random: np.random.Generator, steps: list[Step]) -> tuple[list[int], list[int]]:
    if steps in (CONVOLUTIONAL, IMAGE):
        first = [1, *[pick(random, 8, 12, 16) + 18 * (steps is CONVOLUTIONAL)] * 2, pick(random, 3, 4)]
    else:
        first = [pick(random, 1, 1, 2), pick(random, 1, 3, 4, 6), pick(random, 3, 4, 6)]
    batch, length = pick(random, (2, 0), (0, 4), (0, 8), (1, 4))
    return first, [first[0] + batch, *(dim + length for dim in first[1:-1]), first[-1]]


def graphs_of(*families: list[Step], weights: str = "float", dynamic: bool = False) -> Generator:
    def generate(random: np.random.Generator) -> Case:
        steps, seed = pick(random, *families), int(random.integers(2**31))
        first, second = two_shapes(random, steps)
        feeds = [Feed([values(random, shape)]) for shape in (first, second)]
        stored = [-1 if dynamic and a != b else a for a, b in zip(first, second)]
        model = converted(convert_steps, steps, seed, stored, weights)
        if dynamic:
            return Case(model, feeds)
        if weights != "float":  # Calibrated at another size, it would be another network.
            return Case(model, feeds[:1])
        again = converted(convert_steps, steps, seed, second, weights)
        return Case(model, feeds[:1], Resized(again, feeds[1], steps is CONVOLUTIONAL))
    return generate


def with_signatures(random: np.random.Generator) -> Case:
    shape = two_shapes(random, SEQUENCE)[0]
    x, y = values(random, shape), values(random, shape)
    return Case(converted(convert_module, int(random.integers(2**31)), shape),
                [Feed([x], "accumulate"), Feed([-x], "accumulate"), Feed([x, y], "compare")])


generators = {
    "image": graphs_of(CONVOLUTIONAL, IMAGE, IMAGE),
    "sequence": graphs_of(SEQUENCE),
    "control": graphs_of(CONTROL),
    "dynamic": graphs_of(IMAGE, SEQUENCE, CONTROL, dynamic=True),
    "int8": graphs_of(IMAGE, SEQUENCE, weights="int8"),
    "hybrid": graphs_of(CONVOLUTIONAL, weights="int8-weights"),
    "float16": graphs_of(IMAGE, SEQUENCE, weights="float16"),
    "signatures": with_signatures,
}
