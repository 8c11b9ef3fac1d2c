#include "core/ops/rules/define.h"

#include "core/ops/rules/common.h"

#include <algorithm>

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

Define Define::outputs(std::initializer_list<std::string_view> names) const {
    definition_.outputs = names;
    return *this;
}

Define Define::variadicOutputs() const {
    definition_.variadicOutputs = true;
    return outputs({"outputs"});
}

Define Define::options(const char* tableName) const {
    if (tableName != nullptr) {
        definition_.optionsTable = &schema::table(tableName);
        definition_.schemaDefaults = Options(*definition_.optionsTable);
        definition_.initialOptions = definition_.schemaDefaults;
    }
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

Define Define::traits(std::initializer_list<Trait> traits) const {
    for (const Trait trait : traits) {
        definition_.traits |= 1U << static_cast<int>(trait);
    }
    return *this;
}

Define Define::rule(void (*function)(RuleCall&)) const {
    definition_.rule = function;
    return *this;
}

Define Define::cost(Cost (*function)(const RuleCall&)) const {
    definition_.cost = function;
    return *this;
}

Define Registry::add(Opcode opcode, const char* help) {
    definitions_.push_back(
        {.opcode = opcode, .name = nameOf(opcode), .family = family_, .help = help, .outputs = {"output"}});
    return Define(definitions_.back());
}

Define Registry::addCustom(std::string_view customCode, const char* help) {
    const Define define = add(Opcode::CUSTOM, help);
    definitions_.back().name = customCode;
    return define;
}

std::vector<OperatorDefinition> Registry::finish() {
    for (OperatorDefinition& definition : definitions_) {
        if (definition.cost == nullptr && definition.has(Trait::ElementWise)) {
            definition.cost = costPerOutput;
        }
    }
    std::ranges::stable_sort(definitions_, {}, &OperatorDefinition::family);
    return std::move(definitions_);
}

} // namespace circlet::ops
