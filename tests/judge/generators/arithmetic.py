"""Single operators that compute element by element, or fold along axes."""

import numpy as np

from ..graph import BOOL, C64, F16, F32, F64, I32, I64, Q8, Q16, QU8, U8, Graph, Kind, Tensor, require
from ..model_file import schema
from .single import (EVERY_KIND, INTEGERS, NUMBERS, REALS, any_axis, any_input, any_shape, indices, operators,
                     perhaps_empty, sibling, usual_span)
from .weights import activation

PLAIN = (F32, F32, F16, F64, *INTEGERS)


def type_code(kind: Kind) -> int:
    return getattr(schema.TensorType, kind.dtype.upper())


def broadcast_shapes(g: Graph, count: int) -> list[list[int]]:
    whole = perhaps_empty(g, any_shape(g))
    if g.chance(0.3):
        return [whole] * count
    return [[g.one_of(1, dim, dim) for dim in whole[g.one_of(0, g.between(0, len(whole))):]] for _ in range(count)]


def fixed_range(kind: Kind, signed: bool) -> Tensor:
    """The quantisation that TFLite demands for a result in [-1, 1], or in [0, 1]."""
    if not kind.quantised or kind == Q16:
        return Tensor(kind, [], 1 / 32768)
    lowest = int(np.iinfo(kind.dtype).min)
    return Tensor(kind, [], 1 / 128, lowest + 128) if signed else Tensor(kind, [], 1 / 256, lowest)


@operators("RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 ELU HARD_SWISH ABS EXP LEAKY_RELU GELU", (*REALS, F16, F64, I32))
@operators("NEG SIGN SQUARE SIN COS FLOOR CEIL ROUND", PLAIN)
def unary(g: Graph, name: str, kind: Kind) -> None:
    options: dict[str, dict[str, float]] = {"LEAKY_RELU": {"alpha": g.one_of(0.01, 0.2, 1.5)},
                                            "GELU": {"approximate": g.chance()}}
    x = any_input(g, kind)
    if name in ("FLOOR", "CEIL", "ROUND", "SIGN") and g.chance():
        x = g.inputs[0] = g.literal(g.random.integers(-9, 9, x.shape) / 2, kind)
    g.add(name, [x], g.tensor(kind, span=(-2, 6)), **options.get(name, {}))


@operators("SQRT RSQRT LOG", (*REALS, F16, F64))
def of_positive(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [g.input(kind, any_shape(g), (0.2, 6))], g.tensor(kind, span=(-2, 3)))


@operators("LOGISTIC TANH", (*REALS, F16))
def squashing(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], fixed_range(kind, signed=name == "TANH"))


@operators("SOFTMAX", REALS)
def softmax(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind, 1)], fixed_range(kind, signed=False), beta=g.one_of(1.0, 0.5, 2.0))


@operators("LOG_SOFTMAX", (F32, Q8, QU8))
def log_softmax(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind, 1)], Tensor(kind, [], 1 / 16, 255 if kind == QU8 else 127))


@operators("L2_NORMALIZATION", (F32, Q8, QU8))
def l2_normalization(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind, 1, 4)], fixed_range(kind, signed=True), fusedActivationFunction=0)


@operators("LOCAL_RESPONSE_NORMALIZATION", (F32,))
def local_response(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind, 4, 4)], g.tensor(kind), radius=g.between(0, 3), bias=g.one_of(1.0, 2.0),
          alpha=g.one_of(1.0, 0.1), beta=g.one_of(0.5, 0.75, 1.0))


@operators("LOGICAL_NOT", (BOOL,))
@operators("ZEROS_LIKE", PLAIN)
def optionless(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], g.tensor(kind))


@operators("ADD SUB MUL SQUARED_DIFFERENCE", (*NUMBERS, *REALS))
@operators("PRELU", REALS)
@operators("BITWISE_XOR", INTEGERS)
@operators("LOGICAL_AND LOGICAL_OR", (BOOL,))
def binary(g: Graph, name: str, kind: Kind) -> None:
    span = (-100, 100) if kind.is_integer else (-2, 2)
    a, b = (g.constant(kind, shape, span) for shape in broadcast_shapes(g, 2))
    options = {"fusedActivationFunction": activation(g)} if name in ("ADD", "SUB", "MUL") else {}
    if name in ("ADD", "SUB"):
        options["potScaleInt16"] = False
    g.add(name, [g.fed(a), g.fed(b, 0.5)], g.tensor(kind), **options)


@operators("ATAN2", (F32, F64))
def angle(g: Graph, name: str, kind: Kind) -> None:
    y = any_input(g, kind)
    g.add(name, [y, sibling(g, y, y.shape)], g.like(y))


@operators("DIV", NUMBERS)
@operators("FLOOR_DIV FLOOR_MOD", PLAIN)
def division(g: Graph, name: str, kind: Kind) -> None:
    left, right = broadcast_shapes(g, 2)
    signs = 1 if kind.dtype.startswith("u") else g.random.choice([-1, 1], right)
    divisor = g.literal(signs * g.random.uniform(1, 7, right), kind)
    options = {"fusedActivationFunction": activation(g)} if name == "DIV" else {}
    g.add(name, [g.input(kind, left, (-100, 100) if kind.is_integer else (-8, 8)), g.fed(divisor, 0.5)],
          g.tensor(kind), **options)


@operators("POW", PLAIN)
def power(g: Graph, name: str, kind: Kind) -> None:
    left, right = broadcast_shapes(g, 2)
    base, exponent = ((-5, 5), (0, 6)) if kind.is_integer else ((0.1, 3), (-3, 3))
    whole = g.literal(np.full(right, g.between(1, 4)), kind)
    g.add(name, [g.input(kind, left, base), g.fed(g.one_of(whole, g.constant(kind, right, exponent)), 0.5)],
          g.tensor(kind))


@operators("RIGHT_SHIFT", INTEGERS)
def right_shift(g: Graph, name: str, kind: Kind) -> None:
    left, right = broadcast_shapes(g, 2)
    g.add(name, [g.input(kind, left, (-2**31, 2**32)), g.input(kind, right, (-2, 40))], g.tensor(kind))


@operators("MAXIMUM MINIMUM EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL")
def comparing(g: Graph, name: str, kind: Kind) -> None:
    left, right = broadcast_shapes(g, 2)
    x = g.input(kind, left, usual_span(g, kind))
    g.add(name, [x, sibling(g, x, right)], g.like(x) if name.endswith("IMUM") else g.tensor(BOOL))


@operators("ADD_N", PLAIN)
def add_all(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind)
    g.add(name, [x, *(sibling(g, x, x.shape) for _ in range(g.between(1, 3)))], g.like(x))


@operators("SELECT SELECT_V2")
def select(g: Graph, name: str, kind: Kind) -> None:
    condition, left, right = broadcast_shapes(g, 3)
    if name == "SELECT":
        condition, right = g.one_of(left, left[:1], []), left
    x = g.input(kind, left, usual_span(g, kind))
    g.add(name, [g.input(BOOL, condition), x, sibling(g, x, right)], g.like(x))


@operators("CAST", (*PLAIN, BOOL, C64))
def cast(g: Graph, name: str, kind: Kind) -> None:
    target = g.one_of(*PLAIN, BOOL, C64)
    # C++ leaves a float that does not fit the integer undefined.
    span = usual_span(g, kind) if kind.is_integer else (0 if target.dtype.startswith("u") else -100, 100)
    g.add(name, [g.input(kind, any_shape(g), span)], g.tensor(target))


@operators("BITCAST", (F32, *INTEGERS))
def bitcast(g: Graph, name: str, kind: Kind) -> None:
    target = g.one_of(*INTEGERS)
    parts = np.dtype(target.dtype).itemsize // np.dtype(kind.dtype).itemsize
    g.add(name, [g.input(kind, any_shape(g, 0, 3) + [parts] * (parts > 1), (-30000, 30000))], g.tensor(target))


@operators("QUANTIZE", REALS)
def quantize(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], g.tensor(g.one_of(Q8, QU8, Q16)))


@operators("DEQUANTIZE", (Q8, QU8, Q16, F16))
def dequantize(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    if kind == Q8 and g.chance():
        x.axis, x.zero = g.between(0, len(x.shape) - 1), 0
        x.scale = np.float32(g.random.uniform(0.02, 0.1, x.shape[x.axis]))
    g.add(name, [x], g.tensor(F32))


@operators("FAKE_QUANT", (F32,))
def fake_quant(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], g.tensor(kind), min=g.random.uniform(-3, 0), max=g.random.uniform(0.5, 3),
          numBits=g.one_of(4, 8), narrowRange=False)


@operators("BUCKETIZE", PLAIN)
def bucketize(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], g.tensor(I32), boundaries=sorted(g.random.integers(-8, 8, 4) / 2))


@operators("MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN", (*NUMBERS, *REALS))
@operators("REDUCE_ANY REDUCE_ALL", (BOOL,))
def reduction(g: Graph, name: str, kind: Kind) -> None:
    shape = perhaps_empty(g, any_shape(g, 1, 2 if name == "REDUCE_PROD" else 5))
    require(name != "MEAN" or 0 not in shape or "float" in kind.dtype)  # No integer stands for the mean of nothing.
    x = g.input(kind, shape, (-3, 3) if kind.is_integer else (-1.5, 1.5))
    axes = [any_axis(g, len(shape)) for _ in range(g.between(1, 3))]
    axes = [1, 2] if len(shape) == 4 and g.chance() else axes
    y = g.like(x) if name in ("REDUCE_MAX", "REDUCE_MIN") else g.tensor(kind)
    g.add(name, [x, g.fed(g.integers(g.one_of(axes, axes, axes[0])), 0.1)], y, keepDims=g.chance())


@operators("ARG_MAX ARG_MIN", EVERY_KIND)
def extreme_index(g: Graph, name: str, kind: Kind) -> None:
    x, result = any_input(g, kind, 1), g.one_of(I32, I64)
    axis = any_axis(g, len(x.shape))
    g.add(name, [x, indices(g, g.one_of(axis, [axis]))], g.tensor(result), outputType=type_code(result))


@operators("CUMSUM", PLAIN)
def cumulative_sum(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    g.add(name, [x, g.integers(any_axis(g, len(x.shape)))], g.like(x), exclusive=g.chance(), reverse=g.chance())


@operators("SEGMENT_SUM", PLAIN)
def sorted_segments(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 3)
    segments = np.cumsum([0, *g.random.integers(0, 2, x.shape[0] - 1)])
    g.add(name, [x, g.fed(g.literal(segments, I32), 0.5)], Tensor(kind, [], depends_on_data=[0]))


@operators("UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN", (F32, I32, I64, U8))
def unsorted_segments(g: Graph, name: str, kind: Kind) -> None:
    x, count = g.input(kind, any_shape(g, 1, 3), (-2, 2)), g.between(1, 5)
    segments = g.constant(I32, x.shape[:g.between(1, min(len(x.shape), 2))], (-1, count - 1))
    g.add(name, [x, g.fed(segments, 0.5), g.integers(count)], g.like(x))


@operators("TOPK_V2", NUMBERS)
def top(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    g.add(name, [x, g.integers(g.between(1, x.shape[-1]))], g.like(x), g.tensor(I32))


@operators("UNIQUE", PLAIN)
def unique(g: Graph, name: str, kind: Kind) -> None:
    result = g.one_of(I32, I64)
    x = g.fed(g.literal(g.random.integers(0, 6, g.between(1, 12)), kind))
    g.add(name, [x], Tensor(kind, [], depends_on_data=[0]), g.tensor(result), idxOutType=type_code(result))


@operators("WHERE", (*PLAIN, BOOL, BOOL))
def where(g: Graph, name: str, kind: Kind) -> None:
    x = g.fed(g.literal(g.random.integers(0, 2, any_shape(g, 1, 4)), kind))
    g.add(name, [x], Tensor(I64, [], depends_on_data=[0]))


@operators("RANGE", PLAIN)
def counting(g: Graph, name: str, kind: Kind) -> None:
    start, step = g.between(-9, 9), g.one_of(1, 2, 3, -1, -2) * (1 if kind.is_integer else g.one_of(1, 0.25))
    numbers = (start, start + np.sign(step) * g.between(1, 12), step)
    g.add(name, [g.fed(g.literal(number, kind), 0.5) for number in numbers], Tensor(kind, [], depends_on_data=[0]))
