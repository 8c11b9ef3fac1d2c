"""Single operators with windows, weights or state."""

from dataclasses import replace
from typing import Any

from ..graph import F32, I32, Q8, Q16, Graph, Kind, Tensor, require
from .single import REALS, any_shape, operators
from .weights import RELU, SAME, TANH, VALID, activation, weights_and_bias, window_count


def any_image(g: Graph, kind: Kind, channels: int) -> Tensor:
    return g.input(kind, [g.between(1, 2), g.between(1, 9), g.between(1, 9), channels])


def window_options(g: Graph) -> dict[str, int]:
    return {"padding": g.one_of(SAME, VALID), "strideH": g.between(1, 3), "strideW": g.between(1, 3),
            "fusedActivationFunction": activation(g)}


def require_fit(sizes: list[int], windows: list[int], padding: int, dilations: list[int]) -> None:
    for size, window, dilation in zip(sizes, windows, dilations):
        window_count(size, window, 1, padding, dilation)


@operators("CONV_2D DEPTHWISE_CONV_2D", REALS)
def convolution(g: Graph, name: str, kind: Kind) -> None:
    options, window = window_options(g), [g.between(1, 4), g.between(1, 4)]
    dilations = [g.one_of(1, 1, 2), g.one_of(1, 1, 3)]
    hybrid, four_bits = kind == F32 and g.chance(0.3), g.chance(0.2)
    if name == "CONV_2D":
        groups, depth = 1 if hybrid else g.one_of(1, 1, 2, 3), g.between(1, 6)
        x = any_image(g, kind, groups * depth)
        constants = weights_and_bias(g, x, [groups * g.between(1, 5), *window, depth], 0, hybrid, four_bits)
    else:
        require(not four_bits or kind != Q16)  # TFLite reads them as INT8, and so past the end of their buffer.
        x = any_image(g, kind, g.between(1, 10))
        options["depthMultiplier"] = g.one_of(1, 1, 2, 3)
        constants = weights_and_bias(g, x, [1, *window, x.shape[3] * options["depthMultiplier"]], 3, hybrid, four_bits)
    require_fit(x.shape[1:3], window, options["padding"], dilations)
    g.fed(constants[0], 0 if hybrid or four_bits else 0.1)
    g.add(name, [x, *constants], g.tensor(kind), dilationHFactor=dilations[0], dilationWFactor=dilations[1], **options)


def spread(g: Graph, size: int, window: int, stride: int, padding: int) -> int:
    """A size that a convolution with this window takes to `size`."""
    return (size - 1) * stride + g.between(0, stride - 1) + (1 if padding == SAME else window)


@operators("TRANSPOSE_CONV", REALS)
def transposed_convolution(g: Graph, name: str, kind: Kind) -> None:
    x, options = g.input(kind, [g.between(1, 2), g.between(1, 4), g.between(1, 4), g.between(1, 5)]), window_options(g)
    weights, bias = weights_and_bias(g, x, [g.between(1, 5), g.between(1, 4), g.between(1, 4), x.shape[3]])
    sizes = [spread(g, x.shape[axis], weights.shape[axis], options[stride], options["padding"])
             for axis, stride in ((1, "strideH"), (2, "strideW"))]
    shape = g.integers([x.shape[0], *sizes, weights.shape[0]])
    g.add(name, [shape, weights, x, bias][:g.between(3, 4)], g.tensor(kind), **options)


@operators("CONV_3D CONV_3D_TRANSPOSE", (F32,))
def convolution_3d(g: Graph, name: str, kind: Kind) -> None:
    x = g.input(kind, [g.between(1, 2), *(g.between(1, 5) for _ in "dhw"), g.between(1, 3)])
    window, channels = [g.between(1, 3) for _ in "dhw"], g.between(1, 3)
    options = {**window_options(g), "strideD": g.between(1, 2)}
    if name == "CONV_3D":
        dilations = [g.one_of(1, 1, 2) for _ in "dhw"]
        require_fit(x.shape[1:4], window, options["padding"], dilations)
        options.update({f"dilation{axis}Factor": factor for axis, factor in zip("DHW", dilations)})
        g.add(name, [x, *weights_and_bias(g, x, [*window, x.shape[4], channels], 4)], g.tensor(kind), **options)
    else:
        weights, bias = weights_and_bias(g, x, [*window, channels, x.shape[4]], 3)
        sizes = [spread(g, size, width, options[f"stride{axis}"], options["padding"])
                 for size, width, axis in zip(x.shape[1:], window, "DHW")]
        g.add(name, [g.integers([x.shape[0], *sizes, channels]), weights, x, bias], g.tensor(kind), **options)


@operators("FULLY_CONNECTED", REALS)
def fully_connected(g: Graph, name: str, kind: Kind) -> None:
    x, hybrid = g.input(kind, any_shape(g, 2, 4)), kind == F32 and g.chance(0.4)
    weights, bias = weights_and_bias(g, x, [g.between(1, 20), x.shape[-1]], 0, hybrid, g.chance(0.2))
    g.fed(weights, 0 if hybrid or weights.is_packed else 0.1)
    g.add(name, [x, weights, g.one_of(bias, bias, None)], g.tensor(kind),
          fusedActivationFunction=activation(g), keepNumDims=g.chance(), asymmetricQuantizeInputs=hybrid and g.chance())


@operators("BATCH_MATMUL", REALS)
def batch_matmul(g: Graph, name: str, kind: Kind) -> None:
    batches, depth = [g.between(1, 3) for _ in range(g.between(0, 3))], g.between(1, 12)
    adjoint = [g.chance(), g.chance()]
    shapes = [[g.one_of(1, dim, dim) for dim in batches[g.between(0, 1):]] + [g.between(1, 6), depth][::order]
              for order in (-1 if adjoint[0] else 1, 1 if adjoint[1] else -1)]
    right = g.constant(kind, shapes[1], (-1, 1))
    if kind == F32 and g.chance(0.3):
        right = g.filled(Tensor(Q8, shapes[1], 1 / 126), (-1, 1))
    g.add(name, [g.input(kind, shapes[0]), g.fed(right, 0.5 * (right.kind == kind))], g.tensor(kind, span=(-8, 8)),
          adjX=adjoint[0], adjY=adjoint[1], asymmetricQuantizeInputs=right.kind != kind and g.chance())


@operators("AVERAGE_POOL_2D MAX_POOL_2D", REALS)
@operators("L2_POOL_2D", (F32,))
def pooling(g: Graph, name: str, kind: Kind) -> None:
    x, options = any_image(g, kind, g.between(1, 20)), window_options(g)
    window = g.one_of([g.between(1, 4), g.between(1, 4)], [g.between(1, 4), g.between(1, 4)], x.shape[1:3])
    require_fit(x.shape[1:3], window, options["padding"], [1, 1])
    g.add(name, [x], g.like(x), filterHeight=window[0], filterWidth=window[1], **options)


@operators("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", REALS)
def resize_image(g: Graph, name: str, kind: Kind) -> None:
    x = any_image(g, kind, g.between(1, 9))
    size = g.one_of([g.between(1, 14), g.between(1, 14)], [2 * x.shape[1], 2 * x.shape[2]])
    corners, centres = g.one_of((False, False), (True, False), (False, True))
    g.add(name, [x, g.fed(g.integers(size), 0.15)], g.like(x), alignCorners=corners, halfPixelCenters=centres)


def state(*shape: int) -> Tensor:
    return Tensor(F32, list(shape), is_variable=True)


def small(g: Graph, *shape: int, hybrid: bool = False) -> Tensor:
    return g.filled(Tensor(Q8 if hybrid else F32, list(shape), g.random.uniform(0.6, 1) / 126), (-0.6, 0.6))


def sequence(g: Graph, name: str, batch: int, depth: int, options: dict[str, Any]) -> Tensor:
    """Notes in `options` which axis is time."""
    if "SEQUENCE" not in name:
        return g.input(F32, [batch, depth])
    options["timeMajor"] = g.chance()
    return g.input(F32, [*[g.between(1, 4), batch][::1 if options["timeMajor"] else -1], depth])


def rounding(g: Graph) -> tuple[bool, dict[str, Any]]:
    hybrid = g.chance(0.4)
    return hybrid, {"asymmetricQuantizeInputs": hybrid and g.chance()}


@operators("RNN UNIDIRECTIONAL_SEQUENCE_RNN", (F32,))
def recurrent(g: Graph, name: str, kind: Kind) -> None:
    (batch, depth, units), (hybrid, options) = (g.between(1, 4) for _ in range(3)), rounding(g)
    weights = [small(g, units, width, hybrid=hybrid) for width in (depth, units)]
    g.add(name, [sequence(g, name, batch, depth, options), *weights, small(g, units), state(batch, units)],
          g.tensor(kind), fusedActivationFunction=g.one_of(TANH, RELU), **options)


@operators("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM", (F32,))
def lstm(g: Graph, name: str, kind: Kind) -> None:
    batch, depth, cells = g.between(1, 3), g.between(1, 4), g.between(3, 6)
    (coupled, peephole, projects, normalises), (hybrid, options) = (g.chance(0.3) for _ in range(4)), rounding(g)
    units = g.between(1, 4) if projects else cells
    options.update(fusedActivationFunction=TANH, cellClip=g.one_of(0.0, 0.4), projClip=g.one_of(0.0, 0.3) * projects)

    def gates(*shape: int, count: int = 4, present: bool = True, hybrid: bool = hybrid) -> list[Tensor | None]:
        return [small(g, *shape, hybrid=hybrid) if present and (gate or not coupled) else None for gate in range(count)]

    def direction() -> list[Tensor | None]:
        projection = [small(g, units, cells, hybrid=hybrid), g.one_of(small(g, units), None)]
        return [*gates(cells, depth), *gates(cells, units), *gates(cells, count=3, present=peephole),
                *gates(cells, hybrid=False), *(projection if projects else [None, None])]

    def states() -> list[Tensor | None]:
        return [state(batch, units), state(batch, cells)]

    x = sequence(g, name, batch, depth, options)
    if name.startswith("BI"):
        # With merged outputs and batches first, TFLite steps through the state by the output's width, and leaves it.
        merges = g.chance() and (options["timeMajor"] or batch == 1)
        g.add(name, [x, *direction(), *direction(), *states(), *states(), *[None] * 9],
              *(g.tensor(kind) for _ in range(1 if merges else 2)), mergeOutputs=merges, **options)
    else:
        norms = gates(cells, present=normalises, hybrid=False)
        g.add(name, [x, *direction(), *states(), *norms], g.tensor(kind), **options)


@operators("SVDF", (F32,))
def svdf(g: Graph, name: str, kind: Kind) -> None:
    (batch, depth, units, rank, memory), (hybrid, options) = (g.between(1, 4) for _ in range(5)), rounding(g)
    weights = [small(g, units * rank, width, hybrid=hybrid) for width in (depth, memory)]
    inputs = [g.input(kind, [batch, depth]), *weights, g.one_of(small(g, units), None)]
    g.add(name, [*inputs, state(batch, memory * units * rank)], g.tensor(kind), rank=rank,
          fusedActivationFunction=g.one_of(0, RELU), **options)


@operators("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", (F32,))
def suppression(g: Graph, name: str, kind: Kind) -> None:
    count = g.between(1, 12)
    inputs = [g.input(kind, [count, 4], (0, 1)), g.input(kind, [count], (0, 1)), g.integers(g.between(1, 8)),
              g.constant(kind, [], (0.1, 0.6)), g.constant(kind, [], (0, 0.5))]
    chosen = Tensor(I32, [])
    if name.endswith("V4"):
        g.add(name, inputs, chosen, replace(chosen))
    else:
        g.add(name, [*inputs, g.literal(g.one_of(0, 0.5))], chosen, g.tensor(kind), replace(chosen))
