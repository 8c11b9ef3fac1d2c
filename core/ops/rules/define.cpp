#include "core/ops/rules/define.h"

#include "core/ops/rules/common.h"

namespace circlet::ops {

Define Define::inputs(std::initializer_list<Input> inputs) const {
    for (const Input& each : inputs) {
        input(each);
    }
    return *this;
}

Define Define::input(const Input& input) const {
    definition_.inputs.push_back(input.operand);
    return *this;
}

Define Define::holds(std::string_view inputName, const Content& content) const {
    definition_.inputs.at(static_cast<std::size_t>(definition_.slotOf(inputName))).content = &content;
    return *this;
}

Define Define::outputs(std::initializer_list<std::string_view> names) const {
    definition_.outputs = names;
    return *this;
}

Define Define::variadicOutputs() const {
    definition_.variadicOutputs = true;
    return outputs({"outputs"});
}

Define Define::options(std::string_view tableName) const {
    definition_.optionsTable = &schema::table(tableName);
    definition_.schemaDefaults = Options(*definition_.optionsTable);
    definition_.initialOptions = definition_.schemaDefaults;
    return *this;
}

Define Define::range(std::string_view field, double minimum, double maximum) const {
    definition_.optionRanges.push_back({field, minimum, maximum});
    return *this;
}

Define Define::positive(std::initializer_list<std::string_view> fields) const {
    for (const std::string_view field : fields) {
        range(field, 1).initially(field, 1);
    }
    return *this;
}

Define Define::initially(std::string_view field, double value) const {
    Options& options = definition_.initialOptions;
    const bool isReal = options.value(field).get<float>() != nullptr;
    options.set(field, isReal ? FieldValue(value) : FieldValue(static_cast<std::int64_t>(value)));
    return *this;
}

Define Define::initially(std::string_view field, TensorType type) const {
    definition_.initialOptions.set(field, type);
    return *this;
}

Define Define::avoidDynamic(void (*function)(const Shape&, Options&)) const {
    definition_.avoidDynamic = function;
    return *this;
}

Define Define::traits(std::initializer_list<Trait> traits) const {
    for (const Trait trait : traits) {
        definition_.traits |= 1U << static_cast<int>(trait);
        if (trait == Trait::ElementWise) {
            cost(costPerOutput).resizes(resize::linkBroadcast, resize::adaptElementWise);
        } else if (trait == Trait::MovesData) {
            sharesScale();
        } else if (trait == Trait::SideEffects) {
            scale(QuantizationRule::Output::Hidden);
        } else if (trait == Trait::CallsSubgraphs) {
            scale(QuantizationRule::Output::Hidden).resizes(resize::linkNothing);
        }
    }
    return *this;
}

Define Define::rule(std::function<void(RuleCall&)> function) const {
    definition_.rule = std::move(function);
    return *this;
}

Define Define::cost(Cost (*function)(const RuleCall&)) const {
    definition_.cost = function;
    return *this;
}

Define Define::scale(QuantizationRule::Output output) const {
    definition_.quantization.output = output;
    return *this;
}

Define Define::fixedRange(double lowest, double highest) const {
    definition_.quantization.lowest = lowest;
    definition_.quantization.highest = highest;
    return scale(QuantizationRule::Output::Fixed);
}

Define Define::staysFloat(TypeSet types) const {
    definition_.quantization.staysFloat = types;
    return *this;
}

Define Define::weightAxis(int axis) const {
    definition_.quantization.weightAxis = axis;
    return *this;
}

Define Define::resizes(void (*link)(resize::Links&), void (*adapt)(resize::Site&)) const {
    definition_.resizing = {link, adapt};
    return *this;
}

} // namespace circlet::ops
