"""The corpus's .pt2 and .onnx files, with what PyTorch or ONNX Runtime computed for them."""

from pathlib import Path

import numpy as np

from ..case import Case, Export, Feed, Generator, numbered_arrays

CORPUS = Path(__file__).resolve().parents[4] / "shared/corpus"


def recorded(path: Path) -> Generator:
    def generate(_: np.random.Generator) -> Case:
        recording = path.with_suffix(".npz")
        return Case(b"", [], export=Export(path, Feed(numbered_arrays(recording, "input")),
                                           numbered_arrays(recording, "output")))
    return generate


generators = {path.name: recorded(path)
              for pattern in ("torch/*.pt2", "onnx/*.onnx") for path in sorted(CORPUS.glob(pattern))}
