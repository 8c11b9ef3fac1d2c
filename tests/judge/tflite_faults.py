"""Where Circlet and TFLite differ, Circlet is wrong unless a proof, made anew for each case, blames TFLite."""

from typing import Any

import numpy as np

from . import model_file, tflite
from .case import Feed
from .definitions import DEFINITIONS
from .isolated import Failed
from .values import difference


def by_definition(content: bytes, feed: Feed, operator: Any) -> np.ndarray | None:
    """The stored values of its first output, if the operator has a definition and reads only inputs and constants."""
    model = model_file.view(content)
    graph, definition = model.subgraphs[0], DEFINITIONS.get(model_file.operator_name(model, operator))
    if definition is None:
        return None
    given, inputs = dict(zip(graph.inputs, feed.inputs)), []
    for index in operator.inputs:
        tensor = graph.tensors[index]
        if index not in given and not model_file.is_constant(model, tensor):
            return None
        stored = given[index] if index in given else model_file.constant_values(model, tensor)
        inputs.append(model_file.real_values(tensor, stored).astype(np.float64))
    with np.errstate(all="ignore"):
        real = definition(operator.builtinOptions, *inputs)
        return model_file.stored_values(graph.tensors[operator.outputs[0]], real)


def proof(content: bytes, feed: Feed, position: int, found: np.ndarray) -> str | None:
    """Why `found` is right for this output of the first subgraph, although TFLite gave something else."""
    model = model_file.view(content)
    graph = model.subgraphs[0]
    index = graph.outputs[position]
    steps = int(model_file.is_quantised(graph.tensors[index]))
    for operator in (operator for operator in graph.operators if index in operator.outputs):
        subject = model_file.describe(model, operator)
        exact = by_definition(content, feed, operator)
        if exact is not None:
            return None if difference(found, exact, steps) else f"{subject}, by its definition in NumPy"
        try:
            if not difference(found, tflite.outputs(content, feed, reference=True)[position], steps):
                return f"{subject}, by TFLite's own reference kernel"
        except Failed:
            pass
    return None
