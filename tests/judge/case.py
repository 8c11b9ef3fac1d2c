"""What a generator makes and a check judges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np


class Unfit(Exception):
    """The dice gave something that cannot be built, or a check does not apply to this model."""


@dataclass(frozen=True)
class Feed:
    """One call of a model. The inputs are in the order of the signature, or else of the first subgraph."""

    inputs: list[np.ndarray]
    signature: str | None = None


@dataclass(frozen=True)
class Resized:
    """The source of a case, written or converted again for inputs of other sizes."""

    model: bytes
    feed: Feed
    ordinary: bool = False  # A plain convolutional network, which must resize without a word.


@dataclass(frozen=True)
class Export:
    """A file of another framework, and one call of it as that framework computed it."""

    path: Path
    feed: Feed
    outputs: list[np.ndarray]


@dataclass(frozen=True)
class Case:
    """A .tflite file and calls of it, or else only an `export`."""

    model: bytes
    feeds: list[Feed]
    resized: Resized | None = None
    export: Export | None = None


Generator = Callable[[np.random.Generator], Case]


def numbered_arrays(path: Path, stem: str) -> list[np.ndarray]:
    """STEM_0, STEM_1, ... of a .npz file."""
    with np.load(path) as arrays:
        return [arrays[f"{stem}_{i}"] for i in range(sum(key.startswith(f"{stem}_") for key in arrays))]
