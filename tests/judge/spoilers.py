"""Changes that may make TFLite refuse a model. Most keep it right in itself, so that only a kernel's limits decide."""

from typing import Any, Callable, Sequence

import numpy as np

from . import model_file
from .case import Case, Unfit
from .generators.single import EVERY_KIND
from .graph import I32, I64, Q8, Q16, QU8, Choice, Kind
from .model_file import TYPE_NAMES, is_quantised, schema

KINDS = (*EVERY_KIND, Q8, QU8, Q16, I32, I64)
# What an operand gets for each new leading dimension of size 1, by slot.
FILLERS = {"PAD": {1: 0}, "PADV2": {1: 0}, "MIRROR_PAD": {1: 0}, "SLICE": {1: 0, 2: 1}, "TILE": {1: 1},
           "STRIDED_SLICE": {1: 0, 2: 1, 3: 1}, "BROADCAST_TO": {1: 1}, "RESHAPE": {1: 1}, "FILL": {0: 1},
           "DYNAMIC_UPDATE_SLICE": {2: 0}}
AXIS_SLOTS = {"SPLIT": 0, "SPLIT_V": 2, **dict.fromkeys(
    "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL ARG_MAX ARG_MIN CUMSUM REVERSE_V2 EXPAND_DIMS "
    "TRANSPOSE".split(), 1)}


class Victim:
    """A copy of a case's model, with the values of its inputs. Only its first subgraph is spoiled."""

    def __init__(self, case: Case, random: np.random.Generator) -> None:
        if case.feeds[0].signature is not None:
            raise Unfit
        self.random = random
        self.model = model_file.parse(case.model)
        self.graph = self.model.subgraphs[0]
        self.tensors = self.graph.tensors
        self.fed = dict(zip(self.graph.inputs, case.feeds[0].inputs))

    def one_of(self, choices: Sequence[Choice]) -> Choice:
        if not choices:
            raise Unfit
        return choices[self.random.integers(len(choices))]

    def where(self, holds: Callable[[Any], Any]) -> list[int]:
        return [index for index, tensor in enumerate(self.tensors) if holds(tensor)]

    def values(self, index: int) -> np.ndarray | None:
        """Of an input or a constant."""
        tensor = self.tensors[index]
        if TYPE_NAMES[tensor.type] in ("INT4", "RESOURCE"):
            raise Unfit
        if model_file.is_constant(self.model, tensor):
            return model_file.constant_values(self.model, tensor)
        return self.fed.get(index)

    def store(self, index: int, values: np.ndarray) -> None:
        self.tensors[index].shape = list(values.shape)
        if index in self.fed:
            self.fed[index] = values
        else:
            self.tensors[index].buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))

    def retype(self, index: int, kind: Kind) -> None:
        """Keeps its real values as far as the kind can hold them."""
        tensor, stored = self.tensors[index], self.values(index)
        real = None if stored is None else model_file.real_values(tensor, stored)
        grid = schema.QuantizationParametersT(scale=[0.05], zeroPoint=[0])
        if is_quantised(tensor):
            was, grid = TYPE_NAMES[tensor.type], tensor.quantization
            grid.scale = np.asarray(grid.scale) * (128 if was == "INT16" else 1)
            grid.zeroPoint = np.asarray(grid.zeroPoint) - (128 if was == "UINT8" else 0)
        grid.scale = np.asarray(grid.scale, np.float32) / (128 if kind == Q16 else 1)
        grid.zeroPoint = np.asarray(grid.zeroPoint) * (kind != Q16) + (128 if kind == QU8 else 0)
        tensor.type = getattr(schema.TensorType, kind.dtype.upper())
        tensor.quantization = grid if kind.quantised else None
        if real is not None:
            self.store(index, model_file.stored_values(tensor, real if kind.dtype == "complex64" else real.real))


def kind_of(tensor: Any) -> tuple[int, bool]:
    return tensor.type, is_quantised(tensor)


def spoil_types(victim: Victim) -> None:
    """All tensors of one type get another."""
    chosen = victim.one_of([victim.one_of(range(len(victim.tensors))), *victim.graph.outputs[:1]])
    old, new = kind_of(victim.tensors[chosen]), victim.one_of(KINDS)
    for index in victim.where(lambda tensor: kind_of(tensor) == old):
        victim.retype(index, new)


def spoil_one_type(victim: Victim) -> None:
    victim.retype(victim.one_of(range(len(victim.tensors))), victim.one_of(KINDS))


def spoil_rank(victim: Victim) -> None:
    """A single operator's largest tensors get leading dimensions of size 1, and its axes and operands follow."""
    if len(victim.graph.operators) != 1:
        raise Unfit
    operator = victim.graph.operators[0]
    name = model_file.operator_name(victim.model, operator)
    operands = {operator.inputs[slot]: filler for slot, filler in FILLERS.get(name, {}).items()
                if slot < len(operator.inputs)}
    axes = operator.inputs[AXIS_SLOTS[name]] if name in AXIS_SLOTS else -1
    data = [index for index in operator.inputs if index not in (-1, axes, *operands)]
    rank = max(len(victim.tensors[index].shape) for index in data)
    more = max(victim.one_of([5, 5, 6, 6, 7, 8, 9]) - rank, 1)
    growing = [index for index in data if len(victim.tensors[index].shape) == rank or name == "MATRIX_SET_DIAG"]
    for index in {*growing, *operator.outputs}:
        tensor = victim.tensors[index]
        tensor.shape = [1] * more + tensor.shape
        tensor.shapeSignature = None if tensor.shapeSignature is None else [1] * more + list(tensor.shapeSignature)
        if is_quantised(tensor) and len(tensor.quantization.scale) > 1:
            tensor.quantization.quantizedDimension += more
        if index in victim.fed:
            victim.fed[index] = victim.fed[index].reshape((1,) * more + victim.fed[index].shape)
    for index in (*operands, *{axes} - {-1}):
        values = victim.values(index)
        if values is not None and index == axes:
            moved = np.where(values < 0, values, values + more)
            victim.store(index, (np.r_[:more, moved] if name == "TRANSPOSE" else moved).astype(values.dtype))
        elif values is not None:
            lead = np.full((more, *values.shape[1:]), operands[index], values.dtype)
            victim.store(index, np.concatenate([lead, values]))
    for field, value in vars(operator.builtinOptions).items() if operator.builtinOptions else ():
        if field in ("axis", "seqDim", "batchDim") and value >= 0:
            setattr(operator.builtinOptions, field, value + more)
        elif field.endswith("Mask"):
            setattr(operator.builtinOptions, field, value << more)


def some_grids(victim: Victim) -> list[Any]:
    """One quantised tensor, or all that are quantised as it is."""
    def grid_of(tensor: Any) -> Any:
        return is_quantised(tensor) and (tensor.type, tensor.quantization.scale[0], tensor.quantization.zeroPoint[0])

    chosen = victim.tensors[victim.one_of(victim.where(is_quantised))]
    return victim.one_of([[chosen], [chosen], [t for t in victim.tensors if grid_of(t) == grid_of(chosen)]])


def spoil_zero_point(victim: Victim) -> None:
    step = victim.one_of([1, 3, 40])
    for tensor in some_grids(victim):
        zero = np.asarray(tensor.quantization.zeroPoint)
        is_high = zero[0] > (128 if TYPE_NAMES[tensor.type] == "UINT8" else 0)
        tensor.quantization.zeroPoint = zero + (1 if TYPE_NAMES[tensor.type] == "INT4" else -step if is_high else step)


def spoil_scale(victim: Victim) -> None:
    factor = victim.one_of([0.5, 2, 1.0005, 1.01, 1.7, 300, 1 / 300, 0, None])
    for tensor in some_grids(victim):
        if factor is None:
            tensor.quantization = None
        else:
            tensor.quantization.scale = np.asarray(tensor.quantization.scale) * factor


def spoil_scale_axis(victim: Victim) -> None:
    """The scales run along another dimension, or only say so."""
    tensor = victim.tensors[victim.one_of(victim.where(is_quantised))]
    grid = tensor.quantization
    grid.quantizedDimension = victim.one_of(range(len(tensor.shape) + 2))
    if grid.quantizedDimension < len(tensor.shape) and victim.one_of([True, True, False]):
        count = max(tensor.shape[grid.quantizedDimension], 1)
        grid.scale, grid.zeroPoint = list(grid.scale[0] * np.linspace(1, 1.2, count)), [grid.zeroPoint[0]] * count


def spoil_option(victim: Victim) -> None:
    table, field, value = victim.one_of([(operator.builtinOptions, *item) for operator in victim.graph.operators
                                         if operator.builtinOptions for item in vars(operator.builtinOptions).items()
                                         if isinstance(item[1], (int, float))])
    others: list[int] = [not value] if isinstance(value, bool) else [-1, 0, 1, 2, 3, 4, 5]
    setattr(table, field, victim.one_of([other for other in others if other != value]))


def spoil_operand(victim: Victim) -> None:
    """One number of an axis, a size, a padding or their like."""
    index = victim.one_of(victim.where(lambda tensor: TYPE_NAMES[tensor.type] in ("INT32", "INT64")
                                       and not is_quantised(tensor) and model_file.is_constant(victim.model, tensor)))
    values = np.array(victim.values(index))
    values.flat[victim.random.integers(values.size)] = victim.one_of([-2, -1, 0, 1, 2, 5])
    victim.store(index, values)


def omit_input(victim: Victim) -> None:
    """The last one, which is where a bias is."""
    operator = victim.one_of([operator for operator in victim.graph.operators if len(operator.inputs) > 2])
    operator.inputs[-1:] = victim.one_of([[], [-1]])


def spoil_version(victim: Victim) -> None:
    victim.one_of(victim.model.operatorCodes).version = victim.one_of([0, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 14])


# As often as each is to be drawn.
SPOILERS: list[Callable[[Victim], None]] = [
    *[spoil_types] * 4, spoil_one_type, *[spoil_rank] * 2, *[spoil_zero_point] * 4, *[spoil_scale] * 4,
    *[spoil_scale_axis] * 2, *[spoil_option] * 3, spoil_operand, *[omit_input] * 2, spoil_version]
