"""Operators with an arithmetic or a form of their own: custom ones, composites, spectra and the integer LSTM."""

import struct

import numpy as np
from flatbuffers import flexbuffers

from .. import tflite
from ..case import Case, Generator
from ..graph import C64, F32, Q8, Q16, QU8, Graph, Kind, Tensor, require
from .control import step
from .single import Build, any_input, any_shape, generator
from .weights import TANH

Q32 = Kind("int32", quantised=True)
STRUCT_SAME, STRUCT_VALID = 1, 2


def detection(g: Graph, name: str, kind: Kind) -> None:
    boxes, classes, by_class = g.between(4, 60), g.between(1, 5), g.chance()
    # TFLite leaves rows that it does not need as they were, and orders a box's equal scores as its sort happens to.
    rows = 1 if by_class or kind.quantised else g.between(1, classes)
    options = {"max_detections": g.between(1, 8), "max_classes_per_detection": rows, "num_classes": classes,
               "use_regular_nms": by_class, "detections_per_class": g.between(1, 4),
               "nms_score_threshold": g.one_of(0.0, 0.3, 0.8), "nms_iou_threshold": g.one_of(0.1, 0.3, 0.6),
               **{f"{axis}_scale": g.one_of(5.0, 10.0) for axis in "yxhw"}}
    inputs = [g.input(kind, [1, boxes, g.one_of(4, 4, 6)]),
              g.input(kind, [1, boxes, classes + g.between(0, 1)], (0, 1)), g.constant(kind, [boxes, 4], (0.1, 0.9))]
    g.outputs = [Tensor(F32, []) for _ in range(4)]
    g.add_custom("TFLite_Detection_PostProcess", bytes(flexbuffers.Dumps(options)), inputs, *g.outputs)
    require(by_class or tflite.outputs(g.write(), g.feed())[3] == options["max_detections"])


def transposed_convolution(random: np.random.Generator) -> Case:
    g = Graph(random)
    x = g.input(F32, [g.between(1, 2), g.between(1, 6), g.between(1, 6), g.between(1, 5)])
    padding, strides, channels = g.one_of(STRUCT_SAME, STRUCT_VALID), [g.between(1, 3) for _ in "hw"], g.between(1, 5)
    window = [stride + g.between(0, 2) for stride in strides]
    sizes = [size * stride + (width - stride) * (padding == STRUCT_VALID)
             for size, stride, width in zip(x.shape[1:], strides, window)]
    g.outputs = [Tensor(F32, [x.shape[0], *sizes, channels])]
    g.add_custom("Convolution2DTransposeBias", struct.pack("<3i", padding, *strides[::-1]),
                 [x, g.constant(F32, [channels, *window, x.shape[3]]), g.constant(F32, [channels])], *g.outputs)
    return Case(g.write(), [g.feed()])


def pooling_and_back(random: np.random.Generator) -> Case:
    """XNNPACK keeps the indices in a form of its own, so only what they lead to is compared."""
    g = Graph(random)
    height, width = g.between(2, 3), g.between(1, 3)
    small = [g.between(1, 2), g.between(1, 4), g.between(1, 4), g.between(1, 6)]
    x = g.input(F32, [small[0], small[1] * height, small[2] * width, small[3]])
    options = struct.pack("<10i", STRUCT_VALID, width, height, width, height, *[0] * 5)
    pooled, places = Tensor(F32, small), Tensor(F32, small)
    g.outputs = [g.like(x)]
    g.add_custom("MaxPoolingWithArgmax2D", options, [x], pooled, places)
    g.add_custom("MaxUnpooling2D", options, [pooled, places], *g.outputs)
    return Case(g.write(), [g.feed()])


def composite(random: np.random.Generator) -> Case:
    g = Graph(random)
    x = g.input(F32, [g.between(1, 3), g.between(1, 5)])
    body, index = g.subgraph()
    argument = body.input(F32, x.shape)
    body.outputs = [step(body, argument, False) for _ in range(g.between(1, 2))]
    g.outputs = [g.like(x) for _ in body.outputs]
    g.add("STABLEHLO_COMPOSITE", [x], *g.outputs, name="test.step", decompositionSubgraphIndex=index,
          compositeAttributes=list(flexbuffers.Dumps({})))
    return Case(g.write(), [g.feed()])


def spectrum(g: Graph, name: str, kind: Kind) -> None:
    lengths = g.integers([2 ** g.between(0, 3), 2 ** g.between(1, 6)])
    g.add(name, [g.input(kind, any_shape(g, 2, 4)), lengths], Tensor(C64, []))


def complex_part(g: Graph, name: str, kind: Kind) -> None:
    g.add(name, [any_input(g, kind)], Tensor(F32, []))


def complex_product(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    g.add(name, [x, g.input(kind, [g.one_of(1, size) for size in x.shape])], Tensor(kind, []))


def integer_lstm(g: Graph, name: str, kind: Kind) -> None:
    batch, depth, cells = g.between(1, 3), g.between(1, 20), g.between(2, 20)
    coupled, peephole, projects, normalises = (g.chance(0.4) for _ in range(4))
    units = g.between(1, 8) if projects and not peephole else cells  # TFLite counts peepholes by the outputs.
    options = {"fusedActivationFunction": TANH, "cellClip": g.one_of(0.0, 0.4, 10.0), "projClip": g.one_of(0.0, 0.3)}
    shape = [batch, depth]
    if "SEQUENCE" in name:
        options["timeMajor"] = g.chance()
        shape.insert(0 if options["timeMajor"] else 1, g.between(1, 6))

    def weights(stored: Kind, steps: int, *sizes: int) -> Tensor:
        return g.filled(Tensor(stored, list(sizes), np.float32(g.random.uniform(0.6, 1) / steps)), (-0.6, 0.6))

    def gates(stored: Kind, steps: int, *sizes: int, count: int = 4, present: bool = True) -> list[Tensor | None]:
        return [weights(stored, steps, *sizes) if present and (gate or not coupled) else None for gate in range(count)]

    y = g.tensor(kind, span=(-1, g.one_of(1, 0.7)))
    state, cell = g.like(y, [batch, units]), Tensor(Q16, [batch, cells], 2.0 ** -g.between(9, 15), is_variable=True)
    state.is_variable = True
    projection = [part if projects else None for part in (weights(Q8, 127, units, cells), weights(Q32, 9000, units))]
    g.add(name, [g.input(kind, shape), *gates(Q8, 127, cells, depth), *gates(Q8, 127, cells, units),
                 *gates(Q16, 32767, cells, count=3, present=peephole), *gates(Q32, 9000, cells), *projection,
                 state, cell, *gates(Q16, 32767, cells, present=normalises)], y, **options)
    g.operators[-1].intermediates = [*(g.tensor(Q16, [0], (-6, 6)) for _ in range(4)),
                                     g.tensor(kind, [0], (-1, 0.8)) if projects else g.like(y, [0])]


def steep_function(g: Graph, name: str, kind: Kind) -> None:
    reach = g.one_of(0.5, 4, 10)
    x = g.input(kind, [200], (-reach if name == "EXP" else reach / 5000, reach))
    g.add(name, [x], g.tensor(kind, span=(-g.one_of(2, 10, 100), 1)))


def drawn(builds: dict[str, tuple[tuple[Kind, ...], Build]]) -> dict[str, Generator]:
    return {name: generator(name, kinds, build) for names, (kinds, build) in builds.items() for name in names.split()}


generators: dict[str, Generator] = {
    "Convolution2DTransposeBias": transposed_convolution, "MaxUnpooling2D": pooling_and_back, "composite": composite,
    **drawn({"detection": ((F32, QU8), detection), "RFFT2D": ((F32,), spectrum), "MUL": ((C64,), complex_product),
             "REAL IMAG COMPLEX_ABS": ((C64,), complex_part), "RSQRT LOG EXP": ((Q16,), steep_function),
             "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM": ((Q8,), integer_lstm)}),
}
