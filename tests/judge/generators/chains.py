"""Chains of layers on an image, written without the converter."""

from typing import Sequence

import numpy as np

from ..case import Case, Generator, Resized, Unfit
from ..graph import F32, Q8, Graph, Kind, Tensor
from . import layers
from .layers import ORDINARY, SIZE_BOUND, Layer
from .patterns import PATTERNS


def image(g: Graph, kind: Kind) -> Tensor:
    """Its batch grows at the second size, or its height and width do, or all three."""
    grows_batch, grows_image = g.one_of((True, False), (False, True), (False, True), (True, True))
    batch = g.one_of(1, 1, 2)
    sizes = [g.one_of(4, 6, 8, 8, 9, 12) for _ in "hw"]
    more = g.one_of(2, 4, 4, 8, 3)
    shape = [batch + np.array([0, g.between(1, 3), 10]) * grows_batch,
             *(size + np.array([0, more, more + 96]) * grows_image for size in g.one_of(sizes, sizes[:1] * 2))]
    return g.input(kind, [*shape, g.one_of(1, 3, 4, 4, 8)])


def extend(g: Graph, x: Tensor, choices: Sequence[Layer]) -> Tensor:
    """Adds the first layer that fits, of a few that are drawn."""
    count = len(g.operators)
    for _ in range(20):
        try:
            return g.one_of(*choices)(g, x)
        except Unfit:
            del g.operators[count:]
    return layers.activate(g, x)


def chain(g: Graph, kind: Kind, choices: Sequence[Layer], length: int) -> None:
    x = image(g, kind)
    for step in range(length):
        x = extend(g, x, choices)
        if step < length - 1 and g.chance(0.1):
            g.outputs.append(x)
    g.outputs.append(layers.classifier(g, x) if g.chance(0.3) and not np.ndim(x.shape[3]) else x)


def chains_of(choices: Sequence[Layer], kind: Kind = F32, dynamic: bool = False, resizes: bool = False) -> Generator:
    def generate(random: np.random.Generator) -> Case:
        g = Graph(random, dynamic)
        chain(g, kind, choices, g.between(2, 6 if choices is ORDINARY else 4))
        if dynamic:
            return Case(g.write(), [g.feed(0), g.feed(1)])
        return Case(g.write(), [g.feed()], Resized(g.write(1), g.feed(1), choices is ORDINARY) if resizes else None)
    return generate


for_passes = {
    "float": chains_of(PATTERNS),
    "mixed": chains_of(PATTERNS + ORDINARY + SIZE_BOUND),
    "dynamic": chains_of(PATTERNS + SIZE_BOUND[:2], dynamic=True),
    "int8": chains_of(PATTERNS, Q8),
}

networks = {
    "ordinary": chains_of(ORDINARY, resizes=True),
    "ordinary-int8": chains_of(ORDINARY, Q8, resizes=True),
    "hard": chains_of(ORDINARY + SIZE_BOUND * 2, resizes=True),
    "hard-int8": chains_of(ORDINARY + SIZE_BOUND * 2, Q8, resizes=True),
    "dynamic": chains_of(ORDINARY + SIZE_BOUND, dynamic=True),
}
