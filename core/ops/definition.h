// The registry: one definition for each operator. Definitions live as long as the program.
#pragma once

#include "core/ops/diagnostic.h"

#include <deque>
#include <functional>
#include <initializer_list>

namespace circlet {

namespace ops {
class RuleCall;
struct Content;
} // namespace ops
namespace resize {
class Links;
class Site;
} // namespace resize

/// For colours, the palette and the reference.
enum class Family : std::uint8_t {
    Convolution,
    Matrix,
    Pooling,
    Activation,
    Arithmetic,
    Logic,
    Normalization,
    Reduction,
    Shape,
    Indexing,
    Quantization,
    Recurrent,
    Control,
    Collective,
    Other,
};
inline constexpr int familyCount = static_cast<int>(Family::Other) + 1;
/// "Convolution"
std::string nameOf(Family family);

class TypeSet {
public:
    constexpr TypeSet() = default;
    // Implicit, so that a table can say INT32 or {INT32, INT64}.
    constexpr TypeSet(TensorType type) : bits_(bit(type)) {}
    constexpr TypeSet(std::initializer_list<TensorType> types) {
        for (const TensorType type : types) {
            bits_ |= bit(type);
        }
    }
    static constexpr TypeSet any() { return TypeSet(~std::uint64_t{0}); }

    constexpr bool contains(TensorType type) const { return *this == any() || (bits_ & bit(type)) != 0; }
    constexpr TypeSet operator|(TypeSet other) const { return TypeSet(bits_ | other.bits_); }
    constexpr TypeSet operator&(TypeSet other) const { return TypeSet(bits_ & other.bits_); }
    constexpr bool operator==(const TypeSet&) const = default;
    /// The usual ones first.
    std::vector<TensorType> members() const;
    /// "INT32 or INT64", "a float type", "any type".
    std::string text() const;

private:
    constexpr explicit TypeSet(std::uint64_t bits) : bits_(bits) {}
    static constexpr std::uint64_t bit(TensorType type) {
        const int position = static_cast<int>(type) + 16;
        return position >= 0 && position < 64 ? std::uint64_t{1} << position : 0;
    }

    std::uint64_t bits_ = 0;
};

enum class Role : std::uint8_t {
    Data,
    /// Usually constants.
    Weights,
    Bias,
    /// Integers that pick elements. Their values do not decide the output's shape.
    Indices,
    /// An axis, a shape, paddings and their like: the values decide the output's shape. Usually a
    /// constant, and some targets insist on that.
    Structure,
    /// The operator writes it in place.
    State,
};

inline constexpr int anyRank = 127;

/// One named input.
struct Operand {
    std::string_view name;
    TypeSet types = TypeSet::any();
    int minRank = 0;
    int maxRank = anyRank;
    Role role = Role::Data;
    /// It may be -1, or be left off the end of the list.
    bool optional = false;
    /// It stands for one or more inputs, or for any number if it is optional too. Only the last can.
    bool variadic = false;
    /// Such inputs have one type between them.
    bool sharesType = false;
    /// It means nothing unless it is a constant.
    bool mustBeConstant = false;
    /// Which values it takes, and gets in a new operator. Null if there is nothing to say.
    const ops::Content* content = nullptr;

    bool isIndex() const { return role == Role::Indices || role == Role::Structure; }
};

/// The range of a numeric option, ends included. Enumerations take their members.
struct OptionRange {
    std::string_view field;
    double minimum = 0;
    double maximum = 0;
};

enum class Trait : std::uint8_t {
    /// Each output element depends only on the input elements at its place, after broadcasting.
    ElementWise,
    /// It only picks or moves the elements of its `Data` inputs, so their quantisation is the output's.
    MovesData,
    /// It changes the shape of input 0 and leaves the bytes as they are.
    Reshapes,
    /// It reduces input 0 over the axes in input 1, and has `keep_dims`.
    Reduces,
    /// It must run even if nothing reads its outputs, and cannot be merged with its like or folded.
    SideEffects,
    /// Two runs differ.
    Random,
    /// The size of an output depends on the values of `Data` inputs.
    DataDependentShape,
    CallsSubgraphs,
    /// It can compute on the small integer tensors that describe shapes.
    FollowsValues,
    /// An activation that follows it can move into its options.
    FusesActivation,
};

struct Cost {
    std::int64_t multiplyAccumulates = 0;
    /// Arithmetic operations in all; a multiply-accumulate counts as two.
    std::int64_t operations = 0;
};

/// What integer kernels take for granted about the scales around an operator.
struct QuantizationRule {
    enum class Output : std::uint8_t {
        /// The kernel rescales to whatever the output has.
        Free,
        /// It works on the stored numbers, so its data and its results have one scale and zero point.
        Shared,
        /// The kernel writes the grid that spans `lowest` to `highest`, whatever the output says.
        Fixed,
        /// Its scales are tied to a state, a subgraph, or code that we do not know.
        Hidden,
    };

    Output output = Output::Free;
    double lowest = 0;
    double highest = 0;
    /// For activations of these types it usually has no kernel, and converters leave it in float.
    TypeSet staysFloat;
    /// The dimension of its weights that runs over the output channels, and may have a scale for each. -1 is
    /// the last. If it has a bias too, that is added to the integer sums, at the product of the two scales.
    std::optional<int> weightAxis;
};

/// How an operator follows new input sizes; the functions are those of resize/rules.h.
struct ResizeRule {
    void (*link)(resize::Links&) = nullptr;
    void (*adapt)(resize::Site&) = nullptr;
};

/// A built-in operator by its opcode, or a custom one by its code. Definitions and kernels are added under
/// it.
struct OperatorKey {
    // Implicit, so that either can be written where a key is wanted.
    OperatorKey(Opcode builtin) : opcode(builtin) {}
    OperatorKey(std::string_view code) : customCode(code) {}
    OperatorKey(const char* code) : customCode(code) {}

    Opcode opcode = Opcode::CUSTOM;
    std::string_view customCode;
};

struct OperatorDefinition {
    Opcode opcode = Opcode::CUSTOM;
    /// The opcode's name, or the custom code of a custom operator that we know.
    std::string name;
    Family family = Family::Other;
    /// One paragraph of plain text.
    std::string_view help;
    std::vector<Operand> inputs;
    std::vector<std::string_view> outputs;
    /// The last name stands for any number of outputs.
    bool variadicOutputs = false;
    /// Null if it takes none.
    const schema::Table* optionsTable = nullptr;
    std::vector<OptionRange> optionRanges;
    /// For a new operator: strides of 1, beta 1. No table if it takes none.
    Options initialOptions;
    /// Turns those away from the dynamic dimensions of the main input. Mostly null.
    void (*avoidDynamic)(const Shape& dims, Options& options) = nullptr;
    /// What a missing table stands for: the schema's defaults.
    Options schemaDefaults;
    std::uint32_t traits = 0;
    /// Null for an operator that is reported as unchecked. Use `infer` and `costOf` to call these.
    std::function<void(ops::RuleCall&)> rule;
    Cost (*cost)(const ops::RuleCall&) = nullptr;
    QuantizationRule quantization;
    ResizeRule resizing;

    bool has(Trait trait) const { return (traits >> static_cast<int>(trait) & 1U) != 0; }
    bool isChecked() const { return rule != nullptr; }
    /// Its outputs follow from its inputs alone, and nothing else happens.
    bool isPure() const {
        return !has(Trait::SideEffects) && !has(Trait::CallsSubgraphs) && !has(Trait::Random);
    }
    bool accumulates() const { return quantization.weightAxis && slotOf(Role::Bias) >= 0; }

    /// Null past the last input.
    const Operand* input(std::size_t slot) const;
    /// "filter", "inputs[2]" for a variadic one, "input 7" past the last.
    std::string inputName(std::size_t slot) const;
    std::string outputName(std::size_t slot) const;
    /// -1 if there is none.
    int slotOf(std::string_view inputName) const;
    int slotOf(Role role) const;
    std::size_t minInputs() const;
    /// SIZE_MAX if it is variadic.
    std::size_t maxInputs() const;
    const OptionRange* rangeOf(std::string_view field) const;
};

/// The builtins and the custom operators that we know, by family; then those that the program added.
const std::deque<OperatorDefinition>& definitions();
/// Null for a number that the schema lacks. An unknown custom code gives CUSTOM's own definition.
const OperatorDefinition* findDefinition(Opcode opcode, std::string_view customCode = {});
const OperatorDefinition* findDefinition(const Model& model, const Operator& op);
const OperatorDefinition* findDefinition(const Model& model, OpId id);
/// By `name`, in any letter case, with or without underscores.
const OperatorDefinition* definitionNamed(std::string_view name);
/// Throws where `findDefinition` gives null.
const OperatorDefinition& definitionOf(Opcode opcode, std::string_view customCode = {});

/// The operator's table if it is the right one, otherwise the schema's defaults. It lives as long as `op`.
const Options& effectiveOptions(const OperatorDefinition& definition, const Operator& op);
const Options& effectiveOptions(const Model& model, OpId id);
/// NONE for an operator that has no such option.
Activation fusedActivation(const Model& model, OpId id);
/// False for an operator without a definition.
bool hasTrait(const Model& model, OpId id, Trait trait);

/// From the stored shapes, a dynamic dimension counting as 1. Zero for an operator that only moves data
/// or is too broken to tell. It saturates.
Cost costOf(const Model& model, OpId id);

} // namespace circlet
