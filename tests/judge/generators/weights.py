"""Weights, biases and window arithmetic, for single operators and for layers."""

import math
from typing import Sequence

import numpy as np

from ..graph import F32, Q8, Q16, QU8, Dim, Graph, Kind, Tensor, require

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


def activation(g: Graph) -> int:
    return g.one_of(NONE, NONE, NONE, RELU, RELU_N1_TO_1, RELU6)


def window_count(size: Dim, window: Dim, stride: int, padding: int, dilation: int = 1) -> Dim:
    reach = 1 if padding == SAME else (window - 1) * dilation + 1
    require(size >= reach)
    return (size - reach) // stride + 1


def weights_and_bias(g: Graph, x: Tensor, shape: Sequence[int], axis: int = 0, hybrid: bool = False,
                     four_bits: bool = False) -> list[Tensor]:
    """They keep the output about as large as the input. `axis` is that of the output's channels."""
    channels = shape[axis]
    reach = math.sqrt(3 * channels / math.prod(shape))
    if x.kind == QU8 or not (x.kind.quantised or hybrid):
        weights = g.constant(x.kind, shape, (-reach, reach))
    else:
        scale = np.float32(reach / (7 if four_bits else 126) * g.random.uniform(1, 2, g.one_of((), channels)))
        weights = g.filled(Tensor(Q8, list(shape), scale, axis=axis, is_packed=four_bits), (-reach, reach))
    if not x.kind.quantised:
        return [weights, g.constant(F32, [channels], (-0.5, 0.5))]
    bias = Tensor(Kind("int64" if x.kind == Q16 else "int32", quantised=True), [channels], weights.scale * x.scale)
    return [weights, g.filled(bias, (-0.5, 0.5))]
