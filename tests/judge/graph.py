"""Builds random .tflite files without the converter.

A graph stands for one source at three sizes: the stored one, a second one, and a large one that is never run and
only shows which dimensions vary. A dimension that varies is an array of its three values, so the arithmetic of
shapes is written once. `write(size)` picks one, which makes the graph the truth for a resize too.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Callable, Sequence, TypeVar

import numpy as np

from . import model_file
from .case import Feed, Unfit
from .model_file import schema

Dim = Any  # An int, or an array with one for each size.
Span = tuple[float, float]
Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Kind:
    dtype: str
    quantised: bool = False

    @property
    def is_integer(self) -> bool:
        return "int" in self.dtype and not self.quantised


F16, F32, F64, C64, BOOL = map(Kind, ["float16", "float32", "float64", "complex64", "bool"])
I8, I16, I32, I64, U8, U16, U32, U64 = (Kind(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64))
Q8, QU8, Q16 = (Kind(dtype, quantised=True) for dtype in ("int8", "uint8", "int16"))

TABLES = {name.upper().removesuffix("OPTIONS"): name for name in vars(schema.BuiltinOptions) if "Options" in name}
SHARED_TABLES = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"], "POOL2D"),
    **dict.fromkeys(["MEAN", "SUM", *(f"REDUCE_{fold}" for fold in ("PROD", "MAX", "MIN", "ANY", "ALL"))], "REDUCER"),
    "CONV_3D_TRANSPOSE": "CONV3D", "L2_NORMALIZATION": "L2NORM", "UNIDIRECTIONAL_SEQUENCE_RNN": "SEQUENCERNN",
}


def varies(dim: Dim) -> bool:
    return isinstance(dim, np.ndarray) and bool((dim != dim[0]).any())


def at_size(value: Any, size: int) -> Any:
    if isinstance(value, list):
        return [at_size(item, size) for item in value]
    return int(value[size]) if isinstance(value, np.ndarray) else value


def require(condition: Any) -> None:
    """At every size."""
    if not np.all(condition):
        raise Unfit


@dataclass(eq=False)
class Tensor:
    kind: Kind
    shape: list[Dim]
    scale: Any = None  # A number, or one for each channel along `axis`.
    zero: int = 0
    axis: int = 0
    values: Callable[[int], np.ndarray] | None = None  # At each size, of an input or a constant.
    is_variable: bool = False
    is_packed: bool = False  # A constant of INT8 that is written as INT4.
    depends_on_data: Sequence[int] = ()  # Axes.

    def stored(self, real: Any) -> np.ndarray:
        if not self.kind.quantised:
            return np.asarray(real).astype(self.kind.dtype)
        along = [-1 if axis == self.axis else 1 for axis in range(len(self.shape))] if np.ndim(self.scale) else []
        limits = np.iinfo(self.kind.dtype)
        steps = np.round(np.asarray(real) / np.reshape(self.scale, along)) + self.zero
        return np.asarray(np.clip(steps, limits.min, limits.max)).astype(self.kind.dtype)


@dataclass
class Operator:
    name: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options: dict[str, Any]
    custom_options: bytes | None = None  # Then `name` is its custom code.
    intermediates: Sequence[Tensor] = ()


class Graph:
    def __init__(self, random: np.random.Generator, dynamic: bool = False) -> None:
        self.random = random
        self.dynamic = dynamic  # Whether one file serves all sizes.
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self.operators: list[Operator] = []
        self.subgraphs: list[Graph] = [self]

    def between(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.random.random() < probability)

    def one_of(self, *choices: Choice) -> Choice:
        return choices[self.between(0, len(choices) - 1)]

    def tensor(self, kind: Kind, shape: Sequence[Dim] = (), span: Span = (-4, 4)) -> Tensor:
        """If it is quantised, it covers a little more than `span`."""
        if not kind.quantised:
            return Tensor(kind, list(shape))
        low, high = (bound * self.random.uniform(1, 1.3) for bound in (min(span[0], 0), max(span[1], 0)))
        if kind == Q16:
            return Tensor(kind, list(shape), np.float32(max(-low, high) / 32767))
        scale = np.float32((high - low) / 255)
        return Tensor(kind, list(shape), scale, np.iinfo(kind.dtype).min + round(-low / scale))

    def like(self, x: Tensor, shape: Sequence[Dim] | None = None) -> Tensor:
        """With the same quantisation."""
        return replace(x, shape=list(x.shape if shape is None else shape), values=None, is_variable=False)

    def filled(self, tensor: Tensor, span: Span = (-2, 2)) -> Tensor:
        """Gives it random values, which makes it a constant unless it is fed."""
        seed = self.between(0, 2**31)

        def values(size: int) -> np.ndarray:
            random, shape, kind = np.random.default_rng(seed), at_size(tensor.shape, size), tensor.kind
            if kind == BOOL:
                return np.asarray(random.random(shape) < 0.5)
            if kind.is_integer:
                limits = np.iinfo(kind.dtype)
                low, high = max(math.ceil(span[0]), limits.min), min(int(span[1]), limits.max)
                return np.asarray(random.integers(low, high, shape, kind.dtype, endpoint=True))
            real = random.uniform(*span, shape)
            return tensor.stored(real + 1j * random.uniform(*span, shape) if kind == C64 else real)

        tensor.values = values
        return tensor

    def constant(self, kind: Kind, shape: Sequence[Dim], span: Span = (-2, 2)) -> Tensor:
        return self.filled(self.tensor(kind, shape, span), span)

    def literal(self, real: Any, kind: Kind = F32) -> Tensor:
        reach = (float(np.max(np.abs(real), initial=0)) or 1) if kind.quantised else 0
        tensor = self.tensor(kind, np.shape(real), (-reach, reach))
        tensor.values = lambda size: tensor.stored(real)
        return tensor

    def fed(self, tensor: Tensor, probability: float = 1) -> Tensor:
        """Makes an input of a tensor that has values."""
        if self.chance(probability):
            self.inputs.append(tensor)
        return tensor

    def input(self, kind: Kind, shape: Sequence[Dim], span: Span = (-2, 2)) -> Tensor:
        return self.fed(self.constant(kind, shape, span))

    def integers(self, numbers: Any, kind: Kind = I32) -> Tensor:
        """A constant of nested lists of dimensions. In a dynamic graph, those that vary are read from tensors."""
        if self.dynamic and isinstance(numbers, list) and any(map(varies, numbers)):
            parts = [self.measured(dim) if varies(dim) else self.integers(dim) for dim in numbers]
            return self.add("PACK", parts, Tensor(I32, [len(parts)]), valuesCount=len(parts))
        require(not self.dynamic or at_size(numbers, 0) == at_size(numbers, 2))
        return Tensor(kind, list(np.shape(at_size(numbers, 0))),
                      values=lambda size: np.array(at_size(numbers, size), kind.dtype))

    def measured(self, dim: Dim) -> Tensor:
        """A scalar that holds a dimension, computed from the shape of a tensor that has it, or half of it."""
        for factor in (1, 2):
            for source in reversed(self.inputs + [operator.outputs[0] for operator in self.operators]):
                for axis in (axis for axis, size in enumerate(source.shape) if np.all(size * factor == dim)):
                    shape = self.add("SHAPE", [source], Tensor(I32, [len(source.shape)]), outType=2)
                    bounds = [self.integers([number]) for number in (axis, axis + 1, 1)]
                    size = self.add("STRIDED_SLICE", [shape, *bounds], Tensor(I32, []), shrinkAxisMask=1)
                    return size if factor == 1 else self.add("MUL", [size, self.integers(factor)], Tensor(I32, []))
        raise Unfit

    def add(self, name: str, /, inputs: Sequence[Tensor | None], *outputs: Tensor, **options: Any) -> Tensor:
        """Options go by their names in the schema module. Returns the first output."""
        require(not (self.dynamic and any(map(varies, options.values()))))
        self.operators.append(Operator(name, inputs, outputs, options))
        return outputs[0] if outputs else Tensor(F32, [])

    def add_custom(self, code: str, options: bytes, inputs: Sequence[Tensor], *outputs: Tensor) -> None:
        self.operators.append(Operator(code, inputs, outputs, {}, options))

    def subgraph(self) -> tuple["Graph", int]:
        graph = Graph(self.random, self.dynamic)
        graph.subgraphs = self.subgraphs
        self.subgraphs.append(graph)
        return graph, len(self.subgraphs) - 1

    def feed(self, size: int = 0) -> Feed:
        return Feed([tensor.values(size) for tensor in self.inputs if tensor.values])

    def write(self, size: int = 0) -> bytes:
        model = schema.ModelT()
        model.version, model.operatorCodes, model.buffers = 3, [], [schema.BufferT()]
        model.subgraphs = [graph.write_subgraph(model, size) for graph in self.subgraphs]
        return model_file.pack(model)

    def write_subgraph(self, model: model_file.Model, size: int) -> Any:
        indices: dict[Tensor, int] = {}

        def numbered(tensors: Sequence[Tensor | None]) -> list[int]:
            return [indices.setdefault(tensor, len(indices)) if tensor else -1 for tensor in tensors]

        graph = schema.SubGraphT()
        graph.inputs, graph.operators = numbered(self.inputs), []
        for operator in self.operators:
            written = schema.OperatorT()
            if operator.custom_options is None:
                written.opcodeIndex = model_file.operator_code(model, operator.name)
            else:
                written.opcodeIndex = model_file.custom_code(model, operator.name)
                written.customOptions = list(operator.custom_options)
            written.inputs, written.outputs = numbered(operator.inputs), numbered(operator.outputs)
            written.intermediates = numbered(operator.intermediates) or None
            if operator.name == "STABLEHLO_COMPOSITE":
                written.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
                written.builtinOptions2 = schema.StableHLOCompositeOptionsT(**operator.options)
            elif operator.options:
                table = TABLES[SHARED_TABLES.get(operator.name, operator.name.replace("_", ""))]
                written.builtinOptionsType = getattr(schema.BuiltinOptions, table)
                options = {key: at_size(value, size) for key, value in operator.options.items()}
                written.builtinOptions = getattr(schema, table + "T")(**options)
            graph.operators.append(written)
        graph.outputs = numbered(self.outputs)
        graph.tensors = [self.write_tensor(model, tensor, f"t{index}", size) for tensor, index in indices.items()]
        return graph

    def write_tensor(self, model: model_file.Model, tensor: Tensor, name: str, size: int) -> Any:
        type_name = "INT4" if tensor.is_packed else tensor.kind.dtype.upper()
        written = schema.TensorT(name=name, shape=at_size(tensor.shape, size), isVariable=tensor.is_variable,
                                 type=getattr(schema.TensorType, type_name), hasRank=True)
        signature = [-1 if axis in tensor.depends_on_data or (self.dynamic and varies(dim)) else at_size(dim, size)
                     for axis, dim in enumerate(tensor.shape)]
        if -1 in signature:
            written.shapeSignature = signature
        if tensor.kind.quantised:
            scales = np.atleast_1d(tensor.scale).tolist()
            written.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis)
        if tensor.values and tensor not in self.inputs:
            written.buffer = len(model.buffers)
            data = np.frombuffer(tensor.values(size).tobytes(), np.uint8)
            if tensor.is_packed:
                nibbles = np.pad(data & 15, (0, data.size % 2))
                data = nibbles[::2] | nibbles[1::2] << 4
            model.buffers.append(schema.BufferT(data=data))
        return written
