"""Layers that hold what the passes look for. Each is at times a near miss, which a pass must leave alone."""

import math

import numpy as np

from ..graph import F16, F32, I32, I64, Q8, Graph, Tensor, require, varies
from .layers import (Layer, any_channels, binary, concatenate, convolution, convolve, dense, pad, pool, reduce, reshape,
                     transpose, unary, with_dim)
from .weights import VALID, activation


def nearly(g: Graph, number: float) -> float:
    return number * g.one_of(1.1, 0.98) if g.chance(0.12) else number


def channel_constant(g: Graph, x: Tensor, low: float = 0.5, high: float = 1.5) -> Tensor:
    """For each channel, or for all, or as a near miss along another axis."""
    axis = g.one_of(3, 3, 3, 2, 1)
    along = [1 if varies(x.shape[axis]) else x.shape[axis]] + [1] * (3 - axis)
    return g.constant(x.kind, g.one_of(along, along, [1] * axis + along, [], [1]), (low, high))


def layout_free(g: Graph, x: Tensor) -> Tensor:
    """One operator of those that TRANSPOSEs are pushed through."""
    axis, choice = g.between(0, 3), g.between(0, 6)
    if choice == 0:
        return unary(g, g.one_of("RELU", "TANH", "ABS"), x)
    if choice == 1:
        return binary(g, g.one_of("ADD", "SUB", "MUL"), x, channel_constant(g, x))
    if choice == 2:
        return pad(g, x, [[0, 0]] + [[g.between(0, 1), g.between(0, 1)] for _ in "abc"])
    if choice == 3:
        return concatenate(g, [x, unary(g, "RELU", x)], max(axis, 1))
    if choice == 4:
        return binary(g, "SUB", x, reduce(g, g.one_of("MEAN", "REDUCE_MAX"), x, sorted({axis, g.between(1, 3)})))
    require(x.shape[axis] > 1)
    begin, y = [int(position == axis) for position in range(4)], g.like(x, with_dim(x, axis, x.shape[axis] - 1))
    if choice == 5:
        return g.add("SLICE", [x, g.integers(begin), g.integers([-1] * 4)], y)
    return g.add("STRIDED_SLICE", [x, g.integers(begin), g.integers([0] * 4), g.integers([1] * 4)], y,
                 beginMask=15 - (1 << axis), endMask=15)


def transposed_region(g: Graph, x: Tensor) -> Tensor:
    order = g.one_of([0, 3, 1, 2], [0, 3, 1, 2], g.random.permutation(4).tolist())
    x = transpose(g, x, order)
    for _ in range(g.between(0, 3)):
        x = layout_free(g, x)
    back = np.argsort(order).tolist()
    return transpose(g, x, [back[0], back[2], back[1], back[3]] if g.chance(0.2) else back)


def reshapes(g: Graph, x: Tensor) -> Tensor:
    batch, height, width, channels = x.shape
    between = g.one_of([batch, height * width, channels], [batch, height * width * channels], [batch, 1, *x.shape[1:]])
    return reshape(g, reshape(g, x, between), g.one_of(x.shape, [batch, width, height, channels]))


def identity(g: Graph, x: Tensor) -> Tensor:
    name = g.one_of("TRANSPOSE", "TILE", "PAD", "SLICE", "STRIDED_SLICE", "BROADCAST_TO", "CONCATENATION", "CAST")
    require(name != "CAST" or x.kind == F32)
    operands: dict[str, list[object]] = {
        "SLICE": [[0] * 4, [-1] * 4 if g.dynamic else x.shape], "STRIDED_SLICE": [[0] * 4, x.shape, [1] * 4],
        "TRANSPOSE": [[0, 1, 2, 3]], "TILE": [[1] * 4], "PAD": [[[0, 0]] * 4], "BROADCAST_TO": [x.shape]}
    options = {"CONCATENATION": {"axis": 3}, "STRIDED_SLICE": {"beginMask": 0}}.get(name, {})
    return g.add(name, [x, *map(g.integers, operands.get(name, []))], g.like(x), **options)


def identity_at_stored_size(g: Graph, x: Tensor) -> Tensor:
    """A slice that changes nothing at the stored size, and cuts at any larger one."""
    axis = g.between(0, 2)
    require(g.dynamic and varies(x.shape[axis]))
    stored = int(x.shape[axis][0])
    require(x.shape[axis] >= stored)
    size = [stored if position == axis else -1 for position in range(4)]
    return g.add("SLICE", [x, g.integers([0] * 4), g.integers(size)], g.like(x, with_dim(x, axis, stored)))


def neutral(g: Graph, x: Tensor) -> Tensor:
    name, value = g.one_of(("ADD", 0), ("SUB", 0), ("MUL", 1), ("DIV", 1), ("MUL", -1), ("ADD", 1e-3))
    require(x.kind == F32 or name != "DIV")
    constant = g.literal(np.full(g.one_of([], [1], [1, 1, 1, 1]), value), x.kind)
    operands = (constant, x) if name == "SUB" and g.chance(0.3) else (x, constant)
    return binary(g, name, *operands, activation(g))


def duplicates(g: Graph, x: Tensor) -> Tensor:
    alpha = g.one_of(0.1, 0.1, 0.2)
    twins = [binary(g, "MUL", unary(g, "LEAKY_RELU", x, alpha=slope), 0.5) for slope in (0.1, alpha)]
    return binary(g, "ADD", twins[0], twins[1])


def computed_constant(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    if g.chance(0.3):
        half = g.constant(F16, [1])
        return binary(g, "ADD", x, g.add("DEQUANTIZE", [half], Tensor(F32, [1])))
    folded = unary(g, g.one_of("RSQRT", "EXP", "LOGISTIC"), binary(g, "ADD", channel_constant(g, x), 0.1))
    return binary(g, "MUL", x, folded)


def size_as_number(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    shape = g.add("SHAPE", [x], Tensor(I32, [4]), outType=2)
    size = g.add("GATHER", [shape, g.integers(g.between(0, 3), g.one_of(I32, I64))], Tensor(I32, []), axis=0)
    return binary(g, "DIV", x, unary(g, "SQRT", g.add("CAST", [size], Tensor(F32, []))))


def quantize_pair(g: Graph, x: Tensor) -> Tensor:
    if x.kind == F32:
        return g.add("DEQUANTIZE", [g.add("QUANTIZE", [x], g.tensor(Q8, x.shape))], g.like(x))
    real = g.add("DEQUANTIZE", [x], Tensor(F32, x.shape))
    return g.add("QUANTIZE", [real], g.one_of(g.like(x), g.like(x), g.tensor(x.kind, x.shape)))


def clamp(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    low, high = g.one_of((0, 6), (-1, 1), (0, 1), (0, None), (-1, 6))
    steps = [("MAXIMUM", low)] + ([("MINIMUM", nearly(g, high))] if high else [])
    x = binary(g, "MUL", x, 4, activation(g))
    for name, bound in steps[::g.one_of(1, -1)]:
        x = binary(g, name, x, bound)
    return x


def hard_swish(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    gate = unary(g, g.one_of("RELU6", "RELU6", "RELU"), binary(g, "ADD", x, nearly(g, 3)))
    name, sixth = g.one_of(("DIV", nearly(g, 6)), ("MUL", nearly(g, 1 / 6)))
    if g.chance():
        return binary(g, name, binary(g, "MUL", x, gate), sixth, activation(g))
    return binary(g, "MUL", x, binary(g, name, gate, sixth), activation(g))


def gelu(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    cube = binary(g, "POW", x, 3) if g.chance() else binary(g, "MUL", binary(g, "MUL", x, x), x)
    inner = binary(g, "ADD", x, binary(g, "MUL", cube, nearly(g, 0.044715)))
    gate = binary(g, "ADD", unary(g, "TANH", binary(g, "MUL", inner, nearly(g, math.sqrt(2 / math.pi)))), 1)
    return binary(g, "MUL", binary(g, "MUL", x, nearly(g, 0.5)), gate, activation(g))


def normalised(g: Graph, x: Tensor, squares: Tensor, axes: list[int]) -> Tensor:
    """Its ε is large, so that it matters where it is added and rounding is not magnified."""
    mean, epsilon = reduce(g, "MEAN", squares, axes), g.one_of(0.01, 0.1)
    if g.chance(0.15):
        return binary(g, "DIV", x, binary(g, "ADD", unary(g, "SQRT", mean), 0.1))
    shifted = binary(g, "ADD", mean, epsilon)
    name, root = g.one_of(("MUL", "RSQRT"), ("DIV", "SQRT"))
    return binary(g, name, x, unary(g, root, shifted))


def instance_norm(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    axes = g.one_of([1, 2], [1, 2], [1, 2], [2, 1], [1, 2, 3], [3])
    mean = reduce(g, "MEAN", x, axes)
    centred = binary(g, "SUB", x, mean)
    squares = binary(g, "SQUARED_DIFFERENCE", x, mean) if g.chance() else unary(g, "SQUARE", centred)
    return affine(g, normalised(g, centred, squares, axes))


def rms_norm(g: Graph, x: Tensor) -> Tensor:
    require(x.kind == F32)
    squares = unary(g, "SQUARE", x) if g.chance() else binary(g, "MUL", x, x)
    return affine(g, normalised(g, x, squares, g.one_of([3], [3], [3], [2])))


def affine(g: Graph, x: Tensor) -> Tensor:
    for _ in range(g.between(0, 3)):
        name, constant = g.one_of("MUL", "ADD", "SUB", *["DIV"] * (x.kind == F32)), channel_constant(g, x)
        operands = (constant, x) if name == "SUB" and g.chance() else (x, constant)
        x = binary(g, name, *operands, activation(g))
    return x


def scale_and_shift(g: Graph, x: Tensor) -> Tensor:
    return affine(g, convolution(g, x) if g.chance(0.7) else dense(g, x, g.between(1, 6), activation(g)))


def dilation(g: Graph, x: Tensor) -> Tensor:
    block, margin = g.between(2, 3), g.one_of(0, 1)
    extra = [-(size + 2 * margin * block) % block for size in x.shape[1:3]]
    widths = [[margin * block, margin * block + more] for more in extra]
    sizes = [(size + sum(ends)) // block for size, ends in zip(x.shape[1:3], widths)]
    tiles = g.add("SPACE_TO_BATCH_ND", [x, g.integers([block, block]), g.integers(widths)],
                  g.like(x, [x.shape[0] * block * block, *sizes, x.shape[3]]))
    y = convolve(g, tiles, any_channels(g), 3, padding=VALID, fused=activation(g))
    shape = [x.shape[0], *(size * block - more for size, more in zip(y.shape[1:3], extra)), y.shape[3]]
    require(np.minimum(shape[1], shape[2]) > 0)
    crops = [[0, more] for more in extra] if g.chance(0.85) else [[more, 0] for more in extra]
    return g.add("BATCH_TO_SPACE_ND", [y, g.integers([block, block]), g.integers(crops)], g.like(y, shape))


def padded_window(g: Graph, x: Tensor) -> Tensor:
    margins, stride = g.one_of([1, 1], [1, 1], [0, 1], [1, 0]), g.between(1, 2)
    widths = [[0, 0], margins, margins, [0, 0]]
    if g.chance():
        return convolve(g, pad(g, x, widths), any_channels(g), 3, stride, VALID)
    padded = pad(g, x, widths, "PADV2", float(np.finfo(np.float32).min)) if g.chance() else pad(g, x, widths)
    return pool(g, "MAX_POOL_2D", padded, [3, 3], stride, VALID)


def loose_activation(g: Graph, x: Tensor) -> Tensor:
    before = convolution(g, x) if g.chance() else binary(g, g.one_of("ADD", "MUL", "SUB"), x, 1.5, activation(g))
    after = unary(g, g.one_of("RELU", "RELU6", "RELU_N1_TO_1"), before)
    return binary(g, "SUB", after, before) if g.chance(0.2) else after


def refused_by_one(g: Graph, x: Tensor) -> Tensor:
    """What the legalising passes write out for some targets."""
    require(x.kind == F32)
    if g.chance():
        return g.add("PRELU", [x, channel_constant(g, x, -0.5, 0.5)], g.like(x))
    return unary(g, g.one_of("RELU_0_TO_1", "RELU_N1_TO_1", "HARD_SWISH"), x)


def dead_end(g: Graph, x: Tensor) -> Tensor:
    unary(g, "TANH", binary(g, "ADD", x, 1))
    return unary(g, "ABS", x)


PATTERNS: list[Layer] = [transposed_region, transposed_region, reshapes, identity, identity_at_stored_size, neutral,
                         duplicates, computed_constant, size_as_number, quantize_pair, clamp, hard_swish, gelu,
                         instance_norm, rms_norm, scale_and_shift, scale_and_shift, dilation, padded_window,
                         loose_activation, refused_by_one, dead_end]
