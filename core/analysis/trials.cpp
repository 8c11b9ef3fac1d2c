#include "core/analysis/trials.h"

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/run/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace circlet {
namespace {

struct Dimension {
    std::size_t input = 0;
    std::size_t axis = 0;
    std::int64_t stored = 1;
    bool isBatch = false;
    std::set<std::int64_t> seen;
};

std::vector<Dimension> dynamicDimensions(const Model& model, const EntryPoint& entry) {
    std::vector<Dimension> dimensions;
    for (std::size_t input = 0; input < entry.inputs.size(); ++input) {
        const Tensor& tensor = model.tensor(entry.inputs[input]);
        const Shape dims = tensor.dims();
        for (std::size_t axis = 0; axis < std::min(dims.size(), tensor.shape.size()); ++axis) {
            if (dims[axis] == dynamicDim) {
                dimensions.push_back({input, axis, std::max<std::int64_t>(tensor.shape[axis], 1),
                                      axis == 0 && dims.size() > 1});
            }
        }
    }
    return dimensions;
}

/// The file does not say which dimensions must be equal, or a multiple of something, or large enough for a
/// window. So these go from the sizes that show the most to those that are the likeliest to run.
std::vector<Shape> sizesToTry(const std::vector<Dimension>& dimensions) {
    constexpr std::size_t mostTriedAlone = 16;
    std::vector<Shape> candidates;
    const auto add = [&](auto sizeOf) {
        Shape sizes(dimensions.size());
        std::ranges::transform(dimensions, sizes.begin(), sizeOf);
        if (std::ranges::count(candidates, sizes) == 0) {
            candidates.push_back(std::move(sizes));
        }
    };
    add([](const Dimension& each) { return each.stored; });
    add([](const Dimension& each) { return each.stored + 2 + 2 * static_cast<std::int64_t>(each.axis); });
    add([](const Dimension& each) { return each.stored + 2; });
    for (const bool growsBatch : {true, false}) {
        for (std::int64_t turn = 1; turn <= 8; ++turn) {
            add([&](const Dimension& each) {
                return each.isBatch ? each.stored + (growsBatch ? 1 + turn % 2 : 0) : each.stored << turn;
            });
        }
    }
    for (const std::int64_t factor : {2, 4, 8, 16}) {
        add([&](const Dimension& each) { return each.stored * factor; });
    }
    for (const Dimension& chosen : std::span(dimensions).first(std::min(dimensions.size(), mostTriedAlone))) {
        add([&](const Dimension& each) { return each.stored + (each.axis == chosen.axis ? 2 : 0); });
        add([&](const Dimension& each) { return each.stored + (&each == &chosen ? 2 : 0); });
    }
    return candidates;
}

/// Nothing if they would be far larger than the stored ones.
std::optional<std::vector<Array>> inputsOfSizes(const Model& model, const EntryPoint& entry,
                                                std::uint64_t seed, const std::vector<Dimension>& dimensions,
                                                const Shape& sizes) {
    constexpr std::int64_t alwaysSmallEnough = 1 << 22;
    Editor editor(model);
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        const TensorId id = entry.inputs[dimensions[index].input];
        editor.changeTensor(id, [&](Tensor& tensor) { tensor.shape[dimensions[index].axis] = sizes[index]; });
        const std::int64_t count = elementCount(editor.model().tensor(id).shape).value_or(INT64_MAX);
        if (count > alwaysSmallEnough && count / 16 > elementCount(model.tensor(id).shape).value_or(0)) {
            return std::nullopt;
        }
    }
    return randomInputs(editor.model(), entry, seed);
}

} // namespace

std::vector<int> entrySubgraphs(const Model& model) {
    std::set<std::int64_t> inner;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            std::ranges::copy(calledSubgraphs(model.op(id)), std::inserter(inner, inner.end()));
        }
    }
    for (const Signature& signature : model.info().signatures) {
        inner.erase(signature.subgraph);
    }
    std::vector<int> entries;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        if (subgraph == 0 || !inner.contains(subgraph)) {
            entries.push_back(subgraph);
        }
    }
    return entries;
}

EntryPoint chosenEntry(const Model& model, std::string_view signature, int subgraph) {
    return signature.empty() ? EntryPoint::ofSubgraph(model, subgraph)
                             : EntryPoint::ofSignature(model, signature);
}

bool keepsState(const Model& model) {
    const auto isState = [&](TensorId id) {
        return model.tensor(id).isVariable || model.tensor(id).type == TensorType::RESOURCE;
    };
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        if (std::ranges::any_of(model.tensors(subgraph), isState)) {
            return true;
        }
    }
    return false;
}

std::string tryTwoSizes(const Model& model, const EntryPoint& entry, std::uint64_t seed,
                        const std::function<void(const std::vector<Array>&)>& attempt) {
    std::vector<Dimension> dimensions = dynamicDimensions(model, entry);
    std::exception_ptr firstRefusal;
    bool ran = false;
    for (const Shape& sizes : sizesToTry(dimensions)) {
        bool isNew = !ran;
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            isNew = isNew ||
                    (dimensions[index].seen.size() < 2 && !dimensions[index].seen.contains(sizes[index]));
        }
        try {
            const auto inputs = isNew ? inputsOfSizes(model, entry, seed, dimensions, sizes) : std::nullopt;
            if (!inputs) {
                continue;
            }
            attempt(*inputs);
            ran = true;
            for (std::size_t index = 0; index < sizes.size(); ++index) {
                dimensions[index].seen.insert(sizes[index]);
            }
        } catch (const FileError&) {
            throw;
        } catch (const Error&) {
            firstRefusal = firstRefusal ? firstRefusal : std::current_exception();
        }
    }
    if (!ran && firstRefusal) {
        std::rethrow_exception(firstRefusal);
    }
    std::vector<std::string> once;
    for (const Dimension& each : dimensions) {
        if (each.seen.size() < 2) {
            once.push_back(fmt::format("dimension {} of {}", each.axis,
                                       inQuotes(model.tensor(entry.inputs[each.input]).name)));
        }
    }
    return once.empty()
               ? std::string()
               : fmt::format("Compared at one size only, since the model ran at no other that was tried: {}.",
                             joined(once, ", "));
}

std::string describeSizes(const std::vector<Array>& inputs) {
    std::vector<std::string> shapes(inputs.size());
    std::ranges::transform(inputs, shapes.begin(),
                           [](const Array& input) { return formatShape(input.shape()); });
    return fmt::format("with {} of {}", inputs.size() == 1 ? "an input" : "inputs",
                       elided(joined(shapes, " and "), 120));
}

} // namespace circlet
