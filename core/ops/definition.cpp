#include "core/ops/definition.h"

#include "core/base/text.h"
#include "core/ops/rules/define.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace circlet {
namespace {

struct NamedTypes {
    TypeSet types;
    std::string_view name;
};

/// Wider sets first, so that a text uses the fewest names.
constexpr std::array namedTypeSets{
    NamedTypes{ops::numberTypes, "a numeric type"},   NamedTypes{ops::floatTypes, "a float type"},
    NamedTypes{ops::integerTypes, "an integer type"}, NamedTypes{ops::quantizedTypes, "a quantised type"},
    NamedTypes{ops::blockTypes, "a GGML type"},       NamedTypes{ops::complexTypes, "a complex type"},
};

std::string slotName(std::string_view name, bool variadic, std::size_t position) {
    return variadic ? fmt::format("{}[{}]", name, position) : std::string(name);
}

} // namespace

std::string nameOf(Family family) {
    constexpr std::array<const char*, familyCount> names{
        "Convolution",  "Matrix",        "Pooling",   "Activation", "Arithmetic",
        "Logic",        "Normalisation", "Reduction", "Shape",      "Indexing",
        "Quantisation", "Recurrent",     "Control",   "Collective", "Other"};
    return names.at(static_cast<std::size_t>(family));
}

std::vector<TensorType> TypeSet::members() const {
    std::vector<TensorType> types;
    const auto take = [&](TensorType type) {
        if (contains(type) && std::ranges::find(types, type) == types.end()) {
            types.push_back(type);
        }
    };
    std::ranges::for_each(std::array{TensorType::FLOAT32, TensorType::INT32, TensorType::INT64,
                                     TensorType::INT8, TensorType::UINT8, TensorType::INT16},
                          take);
    for (const schema::Member& member : schema::enumeration("TensorType").members) {
        take(static_cast<TensorType>(member.value));
    }
    return types;
}

std::string TypeSet::text() const {
    if (*this == any()) {
        return "any type";
    }
    std::vector<std::string> parts;
    TypeSet named;
    for (const NamedTypes& group : namedTypeSets) {
        if ((*this | group.types) == *this && (named | group.types) != named) {
            parts.emplace_back(group.name);
            named = named | group.types;
        }
    }
    for (const TensorType type : members()) {
        if (!named.contains(type)) {
            parts.push_back(nameOf(type));
        }
    }
    if (parts.size() < 2) {
        return parts.empty() ? "no type" : parts[0];
    }
    return joined(std::span(parts).first(parts.size() - 1), ", ") + " or " + parts.back();
}

const Operand* OperatorDefinition::input(std::size_t slot) const {
    if (slot < inputs.size()) {
        return &inputs[slot];
    }
    return !inputs.empty() && inputs.back().variadic ? &inputs.back() : nullptr;
}

std::string OperatorDefinition::inputName(std::size_t slot) const {
    const Operand* operand = input(slot);
    return operand != nullptr ? slotName(operand->name, operand->variadic, slot + 1 - inputs.size())
                              : fmt::format("input {}", slot);
}

std::string OperatorDefinition::outputName(std::size_t slot) const {
    if (variadicOutputs && slot + 1 >= outputs.size()) {
        return slotName(outputs.back(), true, slot + 1 - outputs.size());
    }
    return slot < outputs.size() ? std::string(outputs[slot]) : fmt::format("output {}", slot);
}

int OperatorDefinition::slotOf(std::string_view inputName) const {
    const auto found = std::ranges::find(inputs, inputName, &Operand::name);
    return found != inputs.end() ? static_cast<int>(found - inputs.begin()) : -1;
}

int OperatorDefinition::slotOf(Role role) const {
    const auto found = std::ranges::find(inputs, role, &Operand::role);
    return found != inputs.end() ? static_cast<int>(found - inputs.begin()) : -1;
}

std::size_t OperatorDefinition::minInputs() const {
    std::size_t count = inputs.size();
    while (count > 0 && inputs[count - 1].optional) {
        --count;
    }
    return count;
}

std::size_t OperatorDefinition::maxInputs() const {
    return !inputs.empty() && inputs.back().variadic ? SIZE_MAX : inputs.size();
}

const OptionRange* OperatorDefinition::rangeOf(std::string_view field) const {
    const auto found = std::ranges::find(optionRanges, field, &OptionRange::field);
    return found != optionRanges.end() ? &*found : nullptr;
}

const Options& effectiveOptions(const OperatorDefinition& definition, const Operator& op) {
    return op.options.table() == definition.optionsTable ? op.options : definition.schemaDefaults;
}

const Options& effectiveOptions(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    return definition != nullptr ? effectiveOptions(*definition, op) : op.options;
}

Activation fusedActivation(const Model& model, OpId id) {
    constexpr std::string_view field = "fused_activation_function";
    const Options& options = effectiveOptions(model, id);
    return options.has(field) ? options.choice<Activation>(field) : Activation::NONE;
}

bool hasTrait(const Model& model, OpId id, Trait trait) {
    const OperatorDefinition* definition = findDefinition(model, id);
    return definition != nullptr && definition->has(trait);
}

Cost costOf(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition == nullptr || definition->cost == nullptr || op.outputs.empty()) {
        return {};
    }
    std::vector<TensorFacts> inputs;
    inputs.reserve(op.inputs.size());
    for (const TensorId input : op.inputs) {
        inputs.push_back(storedFacts(model, input));
    }
    Inference stored{.outputs = {storedFacts(model, op.output())}};
    return definition->cost(ops::RuleCall(model, *definition, op, inputs, stored, false));
}

} // namespace circlet
