"""`fix` on a spoiled model gives the original network, or leaves an error."""

import copy
from typing import Any, Callable

import numpy as np

from .. import model_file, tflite
from ..case import Unfit
from ..isolated import Failed
from ..model_file import Model
from ..trial import Refused, Trial
from .written import hold_unchanged

Spoiler = Callable[[np.random.Generator, Model], None]
OPTION_VALUES = {"strideH": (1, 2, 3), "strideW": (1, 2, 3), "padding": (0, 1), "dilationHFactor": (1, 2),
                 "dilationWFactor": (1, 2), "filterHeight": (1, 2, 3), "filterWidth": (1, 2, 3), "axis": (0, 1, 2, 3),
                 "keepDims": (False, True), "keepNumDims": (False, True), "adjY": (False, True), "blockSize": (1, 2)}


def any_of(random: np.random.Generator, choices: list[Any]) -> Any:
    if not choices:
        raise Unfit
    return choices[random.integers(len(choices))]


def spoil_option(random: np.random.Generator, model: Model) -> None:
    tables = [operator.builtinOptions for operator in model.subgraphs[0].operators]
    setattr(*any_of(random, [(table, field, value) for table in tables for field, values in OPTION_VALUES.items()
                             for value in values if getattr(table, field, value) != value]))


def spoil_operand(random: np.random.Generator, model: Model) -> None:
    tensor = any_of(random, [tensor for tensor in model.subgraphs[0].tensors if model_file.is_constant(model, tensor)
                             and model_file.TYPE_NAMES[tensor.type] == "INT32" and not model_file.is_quantised(tensor)])
    values = model_file.constant_values(model, tensor).ravel().copy()
    values[random.integers(values.size)] += any_of(random, [1, 1, -1, 2])
    tensor.buffer = len(model.buffers)
    model.buffers.append(model_file.schema.BufferT(data=values.view(np.uint8)))


def spoil_shape(random: np.random.Generator, model: Model) -> None:
    graph = model.subgraphs[0]
    results = [graph.tensors[index] for index in model_file.results_of(graph)]
    tensor = any_of(random, [tensor for tensor in results if tensor.shape])
    axis = random.integers(len(tensor.shape))
    tensor.shape[axis] += any_of(random, [1, 3, 16])
    if tensor.shapeSignature is not None:
        tensor.shapeSignature = np.where(np.asarray(tensor.shapeSignature) < 0, -1, tensor.shape).tolist()


def spoil_order(random: np.random.Generator, model: Model) -> None:
    if len(model.subgraphs) > 1:  # Where there may be effects, their order is part of the network.
        raise Unfit
    random.shuffle(model.subgraphs[0].operators)


def add_dead_operator(random: np.random.Generator, model: Model) -> None:
    graph = model.subgraphs[0]
    source = any_of(random, graph.inputs)
    graph.tensors.append(copy.copy(graph.tensors[source]))
    graph.tensors[-1].name = b"dead"
    graph.operators.append(model_file.schema.OperatorT(opcodeIndex=model_file.operator_code(model, "ZEROS_LIKE"),
                                                       inputs=[source], outputs=[len(graph.tensors) - 1]))


SPOILERS: list[Spoiler] = [spoil_option, spoil_option, spoil_operand, spoil_shape, spoil_order, add_dead_operator]


def is_another_network(trial: Trial, spoiled: bytes) -> bool:
    """A change that leaves all shapes as they are stored makes a model that nobody can call wrong."""
    try:
        values = tflite.tensors(spoiled, trial.case.feeds[0])
    except Failed:
        return False
    tensors = model_file.view(spoiled).subgraphs[0].tensors
    return all(wanted in (-1, found) for index, value in values.items() for wanted, found in
               zip([value.ndim, *(model_file.integers(tensors[index].shapeSignature) or tensors[index].shape)],
                   [len(tensors[index].shape), *value.shape]))


def is_dynamic(model: Model) -> bool:
    return any(-1 in model_file.integers(tensor.shapeSignature) for tensor in model_file.interface(model)[0])


def keeps_graph(trial: Trial, spoiled: bytes) -> bool:
    return model_file.graph_bytes(trial.read("fixed.tflite")) == model_file.graph_bytes(spoiled)


def check_fix(trial: Trial) -> None:
    for _ in range(8):
        spoil = any_of(trial.random, SPOILERS)
        model = model_file.parse(trial.case.model)
        try:
            spoil(trial.random, model)
        except Unfit:
            continue
        spoiled = model_file.pack(model)
        if spoil not in (spoil_option, spoil_operand) or not is_another_network(trial, spoiled):
            trial.commands.append(f"# spoiled by {spoil.__name__}")
            trial.circlet("fix", trial.write("spoiled.tflite", spoiled), "-o", "fixed.tflite", "--target", "tflite")
            if spoil in (spoil_option, spoil_operand) and is_dynamic(model) and keeps_graph(trial, spoiled):
                trial.notes["fix: left alone a spoiled model that may be right at other sizes"] += 1
                raise Refused("it changed nothing in a model of dynamic size")
            hold_unchanged(trial, "fixed.tflite")
            return
    raise Unfit
