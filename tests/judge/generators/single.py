"""What the generators of single operators share. They leave the shapes of outputs to TFLite."""

from typing import Callable, Sequence

import numpy as np

from .. import tflite
from ..case import Case, Generator, Unfit
from ..graph import (BOOL, C64, F16, F32, F64, I8, I16, I32, I64, Q8, Q16, QU8, U8, U16, U32, U64, Graph, Kind, Span,
                     Tensor)
from ..isolated import Failed

Build = Callable[[Graph, str, Kind], object]
REALS = (F32, F32, Q8, QU8, Q16)
INTEGERS = (I8, I16, I32, I64, U8, U16, U32, U64)
NUMBERS = (*REALS, F16, F64, *INTEGERS)
EVERY_KIND = (*NUMBERS, BOOL, C64)
ATTEMPTS = 30

generators: dict[str, Generator] = {}


def operators(names: str, kinds: Sequence[Kind] = EVERY_KIND) -> Callable[[Build], Build]:
    """Registers a function that adds one of these operators to a graph, in one of these kinds."""
    def register(build: Build) -> Build:
        for name in names.split():
            generators[name] = generator(name, kinds, build)
        return build
    return register


def generator(name: str, kinds: Sequence[Kind], build: Build) -> Generator:
    def generate(random: np.random.Generator) -> Case:
        """Which types and forms an operator takes is for TFLite to say, so it draws until TFLite runs one."""
        for _ in range(ATTEMPTS):
            g = Graph(random)
            try:
                build(g, name, g.one_of(*kinds))
                g.outputs = list(g.operators[-1].outputs)
                for tensor in g.outputs:
                    tensor.shape = []  # Some kernels would trust any other.
                results = tflite.outputs(g.write(), g.feed())
            except (Failed, Unfit) as error:
                reason = error
                continue
            for tensor, value in zip(g.outputs, results):
                tensor.shape = list(value.shape)
            return Case(g.write(), [g.feed()])
        raise Unfit(f"TFLite ran none of {ATTEMPTS} attempts: {reason}")
    return generate


def any_shape(g: Graph, least_rank: int = 0, most_rank: int = 5) -> list[int]:
    shape = [g.between(1, 4) for _ in range(g.between(least_rank, most_rank))]
    if shape and g.chance(0.3):  # Long enough for vector instructions and their remainders.
        shape[-1] = g.between(5, 40)
    return shape


def perhaps_empty(g: Graph, shape: list[int]) -> list[int]:
    if shape and g.chance(0.08):
        shape[g.between(0, len(shape) - 1)] = 0
    return shape


def any_axis(g: Graph, rank: int) -> int:
    return g.between(-rank, rank - 1)


def usual_span(g: Graph, kind: Kind) -> Span:
    return g.one_of((-5, 5), (-100, 100), (-30000, 30000)) if kind.is_integer else g.one_of((-2, 2), (-8, 8))


def any_input(g: Graph, kind: Kind, least_rank: int = 0, most_rank: int = 5) -> Tensor:
    return g.input(kind, any_shape(g, least_rank, most_rank), usual_span(g, kind))


def sibling(g: Graph, x: Tensor, shape: Sequence[int]) -> Tensor:
    """An input or a constant with the quantisation of `x`."""
    return g.fed(g.filled(g.like(x, shape), usual_span(g, x.kind)), 0.5)


def indices(g: Graph, numbers: object) -> Tensor:
    """Mostly a constant of INT32."""
    return g.fed(g.integers(np.asarray(numbers).tolist(), g.one_of(I32, I32, I64)), 0.15)
