"""Branches, loops and variables, written without the converter."""

import numpy as np

from ..case import Case, Feed
from ..graph import BOOL, F32, I32, Graph, Kind, Tensor
from .layers import activate, binary, dense

RESOURCE = Kind("resource")


def handle(g: Graph) -> Tensor:
    return g.add("VAR_HANDLE", [], Tensor(RESOURCE, []), container="", sharedName="total")


def read(g: Graph, shape: list[int]) -> Tensor:
    return g.add("READ_VARIABLE", [handle(g)], Tensor(F32, shape))


def step(g: Graph, x: Tensor, assigns: bool) -> Tensor:
    y = activate(g, dense(g, binary(g, "ADD", x, g.one_of(0, 0.5)), x.shape[-1]))
    if assigns:
        g.add("ASSIGN_VARIABLE", [handle(g), binary(g, "ADD", read(g, x.shape), y)])
    return y


def branch(g: Graph, x: Tensor, assigns: bool) -> Tensor:
    indices = []
    for _ in ("then", "else"):
        body, index = g.subgraph()
        body.outputs = [step(body, body.input(F32, x.shape), assigns)]
        indices.append(index)
    return g.add("IF", [g.input(BOOL, [1]), x], g.like(x), thenSubgraphIndex=indices[0], elseSubgraphIndex=indices[1])


def loop(g: Graph, x: Tensor, assigns: bool) -> Tensor:
    condition, condition_index = g.subgraph()
    counter, _ = condition.input(I32, []), condition.input(F32, x.shape)
    condition.outputs = [condition.add("LESS", [counter, g.integers(g.between(0, 4))], Tensor(BOOL, []))]
    body, body_index = g.subgraph()
    body.outputs = [binary(body, "ADD", body.input(I32, []), 1), step(body, body.input(F32, x.shape), assigns)]
    y = g.like(x)
    g.add("WHILE", [g.integers(0), x], Tensor(I32, []), y, condSubgraphIndex=condition_index,
          bodySubgraphIndex=body_index)
    return y


def flow(random: np.random.Generator, has_variable: bool) -> Case:
    g = Graph(random)
    x = g.input(F32, [g.between(1, 3), g.between(1, 5)])
    if has_variable:
        start, index = g.subgraph()
        start.add("ASSIGN_VARIABLE", [handle(start), start.constant(F32, x.shape)])
        g.add("CALL_ONCE", [], initSubgraphIndex=index)
    for _ in range(g.between(1, 3)):
        y = g.one_of(branch, loop, step)(g, x, has_variable and g.chance(0.8))
        x = x if has_variable and g.chance() else y  # Then only its effect counts.
    g.outputs = [binary(g, "ADD", x, read(g, x.shape)) if has_variable else x]
    feed = g.feed()
    return Case(g.write(), [feed, Feed([~value if value.dtype == bool else value for value in feed.inputs])])


generators = {"stateless": lambda random: flow(random, False), "variables": lambda random: flow(random, True)}
