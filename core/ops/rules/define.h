// The words in which the family files write their definitions.
#pragma once

#include "core/ops/contents.h"
#include "core/ops/resize/rules.h"
#include "core/ops/rules/call.h"

#include <array>

namespace circlet::ops {

inline constexpr TypeSet anyType = TypeSet::any();
inline constexpr TypeSet boolType{TensorType::BOOL};
inline constexpr TypeSet float32Type{TensorType::FLOAT32};
inline constexpr TypeSet int32Type{TensorType::INT32};
inline constexpr TypeSet indexTypes{TensorType::INT32, TensorType::INT64};
inline constexpr TypeSet complexTypes{TensorType::COMPLEX64, TensorType::COMPLEX128};
inline constexpr TypeSet floatTypes{TensorType::FLOAT32,  TensorType::FLOAT16,       TensorType::FLOAT64,
                                    TensorType::BFLOAT16, TensorType::FLOAT8_E4M3FN, TensorType::FLOAT8_E5M2};
/// The integers that stand for real numbers when they have a scale.
inline constexpr TypeSet narrowIntegerTypes{TensorType::INT8,   TensorType::UINT8, TensorType::INT16,
                                            TensorType::UINT16, TensorType::INT4,  TensorType::UINT4,
                                            TensorType::INT2};
inline constexpr TypeSet blockTypes{TensorType::GGML_Q4_0, TensorType::GGML_Q4_1, TensorType::GGML_Q8_0,
                                    TensorType::GGML_Q8_1};
inline constexpr TypeSet quantizedTypes = narrowIntegerTypes | TypeSet{TensorType::MXFP4, TensorType::MXINT8};
inline constexpr TypeSet integerTypes =
    narrowIntegerTypes | indexTypes | TypeSet{TensorType::UINT32, TensorType::UINT64};
inline constexpr TypeSet realTypes = floatTypes | quantizedTypes;
inline constexpr TypeSet weightTypes = realTypes | blockTypes;
inline constexpr TypeSet numberTypes = realTypes | integerTypes | complexTypes;
inline constexpr TypeSet int16Type{TensorType::INT16};
inline constexpr TypeSet uint8Type{TensorType::UINT8};

struct Input {
    Operand operand;

    constexpr Input rank(int exactly) const { return rank(exactly, exactly); }
    constexpr Input rank(int minimum, int maximum) const {
        Input result = *this;
        result.operand.minRank = minimum;
        result.operand.maxRank = maximum;
        return result;
    }
    constexpr Input minRank(int minimum) const { return rank(minimum, anyRank); }
    constexpr Input optional() const { return with(&Operand::optional); }
    constexpr Input variadic() const { return with(&Operand::variadic); }
    constexpr Input constant() const { return with(&Operand::mustBeConstant); }
    constexpr Input sharingType() const { return with(&Operand::sharesType); }
    constexpr Input holds(const Content& content) const { return with(&Operand::content, &content); }

    template <class Value = bool>
    constexpr Input with(Value Operand::*property, Value value = true) const {
        Input result = *this;
        result.operand.*property = value;
        return result;
    }
};

/// Data whose type is its own affair.
constexpr Input operand(std::string_view name, TypeSet types = anyType, Role role = Role::Data) {
    return {{.name = name, .types = types, .role = role}};
}
/// Data that shares its type with the other such inputs and, unless the rule says otherwise, the outputs.
constexpr Input data(std::string_view name, TypeSet types = anyType) {
    return operand(name, types).sharingType();
}
constexpr Input weights(std::string_view name, TypeSet types = weightTypes) {
    return operand(name, types, Role::Weights);
}
constexpr Input bias(std::string_view name = "bias") {
    return operand(name, floatTypes | integerTypes, Role::Bias).holds(content::zeroBias);
}
constexpr Input indices(std::string_view name, TypeSet types = indexTypes) {
    return operand(name, types, Role::Indices);
}
constexpr Input structure(std::string_view name) {
    return operand(name, indexTypes, Role::Structure);
}
constexpr Input state(std::string_view name) {
    return operand(name, realTypes, Role::State);
}

/// Fills in one definition. It starts with one output, named "output". A built-in operator starts with the
/// options table that is named after it, if there is one.
class Define {
public:
    explicit Define(OperatorDefinition& definition) : definition_(definition) {}

    Define inputs(std::initializer_list<Input> inputs) const;
    Define input(const Input& input) const;
    /// For an input that it has already.
    Define holds(std::string_view inputName, const Content& content) const;
    Define outputs(std::initializer_list<std::string_view> names) const;
    Define variadicOutputs() const;
    /// For a table that is not named after the operator.
    Define options(std::string_view tableName) const;
    Define range(std::string_view field, double minimum, double maximum = INT32_MAX) const;
    /// From 1 up, and 1 in a new operator.
    Define positive(std::initializer_list<std::string_view> fields) const;
    Define initially(std::string_view field, double value) const;
    Define initially(std::string_view field, TensorType type) const;
    Define avoidDynamic(void (*function)(const Shape&, Options&)) const;
    /// Also sets the cost and the rules for scales and resizing that a trait implies.
    Define traits(std::initializer_list<Trait> traits) const;
    Define rule(std::function<void(RuleCall&)> function) const;
    Define cost(Cost (*function)(const RuleCall&)) const;
    Define scale(QuantizationRule::Output output) const;
    Define sharesScale() const { return scale(QuantizationRule::Output::Shared); }
    Define fixedRange(double lowest, double highest) const;
    Define staysFloat(TypeSet types = anyType) const;
    Define weightAxis(int axis) const;
    Define resizes(void (*link)(resize::Links&), void (*adapt)(resize::Site&) = nullptr) const;

private:
    OperatorDefinition& definition_;
};

class Registry {
public:
    /// With all that Circlet itself knows.
    Registry();

    /// For the definitions that follow.
    void begin(Family family) { family_ = family; }
    Define add(OperatorKey key, const char* help);
    const std::deque<OperatorDefinition>& all() const { return definitions_; }
    const OperatorDefinition* find(Opcode opcode, std::string_view customCode) const;

private:
    Family family_ = Family::Other;
    std::deque<OperatorDefinition> definitions_;
    std::array<const OperatorDefinition*, 512> builtin_{};
    std::vector<const OperatorDefinition*> custom_;
};

Registry& registry();

// One for each file in families/.
[[gnu::cold]] void defineConvolutions(Registry& registry);
[[gnu::cold]] void defineMatrixProducts(Registry& registry);
[[gnu::cold]] void definePooling(Registry& registry);
[[gnu::cold]] void defineActivations(Registry& registry);
[[gnu::cold]] void defineArithmetic(Registry& registry);
[[gnu::cold]] void defineLogic(Registry& registry);
[[gnu::cold]] void defineNormalizations(Registry& registry);
[[gnu::cold]] void defineReductions(Registry& registry);
[[gnu::cold]] void defineReshaping(Registry& registry);
[[gnu::cold]] void defineJoining(Registry& registry);
[[gnu::cold]] void defineRearranging(Registry& registry);
[[gnu::cold]] void defineSlicing(Registry& registry);
[[gnu::cold]] void defineGathering(Registry& registry);
[[gnu::cold]] void defineScattering(Registry& registry);
[[gnu::cold]] void defineConversions(Registry& registry);
[[gnu::cold]] void defineRecurrent(Registry& registry);
[[gnu::cold]] void defineControl(Registry& registry);
[[gnu::cold]] void defineResources(Registry& registry);
[[gnu::cold]] void defineCollectives(Registry& registry);
[[gnu::cold]] void defineGenerators(Registry& registry);
[[gnu::cold]] void defineSelecting(Registry& registry);
[[gnu::cold]] void defineVision(Registry& registry);
[[gnu::cold]] void defineOpaque(Registry& registry);

} // namespace circlet::ops
