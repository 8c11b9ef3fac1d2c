#include "core/ops/resize/links.h"

#include "core/base/error.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <numeric>

namespace circlet::resize {
namespace {

Integers identity(std::size_t rank) {
    Integers axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

/// Where each axis goes when those that `axes` names are removed, or with `keeps` only changed.
Integers without(std::size_t rank, const Integers& axes, bool keeps) {
    Integers to(rank);
    for (const std::int64_t axis : axes) {
        if (const std::optional<int> index = normalizedAxis(axis, rank)) {
            to[static_cast<std::size_t>(*index)] = -1;
        }
    }
    std::int64_t next = 0;
    for (std::int64_t& axis : to) {
        const bool isNamed = axis < 0;
        axis = isNamed ? -1 : next;
        next += isNamed && !keeps ? 0 : 1;
    }
    return to;
}

void linkAroundNewAxis(Links& links, TensorId input, std::int64_t newAxis) {
    Integers to = identity(links.shape(input).size() + 1);
    if (const std::optional<int> index = normalizedAxis(newAxis, to.size())) {
        to.erase(to.begin() + *index);
        links.linkToOutput(input, to);
    }
}

/// Axes 1 to rank - 2 are spatial. One of size 1 that stays so is the same dimension on both sides.
void linkWindow(Links& links, bool keepsOnes) {
    const TensorId input = links.input;
    linkBatch(links);
    for (std::size_t axis = 1; axis + 1 < links.shape(input).size(); ++axis) {
        links.hint({input, axis}, Hint::Spatial);
        links.hint({links.op.output(), axis}, Hint::Spatial);
        if (keepsOnes && links.shape(input).size() == links.shape(links.op.output()).size() &&
            links.shape(input)[axis] == links.shape(links.op.output())[axis]) {
            links.link({input, axis}, {links.op.output(), axis});
        }
    }
}

bool hasUnitStrides(const Options& options) {
    return std::ranges::all_of(std::array{"stride_d", "stride_h", "stride_w"}, [&](const char* name) {
        return !options.has(name) || options.integer(name) == 1;
    });
}

} // namespace

const Shape& Links::shape(TensorId id) const {
    static const Shape none;
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr ? tensor->shape : none;
}

TensorId Links::operand(std::string_view name) const {
    return op.input(static_cast<std::size_t>(definition.slotOf(name)));
}

Integers Links::integers(std::string_view name) const {
    return constantIntegers(model, operand(name)).value_or(Integers());
}

void Links::link(Axis from, Axis to, Link::Kind kind) {
    if (exists(from) && exists(to) && shape(from.tensor)[from.index] == shape(to.tensor)[to.index]) {
        links.push_back({from, to, kind});
    }
}

void Links::linkToOutput(TensorId from, std::span<const std::int64_t> to, std::size_t output) {
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        link({from, axis}, {op.output(output), static_cast<std::size_t>(to[axis])});
    }
}

void Links::broadcast(std::span<const TensorId> inputs, std::size_t ignored) {
    const Shape& output = shape(op.output());
    const auto computed = std::ranges::count_if(inputs, [&](TensorId id) { return !model.isConstant(id); });
    for (const TensorId id : inputs) {
        const Shape& sizes = shape(id);
        const bool isConstant = model.isConstant(id);
        for (std::size_t axis = 0; sizes.size() <= output.size() && axis + ignored < sizes.size(); ++axis) {
            const Axis from{id, axis};
            const Axis to{op.output(), axis + output.size() - sizes.size()};
            // Converters drop a RESHAPE that only puts dimensions of size 1 in front, batch or not.
            const bool mayHideBatch = axis == 0 && to.index > 0 && output[0] == 1 && !isConstant;
            if (sizes[axis] != 1) {
                link(from, to, mayHideBatch ? Link::Kind::Local : Link::Kind::Firm);
            } else if (mayHideBatch || isConstant) {
                continue;
            } else if (output[to.index] != 1) {
                hint(from, Hint::Pinned);
            } else {
                link(from, to, computed > 1 ? Link::Kind::Loose : Link::Kind::Firm);
            }
        }
    }
}

void Links::hint(Axis axis, Hint hint) {
    if (exists(axis)) {
        hints.emplace_back(axis, hint);
    }
}

std::vector<SliceAxis> Links::slicedAxes() const {
    const std::int64_t entries = elementCount(shape(operand("begin"))).value_or(0);
    const Integers bounds(static_cast<std::size_t>(std::min(entries, maxKnownValues)), unknownValue);
    try {
        return stridedSliceGeometry(shape(input), bounds, bounds, bounds, options()).axes;
    } catch (const Error&) {
        return {};
    }
}

void linkNothing(Links& /*links*/) {}

void linkSameShape(Links& links) {
    const Shape& shape = links.shape(links.input);
    if (shape == links.shape(links.op.output())) {
        links.linkToOutput(links.input, identity(shape.size()));
    }
}

void linkBroadcast(Links& links) {
    links.broadcast(links.op.inputs);
}

void linkConvolution(Links& links) {
    const TensorId input = links.input;
    linkWindow(links, hasUnitStrides(links.options()));
    if (!links.model.isInput(links.operand("filter"))) {
        links.hint({input, links.shape(input).size() - 1}, Hint::Pinned);
        links.hint({links.op.output(), links.shape(input).size() - 1}, Hint::Pinned);
    }
}

void linkPooling(Links& links) {
    linkWindow(links, hasUnitStrides(links.options()));
    links.link({links.input, 3}, {links.op.output(), 3});
}

void linkBatchAndChannels(Links& links) {
    linkWindow(links, false);
    links.link({links.input, 3}, {links.op.output(), 3});
}

void linkBatch(Links& links) {
    links.link({links.input, 0}, {links.op.output(), 0});
}

void linkFullyConnected(Links& links) {
    const TensorId input = links.input;
    const std::size_t rank = links.shape(input).size();
    const std::size_t outputRank = links.shape(links.op.output()).size();
    if (rank == outputRank && rank > 0) {
        links.linkToOutput(input, identity(rank - 1));
    }
    if (links.model.isConstant(links.operand("weights"))) {
        links.hint({input, rank - 1}, Hint::Pinned);
        links.hint({links.op.output(), outputRank - 1}, Hint::Pinned);
    } else {
        links.link({links.operand("weights"), 1}, {input, rank - 1});
        links.link({links.operand("weights"), 0}, {links.op.output(), outputRank - 1});
    }
    for (std::size_t axis = 1; rank > outputRank && axis + 1 < rank; ++axis) {
        links.hint({input, axis}, Hint::Dropped);
    }
}

void linkMatrixProduct(Links& links) {
    const std::array inputs{links.op.input(0), links.op.input(1)};
    const auto fromEnd = [&](TensorId id, bool last) {
        return Axis{id, links.shape(id).size() - (last ? 1 : 2)};
    };
    const bool flipsLeft = links.options().flag("adjoint_lhs");
    const bool flipsRight = links.options().flag("adjoint_rhs");
    links.broadcast(inputs, 2);
    links.link(fromEnd(inputs[0], flipsLeft), fromEnd(links.op.output(), false));
    links.link(fromEnd(inputs[1], !flipsRight), fromEnd(links.op.output(), true));
    links.link(fromEnd(inputs[1], flipsRight), fromEnd(inputs[0], !flipsLeft));
}

void linkRecurrent(Links& links) {
    const std::size_t rank = links.shape(links.input).size();
    const bool dropsTime =
        links.options().has("return_sequences") && !links.options().flag("return_sequences");
    if (rank > 0 && !dropsTime) {
        links.linkToOutput(links.input, identity(rank - 1));
    }
    links.hint({links.input, rank - 1}, Hint::Pinned);
}

void linkReduction(Links& links) {
    const bool keeps = links.options().has("keep_dims") && links.options().flag("keep_dims");
    if (const auto axes = constantIntegers(links.model, links.op.input(1))) {
        links.linkToOutput(links.input, without(links.shape(links.input).size(), *axes, keeps));
    }
}

void linkReshape(Links& links) {
    const Shape& input = links.shape(links.op.input(0));
    if (std::ranges::count(input, 1) > std::ranges::count(links.shape(links.op.output()), 1)) {
        for (std::size_t axis = 1; axis < input.size(); ++axis) {
            if (input[axis] == 1) {
                links.hint({links.op.input(0), axis}, Hint::Dropped);
            }
        }
    }
}

void linkSqueeze(Links& links) {
    const Shape& input = links.shape(links.input);
    Integers axes = links.options().integers("squeeze_dims");
    for (std::size_t axis = 0; links.options().integers("squeeze_dims").empty() && axis < input.size();
         ++axis) {
        if (input[axis] == 1) {
            axes.push_back(static_cast<std::int64_t>(axis));
        }
    }
    const Integers to = without(input.size(), axes, false);
    links.linkToOutput(links.input, to);
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        if (to[axis] < 0) {
            links.hint({links.input, axis}, Hint::Pinned);
        }
    }
}

void linkExpandDims(Links& links) {
    if (const Integers axis = links.integers("axis"); axis.size() == 1) {
        linkAroundNewAxis(links, links.input, axis[0]);
    }
}

void linkTranspose(Links& links) {
    const Integers permutation = links.integers("perm");
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
        if (const std::optional<int> source = normalizedAxis(permutation[axis], permutation.size())) {
            links.link({links.input, static_cast<std::size_t>(*source)}, {links.op.output(), axis});
        }
    }
}

void linkConcatenation(Links& links) {
    const Integers to =
        without(links.shape(links.op.output()).size(), {links.options().integer("axis")}, true);
    for (const TensorId input : links.op.inputs) {
        links.linkToOutput(input, to);
        links.hint({input, static_cast<std::size_t>(std::ranges::find(to, -1) - to.begin())}, Hint::Joined);
    }
}

void linkPack(Links& links) {
    for (const TensorId input : links.op.inputs) {
        linkAroundNewAxis(links, input, links.options().integer("axis"));
    }
}

void linkUnpack(Links& links) {
    const Integers to = without(links.shape(links.input).size(), {links.options().integer("axis")}, false);
    for (std::size_t output = 0; output < links.op.outputs.size(); ++output) {
        links.linkToOutput(links.input, to, output);
    }
    links.hint({links.input, static_cast<std::size_t>(std::ranges::find(to, -1) - to.begin())}, Hint::Pinned);
}

void linkSplit(Links& links) {
    const Integers axis = links.integers("axis");
    for (std::size_t output = 0; axis.size() == 1 && output < links.op.outputs.size(); ++output) {
        links.linkToOutput(links.input, without(links.shape(links.input).size(), axis, true), output);
    }
}

void linkPad(Links& links) {
    // An axis that is padded has another size, and so no link.
    links.linkToOutput(links.input, identity(links.shape(links.input).size()));
}

void linkRepeated(Links& links) {
    const Shape& input = links.shape(links.input);
    const Shape& output = links.shape(links.op.output());
    for (std::size_t axis = 0; axis < input.size() && input.size() <= output.size(); ++axis) {
        const Axis to{links.op.output(), axis + output.size() - input.size()};
        links.link({links.input, axis}, to, input[axis] == 1 ? Link::Kind::Loose : Link::Kind::Firm);
        if (input[axis] == 1 && output[to.index] != 1) {
            links.hint({links.input, axis}, Hint::Pinned);
        }
    }
}

void linkSlice(Links& links) {
    const std::size_t rank = links.shape(links.input).size();
    Integers to = identity(rank);
    if (links.definition.opcode == Opcode::STRIDED_SLICE) {
        to.clear();
        std::ranges::transform(links.slicedAxes(), std::back_inserter(to), &SliceAxis::output);
    }
    // A bound that equals the dimension may stay where it is, so the two sides may part.
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        links.link({links.input, axis}, {links.op.output(), static_cast<std::size_t>(to[axis])},
                   Link::Kind::Loose);
    }
}

void linkGather(Links& links) {
    const std::size_t rank = links.shape(links.op.input(0)).size();
    const std::size_t outputRank = links.shape(links.op.output()).size();
    const std::optional<int> found = normalizedAxis(links.options().integer("axis"), rank);
    if (!found) {
        return;
    }
    const auto axis = static_cast<std::size_t>(*found);
    for (std::size_t other = 0; other < rank; ++other) {
        if (other != axis) {
            links.link({links.op.input(0), other},
                       {links.op.output(), other < axis ? other : other + outputRank - rank});
        }
    }
    const auto batches = static_cast<std::size_t>(links.options().integer("batch_dims"));
    for (std::size_t other = 0; batches <= axis && other < links.shape(links.op.input(1)).size(); ++other) {
        links.link({links.op.input(1), other},
                   {links.op.output(), other < batches ? other : axis + other - batches});
    }
}

void linkLeadingAxes(Links& links) {
    const std::size_t rank =
        std::min(links.shape(links.op.input(0)).size() + 1, links.shape(links.op.output()).size());
    if (rank > 0) {
        links.linkToOutput(links.op.input(0), identity(rank - 1));
    }
}

} // namespace circlet::resize
