"""Reads, writes and rearranges .tflite files with TensorFlow's own schema module."""

import copy
import functools
from typing import Any

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

Model = Any  # schema.ModelT, and likewise for its parts.
OPERATOR_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
TYPE_NAMES = {code: name for name, code in vars(schema.TensorType).items() if name.isupper()}


def parse(content: bytes) -> Model:
    """A copy that the caller may change."""
    model = schema.ModelT.InitFromPackedBuf(bytearray(content))
    for graph in model.subgraphs:
        graph.operators = graph.operators or []
        for part in (graph, *graph.operators):
            part.inputs, part.outputs = integers(part.inputs), integers(part.outputs)
        for tensor in graph.tensors:
            tensor.shape = integers(tensor.shape)
    return model


view = functools.lru_cache(maxsize=16)(parse)  # Shared, so only for reading.


def pack(model: Model) -> bytes:
    builder = flatbuffers.Builder(4096)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def graph_bytes(content: bytes) -> bytes:
    """Equal for two files that differ only in how their buffers are numbered, or in what no tensor uses."""
    model = parse(content)
    tensors = [tensor for graph in model.subgraphs for tensor in graph.tensors]
    buffers = [model.buffers[tensor.buffer] for tensor in tensors]
    for tensor in tensors:
        tensor.buffer = 0
    return pack(schema.ModelT(subgraphs=model.subgraphs, operatorCodes=model.operatorCodes, buffers=buffers))


def integers(vector: Any) -> list[int]:
    return [] if vector is None else [int(number) for number in vector]


def operator_name(model: Model, operator: Any) -> str:
    code = model.operatorCodes[operator.opcodeIndex]
    return OPERATOR_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]


def operator_code(model: Model, name: str) -> int:
    """The index of the code, which is added if it is new."""
    number = getattr(schema.BuiltinOperator, name)
    for index, code in enumerate(model.operatorCodes):
        if code.builtinCode == number:
            return index
    code = schema.OperatorCodeT()
    code.builtinCode, code.deprecatedBuiltinCode = number, min(number, 127)
    code.version = 2 if name == "BROADCAST_TO" else 1  # The lowest that TFLite registers.
    model.operatorCodes.append(code)
    return len(model.operatorCodes) - 1


def custom_code(model: Model, name: str) -> int:
    """The index of a new code for a custom operator."""
    custom = schema.BuiltinOperator.CUSTOM
    model.operatorCodes.append(schema.OperatorCodeT(builtinCode=custom, deprecatedBuiltinCode=custom, customCode=name))
    return len(model.operatorCodes) - 1


def is_quantised(tensor: Any) -> bool:
    scale = tensor.quantization and tensor.quantization.scale
    return scale is not None and len(scale) > 0


def is_constant(model: Model, tensor: Any) -> bool:
    data = model.buffers[tensor.buffer].data
    return data is not None and len(data) > 0


def constant_values(model: Model, tensor: Any) -> np.ndarray:
    data = np.asarray(model.buffers[tensor.buffer].data, np.uint8)
    return data.view(TYPE_NAMES[tensor.type].lower()).reshape(tensor.shape)


def real_values(tensor: Any, stored: np.ndarray) -> np.ndarray:
    if not is_quantised(tensor):
        return stored
    parameters = tensor.quantization
    along = [-1 if axis == parameters.quantizedDimension else 1 for axis in range(stored.ndim)]
    zero, scale = (np.reshape(v, along if len(v) > 1 else []) for v in (parameters.zeroPoint, parameters.scale))
    return (stored.astype(np.float64) - zero) * scale


def stored_values(tensor: Any, real: np.ndarray) -> np.ndarray:
    """By the tensor's first scale, if it has any."""
    dtype = TYPE_NAMES[tensor.type].lower()
    if is_quantised(tensor):
        limits, parameters = np.iinfo(dtype), tensor.quantization
        real = np.clip(np.round(real / parameters.scale[0]) + parameters.zeroPoint[0], limits.min, limits.max)
    return np.asarray(real).astype(np.int64 if "int" in dtype else dtype).astype(dtype)  # Integers wrap around.


def describe(model: Model, operator: Any) -> str:
    """An operator of the first subgraph, with the type of its result."""
    result = model.subgraphs[0].tensors[operator.outputs[0]]
    return f"{operator_name(model, operator)} to {'quantised ' * is_quantised(result)}{TYPE_NAMES[result.type]}"


def interface(model: Model, signature: str | None = None) -> tuple[list[Any], list[Any]]:
    """The input and output tensors."""
    if signature is None:
        graph = model.subgraphs[0]
        return [graph.tensors[index] for index in graph.inputs], [graph.tensors[index] for index in graph.outputs]
    entry = signature_named(model, signature)
    tensors = model.subgraphs[entry.subgraphIndex].tensors
    return [tensors[item.tensorIndex] for item in entry.inputs], [tensors[item.tensorIndex] for item in entry.outputs]


def signature_named(model: Model, key: str) -> Any:
    return {entry.signatureKey.decode(): entry for entry in model.signatureDefs or []}[key]


def results_of(graph: Any) -> list[int]:
    return [index for operator in graph.operators for index in operator.outputs]


def cut_apart(content: bytes, values: dict[int, np.ndarray]) -> tuple[bytes, list[np.ndarray]]:
    """A model in which no operator reads another, and its inputs: what each operator read when `values` arose."""
    model = parse(content)
    graph = model.subgraphs[0]
    graph.outputs = results_of(graph)
    computed = {*graph.inputs, *graph.outputs}
    copies: dict[int, int] = {}
    for operator in graph.operators:
        for index in operator.inputs:
            if index in computed and index not in copies:
                copies[index] = len(graph.tensors)
                graph.tensors.append(copy.copy(graph.tensors[index]))
                graph.tensors[-1].name = b"cut_%d" % index
        operator.inputs = [copies.get(index, index) for index in operator.inputs]
    for index, value in values.items():
        for tensor in (graph.tensors[index], graph.tensors[copies.get(index, index)]):
            tensor.shape, tensor.shapeSignature = list(value.shape), None
    graph.inputs = list(copies.values())
    model.signatureDefs = None
    return pack(model), [values[index] for index in copies]
