"""Operators by their definitions, on real numbers in NumPy's float64. They decide where Circlet and TFLite differ."""

import functools
from typing import Any, Callable

import numpy as np

Definition = Callable[..., np.ndarray]  # Takes the options table, then the inputs.
CLAMPS = {0: (-np.inf, np.inf), 1: (0, np.inf), 2: (-1, 1), 3: (0, 6)}


def elementwise(function: Callable[..., np.ndarray]) -> Definition:
    return lambda options, *inputs: np.clip(function(*inputs), *CLAMPS[getattr(options, "fusedActivationFunction", 0)])


def reduction(function: Callable[..., np.ndarray]) -> Definition:
    return lambda options, x, axes: function(x, tuple({int(axis) % x.ndim for axis in axes.flat}),
                                             keepdims=options.keepDims)


def softmax(options: Any, x: np.ndarray) -> np.ndarray:
    powers = np.exp(options.beta * x)
    return powers / powers.sum(-1, keepdims=True)


def batch_matmul(options: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x.swapaxes(-1, -2) if options.adjX else x) @ (y.swapaxes(-1, -2) if options.adjY else y)


def resize_bilinear(options: Any, x: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    for axis, size in zip((1, 2), map(int, sizes)):
        old, centre, ends = x.shape[axis], options.halfPixelCenters / 2, int(options.alignCorners and size > 1)
        places = (np.arange(size) + centre) * (old - ends) / (size - ends) - centre
        x = np.apply_along_axis(lambda line: np.interp(places, np.arange(old), line), axis, x)
    return x


DEFINITIONS: dict[str, Definition] = {
    "ADD": elementwise(np.add),
    "SUB": elementwise(np.subtract),
    "MUL": elementwise(np.multiply),
    "DIV": elementwise(np.divide),
    "BATCH_MATMUL": batch_matmul,
    "RESIZE_BILINEAR": resize_bilinear,
    "LOG": elementwise(np.log),
    "EXP": elementwise(np.exp),
    "TANH": elementwise(np.tanh),
    "LOGISTIC": elementwise(lambda x: 1 / (1 + np.exp(-x))),
    "RSQRT": elementwise(lambda x: x**-0.5),
    "SOFTMAX": softmax,
    "MEAN": reduction(np.mean),
    "SUM": reduction(np.sum),
    "REDUCE_MAX": reduction(functools.partial(np.max, initial=-np.inf)),
    "REDUCE_MIN": reduction(functools.partial(np.min, initial=np.inf)),
    "REDUCE_PROD": reduction(np.prod),
}
