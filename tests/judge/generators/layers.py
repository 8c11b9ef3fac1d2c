"""Layers that take an NHWC image to another. One that does not fit raises `Unfit`, and the chain draws again."""

from typing import Any, Callable, Sequence

import numpy as np

from ..graph import F32, Dim, Graph, Tensor, require, varies
from .arithmetic import fixed_range
from .weights import NONE, SAME, VALID, activation, weights_and_bias, window_count

Layer = Callable[[Graph, Tensor], Tensor]


def unary(g: Graph, name: str, x: Tensor, **options: Any) -> Tensor:
    if name in ("LOGISTIC", "TANH", "SOFTMAX"):
        return g.add(name, [x], g.like(fixed_range(x.kind, signed=name == "TANH"), x.shape), **options)
    return g.add(name, [x], g.like(x) if g.chance(0.7) else g.tensor(x.kind, x.shape), **options)


def binary(g: Graph, name: str, a: Tensor | float, b: Tensor | float, fused: int = NONE) -> Tensor:
    kind = next(side.kind for side in (a, b) if isinstance(side, Tensor))
    left, right = (side if isinstance(side, Tensor) else g.literal(side, kind) for side in (a, b))
    rank = max(len(left.shape), len(right.shape))
    aligned = ([1] * (rank - len(side.shape)) + side.shape for side in (left, right))
    shape = [p if np.all(p >= q) else q for p, q in zip(*aligned)]
    if name in ("ADD", "MUL") and g.chance(0.3):
        left, right = right, left
    options = {"fusedActivationFunction": fused} if name in ("ADD", "SUB", "MUL", "DIV") else {}
    return g.add(name, [left, right], g.tensor(kind, shape), **options)


def reshape(g: Graph, x: Tensor, shape: Sequence[Dim]) -> Tensor:
    varying = [axis for axis, dim in enumerate(shape) if varies(dim)]
    free = g.one_of(*varying) if varying and (g.dynamic or g.chance(0.3)) else None
    return g.add("RESHAPE", [x, g.integers([-1 if axis == free else dim for axis, dim in enumerate(shape)])],
                 g.like(x, shape))


def transpose(g: Graph, x: Tensor, order: Sequence[int]) -> Tensor:
    return g.add("TRANSPOSE", [x, g.integers(list(order))], g.like(x, [x.shape[axis] for axis in order]))


def reduce(g: Graph, name: str, x: Tensor, axes: list[int], keeps: bool = True) -> Tensor:
    shape = [1 if axis in axes else dim for axis, dim in enumerate(x.shape) if keeps or axis not in axes]
    written = [axis - g.one_of(0, 0, len(x.shape)) for axis in axes]
    return g.add(name, [x, g.integers(written)], g.like(x, shape), keepDims=keeps)


def with_dim(x: Tensor, axis: int, dim: Dim) -> list[Dim]:
    return [dim if position == axis else size for position, size in enumerate(x.shape)]


def concatenate(g: Graph, parts: list[Tensor], axis: int) -> Tensor:
    require(len({(part.scale, part.zero) for part in parts}) == 1)
    shape = with_dim(parts[0], axis, sum(part.shape[axis] for part in parts))
    return g.add("CONCATENATION", parts, g.like(parts[0], shape), axis=axis - g.one_of(0, len(shape)))


def pad(g: Graph, x: Tensor, widths: list[list[Dim]], name: str = "PAD", value: float = 0) -> Tensor:
    require(name != "PADV2" or x.kind == F32)
    shape = [dim + before + after for dim, (before, after) in zip(x.shape, widths)]
    return g.add(name, [x, g.integers(widths), *([g.literal(value)] if name == "PADV2" else [])], g.like(x, shape))


def convolve(g: Graph, x: Tensor, channels: int | None, window: int = 1, stride: int = 1, padding: int = SAME,
             dilation: int = 1, fused: int = NONE) -> Tensor:
    """Depthwise without `channels`."""
    require(not varies(x.shape[3]))
    depth = int(np.max(x.shape[3]))
    sizes = [window_count(size, window, stride, padding, dilation) for size in x.shape[1:3]]
    constants = weights_and_bias(g, x, [channels or 1, window, window, depth], 0 if channels else 3)
    return g.add("CONV_2D" if channels else "DEPTHWISE_CONV_2D", [x, *constants],
                 g.tensor(x.kind, [x.shape[0], *sizes, channels or depth]), padding=padding, strideH=stride,
                 strideW=stride, dilationHFactor=dilation, dilationWFactor=dilation, fusedActivationFunction=fused,
                 **({} if channels else {"depthMultiplier": 1}))


def dense(g: Graph, x: Tensor, units: int, fused: int = NONE) -> Tensor:
    require(not varies(x.shape[-1]))
    weights, bias = weights_and_bias(g, x, [units, int(np.max(x.shape[-1]))])
    return g.add("FULLY_CONNECTED", [x, weights, g.one_of(bias, bias, None)], g.tensor(x.kind, [*x.shape[:-1], units]),
                 keepNumDims=len(x.shape) > 2, fusedActivationFunction=fused)


def pool(g: Graph, name: str, x: Tensor, window: Sequence[Dim], stride: int, padding: int) -> Tensor:
    sizes = [window_count(size, width, stride, padding) for size, width in zip(x.shape[1:3], window)]
    return g.add(name, [x], g.like(x, [x.shape[0], *sizes, x.shape[3]]), padding=padding, strideH=stride,
                 strideW=stride, filterHeight=window[0], filterWidth=window[1])


def any_channels(g: Graph) -> int | None:
    return g.one_of(None, g.between(1, 8), g.between(2, 8))


def convolution(g: Graph, x: Tensor) -> Tensor:
    stride, dilation = g.one_of((1, 1), (1, 1), (2, 1), (1, 2))
    window = g.one_of(1, 2, 3, 3)
    require(np.minimum(x.shape[1], x.shape[2]) > (window - 1) * dilation + 1)
    return convolve(g, x, any_channels(g), window, stride, g.one_of(SAME, SAME, VALID), dilation, activation(g))


def pooling(g: Graph, x: Tensor) -> Tensor:
    window = g.between(2, 3)
    require(np.minimum(x.shape[1], x.shape[2]) > window)  # One that covers the image might be meant to grow with it.
    return pool(g, g.one_of("MAX_POOL_2D", "AVERAGE_POOL_2D"), x, [window, window], g.between(1, 2), g.between(0, 1))


def residual(g: Graph, x: Tensor) -> Tensor:
    inner = convolve(g, x, any_channels(g), 3, fused=activation(g))
    return binary(g, "ADD", x, convolve(g, inner, int(np.max(x.shape[3]))), activation(g))


def branches(g: Graph, x: Tensor) -> Tensor:
    parts = [convolve(g, x, g.between(1, 4), window) for window in (1, 3)]
    parts[1].scale, parts[1].zero = parts[0].scale, parts[0].zero
    return concatenate(g, parts, 3)


def activate(g: Graph, x: Tensor) -> Tensor:
    return unary(g, g.one_of("RELU", "RELU6", "RELU_N1_TO_1", "LOGISTIC", "TANH", "HARD_SWISH"), x)


def padded_convolution(g: Graph, x: Tensor) -> Tensor:
    margins = g.one_of([1, 1], [0, 1], [1, 0])
    return convolve(g, pad(g, x, [[0, 0], margins, margins, [0, 0]]), any_channels(g), 3, g.between(1, 2), VALID)


def batch_norm(g: Graph, x: Tensor) -> Tensor:
    require(not varies(x.shape[3]))
    scaled = binary(g, "MUL", x, g.constant(x.kind, x.shape[3:], (0.5, 1.5)))
    return binary(g, "ADD", scaled, g.constant(x.kind, x.shape[3:], (-1, 1)), activation(g))


def classifier(g: Graph, x: Tensor) -> Tensor:
    scores = dense(g, reduce(g, "MEAN", x, [1, 2], keeps=False), g.between(2, 6))
    return unary(g, "SOFTMAX", scores, beta=1.0) if g.chance() else scores


ORDINARY: list[Layer] = [convolution, convolution, convolution, pooling, residual, branches, activate,
                         padded_convolution, batch_norm]


def upsample(g: Graph, x: Tensor) -> Tensor:
    require(at_most(x, 16))
    sizes = [2 * x.shape[1], 2 * x.shape[2]]
    if g.chance():
        name = g.one_of("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
        return g.add(name, [x, g.integers(sizes)], g.like(x, [x.shape[0], *sizes, x.shape[3]]), halfPixelCenters=True)
    shape = [x.shape[0], *sizes, g.between(1, 5)]
    weights, bias = weights_and_bias(g, x, [shape[3], *[g.between(2, 3)] * 2, int(np.max(x.shape[3]))])
    return g.add("TRANSPOSE_CONV", [g.integers(shape), weights, x, bias], g.tensor(x.kind, shape), padding=SAME,
                 strideH=2, strideW=2)


def at_most(x: Tensor, size: int) -> bool:
    """At the sizes that are run."""
    return all(np.max(np.atleast_1d(dim)[:2]) <= size for dim in x.shape[1:3])


def squeeze_and_excite(g: Graph, x: Tensor) -> Tensor:
    batch, channels = x.shape[0], int(np.max(x.shape[3]))
    mean = reduce(g, "MEAN", x, [1, 2], keeps=False) if g.chance() else reshape(g, whole_image(g, x), [batch, channels])
    gate = unary(g, "LOGISTIC", dense(g, dense(g, mean, 3), channels))
    return binary(g, "MUL", x, reshape(g, gate, [batch, 1, 1, channels]))


def whole_image(g: Graph, x: Tensor) -> Tensor:
    return pool(g, "AVERAGE_POOL_2D", x, x.shape[1:3], 1, VALID)


def channel_shuffle(g: Graph, x: Tensor) -> Tensor:
    require(x.shape[3] % 2 == 0)
    return reshape(g, transpose(g, reshape(g, x, [*x.shape[:3], 2, x.shape[3] // 2]), [0, 1, 2, 4, 3]), x.shape)


def attention(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32 and at_most(x, 12))
    batch, length, heads, width = x.shape[0], x.shape[1] * x.shape[2], g.between(1, 2), g.between(2, 4)
    tokens = reshape(g, x, [batch, length, x.shape[3]])
    query, key, value = (transpose(g, reshape(g, dense(g, tokens, heads * width), [batch, length, heads, width]),
                                   [0, 2, 1, 3]) for _ in "qkv")
    scores = g.add("BATCH_MATMUL", [query, key], Tensor(F32, [batch, heads, length, length]), adjY=True)
    mixed = g.add("BATCH_MATMUL", [unary(g, "SOFTMAX", scores, beta=0.5), value], g.like(value), adjY=False)
    return reshape(g, transpose(g, mixed, [0, 2, 1, 3]), [*x.shape[:3], heads * width])


def windows(g: Graph, x: Tensor) -> Tensor:
    batch, height, width, channels = x.shape
    require((height % 2 == 0) & (width % 2 == 0))
    order = [0, 1, 3, 2, 4, 5]
    tiles = transpose(g, reshape(g, x, [batch, height // 2, 2, width // 2, 2, channels]), order)
    rows = reshape(g, tiles, [batch * height * width // 4, 4, channels])
    mixed = binary(g, "SUB", rows, reduce(g, "MEAN", rows, [1]))
    return reshape(g, transpose(g, reshape(g, mixed, tiles.shape), order), x.shape)


def swapped_halves(g: Graph, x: Tensor) -> Tensor:
    axis = g.between(1, 3)
    require(x.shape[axis] % 2 == 0)
    halves = [g.like(x, with_dim(x, axis, x.shape[axis] // 2)) for _ in "ab"]
    g.add("SPLIT", [g.integers(axis), x], *halves, numSplits=2)
    return concatenate(g, halves[::-1], axis)


def last_row(g: Graph, x: Tensor) -> Tensor:
    require(x.shape[1] > 2)
    index = -1 if g.dynamic or g.chance() else x.shape[1] - 1
    bounds = [g.integers(numbers) for numbers in ([0, index], [0, index + 1], [1, 1])]
    row = g.add("STRIDED_SLICE", [x, *bounds], g.like(x, [x.shape[0], *x.shape[2:]]), beginMask=1, endMask=1,
                shrinkAxisMask=2)
    return binary(g, "ADD", x, reshape(g, row, with_dim(x, 1, 1)))


def flat_dense(g: Graph, x: Tensor) -> Tensor:
    rows = reshape(g, x, [x.shape[0] * x.shape[1] * x.shape[2], x.shape[3]])
    units = g.between(2, 8)
    return reshape(g, dense(g, rows, units, activation(g)), [*x.shape[:3], units])


SIZE_BOUND: list[Layer] = [upsample, squeeze_and_excite, channel_shuffle, attention, windows, swapped_halves, last_row,
                           flat_dense]
