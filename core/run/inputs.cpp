#include "core/run/inputs.h"

#include "core/base/text.h"
#include "core/ops/contents.h"

#include <algorithm>
#include <random>
#include <unordered_set>

namespace circlet {
namespace {

using ops::Domain;

/// The tensors that get the same numbers through this use: outputs, or the inputs of called subgraphs.
std::vector<TensorId> carriersOf(const Model& model, const Use& use, const OperatorDefinition& definition) {
    const Operator& op = model.op(use.op);
    std::vector<TensorId> carriers;
    for (const std::int64_t called : calledSubgraphs(op)) {
        if (model.hasSubgraph(called)) {
            // The arguments are the last inputs: IF has its condition in front.
            const std::vector<TensorId>& parameters = model.subgraph(static_cast<int>(called)).inputs;
            const std::size_t fromEnd = op.inputs.size() - static_cast<std::size_t>(use.slot);
            carriers.push_back(fromEnd <= parameters.size() ? parameters[parameters.size() - fromEnd]
                                                            : TensorId());
        }
    }
    const bool passesOn = definition.has(Trait::MovesData) || definition.has(Trait::Reshapes) ||
                          definition.opcode == Opcode::CAST || definition.family == Family::Quantization;
    return passesOn ? op.outputs : carriers;
}

Domain domainOf(const Model& model, TensorId input) {
    Domain domain;
    std::vector<TensorId> waiting{input};
    std::unordered_set<TensorId> seen{input};
    for (std::size_t next = 0; next < waiting.size(); ++next) {
        for (const Use& use : model.consumers(waiting[next])) {
            const OperatorDefinition* definition = findDefinition(model, use.op);
            const Operand* operand =
                definition != nullptr ? definition->input(static_cast<std::size_t>(use.slot)) : nullptr;
            if (operand != nullptr && operand->content != nullptr && operand->content->narrow != nullptr) {
                domain.shape = model.tensor(waiting[next]).shape;
                operand->content->narrow({model, *definition, model.op(use.op)}, domain);
            } else if (operand != nullptr && operand->role == Role::Structure) {
                domain.limitTo(0, 0);
            } else if (operand != nullptr && !operand->isIndex()) {
                std::ranges::copy_if(
                    carriersOf(model, use, *definition), std::back_inserter(waiting),
                    [&](TensorId id) { return model.contains(id) && seen.insert(id).second; });
            }
        }
    }
    return domain;
}

IntegerRange integerRangeFor(const Tensor& tensor, const Domain& domain) {
    const IntegerRange whole = rangeOf(tensor.type);
    // Wide integers are mostly counts, and loops over them should end soon.
    const bool usesWhole = whole.maximum <= 255 || (tensor.isQuantized() && whole.maximum <= 65535);
    IntegerRange range = usesWhole ? whole : IntegerRange{0, 9};
    if (domain.highest != INT64_MAX) {
        range = {domain.lowest, domain.highest};
    }
    if (domain.positive) {
        const bool shifted = tensor.isQuantized() && !tensor.quantization->zeroPoint.empty();
        range.minimum = std::max(
            range.minimum, std::min(shifted ? tensor.quantization->zeroPoint[0] : 0, whole.maximum - 1) + 1);
    }
    range.minimum = std::clamp(range.minimum, whole.minimum, whole.maximum);
    range.maximum = std::clamp(range.maximum, range.minimum, whole.maximum);
    return range;
}

// The standard fixes the engine's output but not that of its distributions, so these use the bits alone.

Array randomIntegers(const Tensor& tensor, const Domain& domain, std::size_t count, std::mt19937_64& engine) {
    if (domain.exact && domain.exact->size() == count) {
        return Array::of(tensor.shape, *domain.exact).converted(tensor.type);
    }
    const IntegerRange range = integerRangeFor(tensor, domain);
    const std::uint64_t choices = static_cast<std::uint64_t>(range.maximum - range.minimum) + 1;
    std::vector<std::int64_t> values(count);
    std::ranges::generate(values,
                          [&] { return range.minimum + static_cast<std::int64_t>(engine() % choices); });
    if (domain.sorted) {
        std::ranges::sort(values);
    }
    return Array::ofIntegers(tensor.type, tensor.shape, values);
}

Array randomFloats(const Tensor& tensor, const Domain& domain, std::size_t count, std::mt19937_64& engine) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] {
        const float unit = static_cast<float>(engine() >> 40) * 0x1p-24F;
        return domain.positive || domain.lowest > 0 ? 1 - unit : (domain.lowest == 0 ? unit : 2 * unit - 1);
    });
    return Array::of(tensor.shape, values).converted(tensor.type);
}

Array randomInput(const Model& model, TensorId id, std::mt19937_64& engine) {
    const Tensor& tensor = model.tensor(id);
    const auto size = elementCount(tensor.shape);
    if (!size || static_cast<std::uint64_t>(*size) > defaultMemoryLimit() / 16) {
        fail("input {} has shape {}, for which no values can be made", inQuotes(tensor.name),
             formatShape(tensor.shape));
    }
    const auto count = static_cast<std::size_t>(*size);
    if (tensor.type == TensorType::STRING) {
        std::vector<std::string> words(count);
        std::ranges::generate(words, [&] { return std::to_string(engine() % 100); });
        return Array::ofStrings(tensor.shape, words);
    }
    const bool whole = isInteger(tensor.type) || tensor.type == TensorType::BOOL;
    return (whole ? randomIntegers : randomFloats)(tensor, domainOf(model, id), count, engine);
}

} // namespace

std::vector<Array> randomInputs(const Model& model, const EntryPoint& entry, std::uint64_t seed) {
    std::mt19937_64 engine(seed);
    std::vector<Array> inputs;
    for (const TensorId id : entry.inputs) {
        inputs.push_back(randomInput(model, id, engine));
    }
    return inputs;
}

std::vector<Array> randomInputs(const Model& model, std::uint64_t seed) {
    return randomInputs(model, EntryPoint::ofSubgraph(model), seed);
}

std::optional<std::string> whyUnfit(const Tensor& input, const Array& given) {
    if (given.type() == input.type && (!input.hasShape || shapesAgree(input.dims(), given.shape()))) {
        return std::nullopt;
    }
    return fmt::format("must be {} {}, but is given {} {}", nameOf(input.type), formatShape(input.dims()),
                       nameOf(given.type()), formatShape(given.shape()));
}

void checkInputs(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs) {
    if (inputs.size() != entry.inputs.size()) {
        fail("the model takes {}, but is given {}", counted(std::ssize(entry.inputs), "input"),
             inputs.size());
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const Tensor& tensor = model.tensor(entry.inputs[index]);
        if (const auto reason = whyUnfit(tensor, inputs[index])) {
            fail("input {} {} {}", index, inQuotes(tensor.name), *reason);
        }
    }
}

} // namespace circlet
