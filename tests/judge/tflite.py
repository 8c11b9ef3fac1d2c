"""Real TFLite, in a process of its own. Each function raises `isolated.Failed` if TFLite does not run the model."""

from typing import Any

import numpy as np
from tensorflow.lite.python.interpreter import Interpreter, OpResolverType

from . import model_file
from .case import Feed
from .isolated import Failed, Isolated

ONLY_IN_XNNPACK = (b"Convolution2DTransposeBias", b"MaxUnpooling2D")
process = Isolated(seconds=30)
quarantine = Isolated(seconds=3)  # For models that may spoil its memory.


def load(content: bytes, reference: bool = False, keeps_all: bool = False) -> Any:
    kernels = OpResolverType.BUILTIN_REF if reference else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    if any(code in content for code in ONLY_IN_XNNPACK):
        kernels = OpResolverType.BUILTIN
    return Interpreter(model_content=content, experimental_op_resolver_type=kernels,
                       experimental_preserve_all_tensors=keeps_all)


def invoke(interpreter: Any, inputs: list[np.ndarray]) -> None:
    details = interpreter.get_input_details()
    for detail, value in zip(details, inputs, strict=True):
        if tuple(detail["shape"]) != value.shape:
            interpreter.resize_tensor_input(detail["index"], value.shape, strict=True)
    interpreter.allocate_tensors()
    for detail, value in zip(details, inputs):
        if value.size > 0:
            interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()


def value_of(interpreter: Any, index: int) -> np.ndarray:
    detail = interpreter._get_tensor_details(index, 0)
    if 0 in detail["shape"]:  # TFLite allocates nothing for it, and so refuses to read it.
        return np.zeros(detail["shape"], detail["dtype"])
    return np.asarray(interpreter.get_tensor(index))


def outputs_of(interpreter: Any, inputs: list[np.ndarray]) -> list[np.ndarray]:
    invoke(interpreter, inputs)
    return [value_of(interpreter, detail["index"]) for detail in interpreter.get_output_details()]


def compute_outputs(content: bytes, feed: Feed, reference: bool) -> list[np.ndarray]:
    interpreter = load(content, reference)
    if feed.signature is None:
        return outputs_of(interpreter, feed.inputs)
    entry = model_file.signature_named(model_file.view(content), feed.signature)
    named = {item.name.decode(): value for item, value in zip(entry.inputs, feed.inputs, strict=True)}
    results = interpreter.get_signature_runner(feed.signature)(**named)
    return [np.asarray(results[item.name.decode()]) for item in entry.outputs]


def compute_tensors(content: bytes, inputs: list[np.ndarray], indices: list[int]) -> dict[int, np.ndarray]:
    interpreter = load(content, keeps_all=True)
    invoke(interpreter, inputs)
    return {index: value_of(interpreter, index) for index in indices}


def compute_results(content: bytes, inputs: list[np.ndarray], indices: list[int]) -> dict[int, tuple[list[int], str]]:
    interpreter = load(content)
    invoke(interpreter, inputs)
    wrapper = interpreter._interpreter
    return {index: (wrapper.TensorSize(index, 0).tolist(), np.dtype(wrapper.TensorType(index, 0)).name)
            for index in indices}


def results_of_doubtful(content: bytes, inputs: list[np.ndarray],
                        indices: list[int]) -> dict[int, tuple[list[int], str]]:
    """The shapes and types of these tensors after a run of a model that may be wrong in any way.

    A failure gets a second try, with inputs of ones: it may be due to the values, or to an earlier model.
    """
    try:
        return quarantine.call(compute_results, content, inputs, indices)
    except Failed:
        return quarantine.call(compute_results, content, [np.ones_like(value) for value in inputs], indices)


def outputs(content: bytes, feed: Feed, reference: bool = False) -> list[np.ndarray]:
    """By the built-in kernels, without a delegate, or with `reference` by their plain versions."""
    return process.call(compute_outputs, content, feed, reference)


def tensors(content: bytes, feed: Feed) -> dict[int, np.ndarray]:
    """By index, the inputs of the first subgraph and all that its operators compute.

    WHILE does not write a result that nothing reads, so those are left out.
    """
    model = model_file.view(content)
    graph = model.subgraphs[0]
    read = {*graph.outputs, *(index for operator in graph.operators for index in operator.inputs)}
    unwritten = {index for operator in graph.operators if model_file.operator_name(model, operator) == "WHILE"
                 for index in operator.outputs} - read
    indices = [index for index in graph.inputs + model_file.results_of(graph)
               if index not in unwritten and model_file.TYPE_NAMES[graph.tensors[index].type] != "RESOURCE"]
    return process.call(compute_tensors, content, feed.inputs, indices)
