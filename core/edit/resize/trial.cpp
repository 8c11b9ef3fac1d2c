#include "core/edit/resize/trial.h"

#include "core/base/text.h"
#include "core/run/inputs.h"

#include <set>

namespace circlet::resize {
namespace {

/// The sizes of a subgraph's inputs, in their order.
using Sizes = std::vector<Shape>;

std::set<int> subgraphsOf(const Model& model, std::span<const NewShape> shapes) {
    std::set<int> subgraphs;
    for (const NewShape& shape : shapes) {
        subgraphs.insert(model.subgraphOf(shape.input));
    }
    return subgraphs;
}

/// A dynamic dimension takes a multiple of the size that it had, which is known to suit the model.
Sizes sizesFor(const EditCall& call, int subgraph, std::int64_t multiple) {
    // Converters store 1 for a dynamic height or length, which no window fits.
    constexpr std::int64_t usualLength = 32;
    Sizes sizes;
    for (const TensorId id : EntryPoint::ofSubgraph(call.model(), subgraph).inputs) {
        const Tensor& old = call.before().tensor(id);
        Shape& shape = sizes.emplace_back(call.model().tensor(id).dims());
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const bool isKnown = axis < old.shape.size() && (old.dims()[axis] > 0 || old.shape[axis] > 1);
            const std::int64_t base = isKnown ? old.shape[axis] : axis == 0 ? 1 : usualLength;
            shape[axis] = shape[axis] == dynamicDim ? base * multiple : shape[axis];
        }
    }
    return sizes;
}

/// Why the run fails, or nothing.
std::optional<std::string> whyNoRun(const EditCall& call, const Model& model, int subgraph,
                                    const Sizes& sizes) {
    try {
        const EntryPoint entry = EntryPoint::ofSubgraph(model, subgraph);
        Editor sized(model);
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            sized.changeTensor(entry.inputs[i], [&](Tensor& tensor) { tensor.setDims(sizes[i]); });
        }
        const RunResult result = Interpreter(model, entry, {.progress = call.progress()})
                                     .run(randomInputs(sized.model(), entry, 1));
        for (std::size_t i = 0; i < result.outputs.size(); ++i) {
            const Shape declared = model.tensor(entry.outputs[i]).dims();
            if (!declared.empty() && !shapesAgree(declared, result.outputs[i].shape())) {
                return fmt::format("output {} is {}, but the model says {}", inQuotes(entry.outputNames[i]),
                                   formatShape(result.outputs[i].shape()), formatShape(declared));
            }
        }
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

std::string textOf(const Sizes& sizes) {
    constexpr std::size_t mostListed = 4;
    std::vector<std::string> texts;
    for (const Shape& shape : std::span(sizes).first(std::min(sizes.size(), mostListed))) {
        texts.push_back(formatShape(shape));
    }
    return joined(texts, ", ") + (sizes.size() > mostListed ? ", …" : "");
}

} // namespace

void tryDynamicSizes(const EditCall& call, std::span<const NewShape> shapes) {
    for (const int subgraph : subgraphsOf(call.model(), shapes)) {
        for (const std::int64_t multiple : {1, 2}) {
            const Sizes sizes = sizesFor(call, subgraph, multiple);
            if (const auto reason = whyNoRun(call, call.model(), subgraph, sizes)) {
                fail("a ? needs a run at two sizes, and the one at {} fails: {}", textOf(sizes), *reason);
            }
        }
    }
}

void tryNewSizes(const EditCall& call, std::span<const NewShape> shapes) {
    for (const int subgraph : subgraphsOf(call.model(), shapes)) {
        const auto reason = whyNoRun(call, call.model(), subgraph, sizesFor(call, subgraph, 1));
        if (reason && !whyNoRun(call, call.before(), subgraph, {})) {
            fail("the model no longer runs at the new size: {}", *reason);
        }
    }
}

} // namespace circlet::resize
