#!/usr/bin/env python3
"""Exports the expressions of each NAME.txt given, and records what PyTorch computes for them.

Needs PyTorch and NumPy; the tests do not. It writes NAME.pt2 (as exported), NAME_core.pt2 (decomposed)
and NAME.npz. Each line of NAME.txt is one output. In a file whose name starts with "dynamic", the sizes
B and L are symbolic, and the values are recorded at other sizes than those of the export.
"""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy
import torch
import torch.nn.functional as F  # noqa: F401 (The expressions of the cases use it.)
from torch import nn


def operands(batch=2, length=5):
    """The tensors that expressions may name. Those that a file names become its inputs."""
    torch.manual_seed(0)
    return {
        "x": torch.randn(2, 3, 4),
        "y": torch.randn(2, 3, 4),
        "v": torch.randn(4),
        "m": torch.randn(4, 4),
        "pos": torch.rand(2, 3, 4) + 0.25,
        "unit": torch.rand(2, 3, 4) * 1.9 - 0.95,
        "n": torch.randint(-9, 10, (2, 3, 4)),
        "k": torch.randint(1, 5, (2, 3, 4), dtype=torch.int32),
        "mask": torch.rand(2, 3, 4) > 0.5,
        "rows": torch.tensor([2, 0]),
        "picks": torch.randint(0, 3, (2, 3, 4)),
        "img": torch.randn(2, 4, 6, 7),
        "vol": torch.randn(1, 2, 4, 5, 6),
        "seq": torch.randn(batch, length, 8),
        "ids": torch.randint(0, 10, (batch, length)),
        "pic": torch.randn(batch, 4, 6, 6),
    }


def weight(*sizes):
    count = numpy.prod(sizes)
    return torch.tensor(numpy.sin(numpy.arange(count) * 1.7 + count).reshape(sizes).tolist())


def changed(tensor, change):
    """A copy of the tensor, after `change` has written to it."""
    copy = tensor.clone()
    change(copy)
    return copy


def assigned(tensor, index, value):
    return changed(tensor, lambda copy: copy.__setitem__(index, value))


class Cases(nn.Module):
    def __init__(self, lines, names):
        super().__init__()
        self.lines, self.names = lines, names
        self.lstm = nn.LSTM(4, 3, num_layers=2, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(4, 3, bias=False)
        self.rnn = nn.RNN(4, 3, nonlinearity="relu")

    def forward(self, *inputs):
        scope = {**globals(), "self": self, "w": weight, **dict(zip(self.names, inputs))}
        return tuple(eval(line, scope) for line in self.lines)


def without_metadata(value):
    if isinstance(value, dict):
        return {key: {} if key == "metadata" else without_metadata(item) for key, item in value.items()}
    return [without_metadata(item) for item in value] if isinstance(value, list) else value


def save_compactly(program, path):
    saved = io.BytesIO()
    torch.export.save(program, saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith("model.json"):
                content = json.dumps(without_metadata(json.loads(content)))
            if "sample_inputs" not in name and "/.data/" not in name:
                target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def record(path):
    lines = path.read_text().splitlines()
    names = [name for name in operands() if re.search(rf"\b{name}\b(?!=[^=])", "\n".join(lines))]
    inputs = tuple(operands()[name] for name in names)
    module = Cases(lines, names).eval()
    dynamic = path.name.startswith("dynamic")
    auto = torch.export.Dim.AUTO
    symbolic = {"seq": {0: auto, 1: auto}, "ids": {0: auto, 1: auto}, "pic": {0: auto}}
    shapes = (tuple(symbolic.get(name) for name in names),) if dynamic else None
    program = torch.export.export(module, inputs, dynamic_shapes=shapes)
    save_compactly(program, path.with_suffix(".pt2"))
    save_compactly(program.run_decompositions(), path.with_name(path.stem + "_core.pt2"))
    if dynamic:
        inputs = tuple(operands(batch=3, length=7)[name] for name in names)
    arrays = {f"input_{index}": tensor.numpy() for index, tensor in enumerate(inputs)}
    arrays.update({f"output_{index}": tensor.numpy() for index, tensor in enumerate(module(*inputs))})
    numpy.savez_compressed(path.with_suffix(".npz"), **arrays)


if __name__ == "__main__":
    with torch.no_grad():
        for argument in sys.argv[1:]:
            record(Path(argument))
