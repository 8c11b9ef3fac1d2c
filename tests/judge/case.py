"""What a generator makes and a check judges."""

from dataclasses import dataclass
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
class Case:
    model: bytes
    feeds: list[Feed]
    resized: Resized | None = None


Generator = Callable[[np.random.Generator], Case]
