"""Single operators that move, pick or repeat elements."""

import math

from ..graph import F32, I8, I16, I32, I64, QU8, U8, Graph, Kind, Tensor
from .arithmetic import PLAIN, type_code
from .single import any_axis, any_input, any_shape, indices, operators, sibling, usual_span


@operators("RESHAPE")
def reshape(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    order = g.random.permutation(x.shape).tolist()
    cut = g.between(0, len(order))
    target = [g.one_of(-1, math.prod(order[:cut])), *order[cut:]]
    if g.chance(0.2):
        g.add(name, [x], g.like(x), newShape=target)
    else:
        g.add(name, [x, g.fed(g.integers(target), 0.15)], g.like(x))


@operators("SQUEEZE")
def squeeze(g: Graph, name: str, kind: Kind) -> None:
    x = g.input(kind, [g.one_of(1, dim) for dim in any_shape(g, 1)])
    axes = [axis - g.one_of(0, len(x.shape)) for axis, dim in enumerate(x.shape) if dim == 1 and g.chance()]
    g.add(name, [x], g.like(x), squeezeDims=axes)


@operators("EXPAND_DIMS")
def expand(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind)
    g.add(name, [x, indices(g, any_axis(g, len(x.shape) + 1))], g.like(x))


@operators("SHAPE RANK")
def measure(g: Graph, name: str, kind: Kind) -> None:
    result = g.one_of(I32, I64) if name == "SHAPE" else I32
    options = {"outType": type_code(result)} if name == "SHAPE" else {}
    g.add(name, [any_input(g, kind)], g.tensor(result), **options)


@operators("BROADCAST_ARGS", (I32, I64))
def broadcast_arguments(g: Graph, name: str, kind: Kind) -> None:
    shape = any_shape(g, 2)
    g.add(name, [g.fed(g.literal([g.one_of(1, dim) for dim in shape[cut:]], kind)) for cut in (0, 1)], g.tensor(kind))


@operators("CONCATENATION")
def concatenation(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    axis, parts = any_axis(g, len(x.shape)), [x]
    for _ in range(g.between(0, 3)):
        shape = list(x.shape)
        shape[axis] = g.one_of(0, 1, 1, 2, 2, 3)
        # Only for UINT8 may the scales differ.
        parts.append(g.input(kind, shape) if kind == QU8 and g.chance() else sibling(g, x, shape))
    g.add(name, parts, g.like(x), axis=axis)


@operators("PACK")
def pack(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 0, 4)
    parts = [x, *(sibling(g, x, x.shape) for _ in range(g.between(0, 3)))]
    g.add(name, parts, g.like(x), valuesCount=len(parts), axis=any_axis(g, len(x.shape) + 1))


@operators("SPLIT SPLIT_V UNPACK")
def split(g: Graph, name: str, kind: Kind) -> None:
    shape, count = any_shape(g, 1, 4), g.between(1, 3)
    axis = any_axis(g, len(shape))
    sizes = [g.between(1, 3) for _ in range(count)]
    shape[axis] = {"SPLIT": count * sizes[0], "SPLIT_V": sum(sizes), "UNPACK": count}[name]
    x = g.input(kind, shape, usual_span(g, kind))
    parts = [g.like(x) for _ in sizes]
    if name == "UNPACK":
        g.add(name, [x], *parts, num=count, axis=axis)
    elif name == "SPLIT":
        g.add(name, [g.integers(axis), x], *parts, numSplits=count)
    else:
        sizes[0] = g.one_of(sizes[0], -1)
        g.add(name, [x, indices(g, g.one_of(sizes, sizes[::-1])), g.integers(axis)], *parts, numSplits=count)


@operators("TRANSPOSE")
def transpose(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 6)
    order = g.random.permutation(len(x.shape)) - g.one_of(0, 0, 0, len(x.shape))
    g.add(name, [x, g.fed(g.literal(order, I32), 0.15)], g.like(x))


@operators("PAD PADV2 MIRROR_PAD")
def pad(g: Graph, name: str, kind: Kind) -> None:
    x, symmetric = any_input(g, kind, 1), g.between(0, 1)
    widths = [[g.between(0, min(dim - 1 + symmetric, 3) if name == "MIRROR_PAD" else 2) for _ in "ab"]
              for dim in x.shape]
    value = [sibling(g, x, g.one_of([], [1]))] if name == "PADV2" else []
    g.add(name, [x, indices(g, widths), *value], g.like(x), **({"mode": symmetric} if name == "MIRROR_PAD" else {}))


@operators("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND")
def blocks_and_batches(g: Graph, name: str, kind: Kind) -> None:
    block = [g.between(1, 3) for _ in range(g.between(1, 2))]
    margins = [[g.between(0, 2), g.between(0, size - 1)] for size in block]
    if name == "SPACE_TO_BATCH_ND":
        shape = [g.between(1, 2), *(size * g.between(3, 5) - sum(ends) for size, ends in zip(block, margins))]
    else:
        shape = [g.between(1, 2) * math.prod(block), *(g.between(3, 5) for _ in block)]
    x = g.input(kind, [*shape, g.between(1, 4)], usual_span(g, kind))
    g.add(name, [x, g.integers(block), g.integers(margins)], g.like(x))


@operators("SPACE_TO_DEPTH DEPTH_TO_SPACE")
def blocks_and_depth(g: Graph, name: str, kind: Kind) -> None:
    block = g.between(1, 3)
    factors = [1, block, block, 1] if name == "SPACE_TO_DEPTH" else [1, 1, 1, block * block]
    x = g.input(kind, [factor * g.between(1, 3) for factor in factors], usual_span(g, kind))
    g.add(name, [x], g.like(x), blockSize=block)


@operators("TILE")
def tile(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    g.add(name, [x, indices(g, [g.between(1, 3) for _ in x.shape])], g.like(x))


@operators("BROADCAST_TO")
def broadcast(g: Graph, name: str, kind: Kind) -> None:
    target = any_shape(g, 1)
    x = g.input(kind, [g.one_of(1, dim) for dim in target[g.between(0, len(target)):]], usual_span(g, kind))
    g.add(name, [x, indices(g, target)], g.like(x))


@operators("FILL")
def fill(g: Graph, name: str, kind: Kind) -> None:
    value = any_input(g, kind, 0, 0)
    g.add(name, [indices(g, any_shape(g, 1)), value], g.like(value))


@operators("REVERSE_V2")
def reverse(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1)
    first = g.between(0, len(x.shape) - 1)
    axes = g.one_of([any_axis(g, len(x.shape))], list(range(first, g.between(first + 1, len(x.shape)))))
    g.add(name, [x, g.integers(axes)], g.like(x))


@operators("REVERSE_SEQUENCE")
def reverse_sequence(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 2, 4)
    sequence, batch = g.random.permutation(len(x.shape))[:2].tolist()
    lengths = g.input(g.one_of(I32, I64), [x.shape[batch]], (0, x.shape[sequence]))
    g.add(name, [x, lengths], g.like(x), seqDim=sequence, batchDim=batch)


@operators("SLICE")
def slicing(g: Graph, name: str, kind: Kind) -> None:
    x, index = any_input(g, kind, 1), g.one_of(I32, I64)
    begin = [g.between(0, dim - 1) for dim in x.shape]
    size = [g.one_of(-1, g.between(1, dim - start)) for dim, start in zip(x.shape, begin)]
    g.add(name, [x, g.fed(g.integers(begin, index), 0.15), g.integers(size, index)], g.like(x))


@operators("STRIDED_SLICE")
def strided_slice(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    masks = dict.fromkeys(["beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkAxisMask"], 0)
    entries: list[tuple[int, int, int]] = []

    def append(begin: int, end: int, stride: int, *marks: str) -> None:
        for mark in marks:
            masks[mark] |= 1 << len(entries)
        entries.append((begin, end, stride))

    axis = 0
    while axis < len(x.shape) and not (entries and not masks["ellipsisMask"] and g.chance(0.1)):
        dim = x.shape[axis]
        if not masks["newAxisMask"] and g.chance(0.1):
            append(0, 0, 1, "newAxisMask")
        if not masks["ellipsisMask"] and g.chance(0.1):
            append(0, 0, 1, "ellipsisMask")
            # TFLite gives an ellipsis one axis even where it stands for none.
            axis += g.between(1, len(x.shape) - axis)
            continue
        if g.chance(0.2):
            position = any_axis(g, dim)
            append(position, position + 1, 1, "shrinkAxisMask")
        else:
            stride, first = g.one_of(1, 1, 2, 3, -1, -2), g.between(0, dim - 1)
            end = g.between(first + 1, dim + 2) if stride > 0 else g.between(-2, first - 1) - dim
            append(first - g.one_of(0, dim), end, stride, *(mark for mark in ("beginMask", "endMask") if g.chance(0.3)))
        axis += 1
    g.add(name, [x, *(g.integers(list(column)) for column in zip(*entries))], g.like(x), **masks)


@operators("DYNAMIC_UPDATE_SLICE")
def update_slice(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    update = sibling(g, x, [g.between(1, dim) for dim in x.shape])
    g.add(name, [x, update, g.input(g.one_of(I32, I64), [len(x.shape)], (-1, 4))], g.like(x))


@operators("GATHER")
def gather(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    axis = g.between(0, len(x.shape) - 1)
    batches = g.one_of(0, g.between(0, axis))
    positions = g.constant(g.one_of(I32, I64), x.shape[:batches] + any_shape(g, 0, 2), (0, x.shape[axis] - 1))
    g.add(name, [x, g.fed(positions, 0.5)], g.like(x), axis=axis - g.one_of(0, len(x.shape)), batchDims=batches)


def coordinates(g: Graph, shape: list[int], count: int) -> list[list[int]]:
    return [[g.between(0, dim - 1) for dim in shape] for _ in range(count)]


@operators("GATHER_ND")
def gather_nd(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 1, 4)
    places = coordinates(g, x.shape[:g.between(1, len(x.shape))], g.between(1, 4))
    g.add(name, [x, indices(g, g.one_of(places, [places], places[0]))], g.like(x))


@operators("SCATTER_ND", PLAIN)
def scatter_nd(g: Graph, name: str, kind: Kind) -> None:
    shape, count = any_shape(g, 1, 4), g.between(1, 5)
    depth = g.between(1, len(shape))
    updates = g.input(kind, [count, *shape[depth:]], (-9, 9))
    places = g.fed(g.integers(coordinates(g, shape[:depth], count)), 0.5)
    g.add(name, [places, updates, g.integers(shape)], g.like(updates))


@operators("SPARSE_TO_DENSE", PLAIN)
def sparse_to_dense(g: Graph, name: str, kind: Kind) -> None:
    shape, index = any_shape(g, 1, 4), g.one_of(I32, I64)
    places = [list(place) for place in sorted({tuple(place) for place in coordinates(g, shape, 4)})]
    values = g.input(kind, g.one_of([], [len(places)]), (-9, 9))
    g.add(name, [g.integers(places, index), g.integers(shape, index), values, sibling(g, values, [])], g.like(values),
          validateIndices=g.chance())


@operators("EMBEDDING_LOOKUP")
def embedding(g: Graph, name: str, kind: Kind) -> None:
    table = g.constant(kind, any_shape(g, 2, 3))
    if kind.quantised:
        table.zero = 0
    g.add(name, [g.input(I32, [g.between(1, 5)], (0, table.shape[0] - 1)), table],
          g.one_of(g.like(table), Tensor(F32, [])) if kind.dtype == "int8" and kind.quantised else g.like(table))


@operators("ONE_HOT", PLAIN)
def one_hot(g: Graph, name: str, kind: Kind) -> None:
    depth = g.between(1, 5)
    x = g.input(g.one_of(I32, I64), any_shape(g, 0, 3), (-1, depth))
    g.add(name, [x, g.integers(depth), *(g.constant(kind, [], (-9, 9)) for _ in "ab")], g.tensor(kind),
          axis=g.between(-1, len(x.shape)))


@operators("MATRIX_DIAG MATRIX_SET_DIAG", (F32, I8, I16, I32, I64, U8))  # TFLite takes any other for FLOAT32.
def diagonal(g: Graph, name: str, kind: Kind) -> None:
    x = any_input(g, kind, 2, 3)
    rest = [sibling(g, x, [*x.shape[:-2], min(x.shape[-2:])])] if name == "MATRIX_SET_DIAG" else []
    g.add(name, [x, *rest], g.like(x))
