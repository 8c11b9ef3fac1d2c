// What a rule sees of one operator, and how it answers. For the files of this module only.
//
// A rule runs once the number, ranks and options of the inputs fit the definition. It reads like its
// formula: a `reject` or `require` call ends it with one diagnostic, and asking for something that is
// not known ends it in silence, so it should say what it can about its outputs first.
#pragma once

#include "core/base/error.h"
#include "core/ops/inference.h"

namespace circlet {
/// Defined by core/ops/codes.h, so that a new code rebuilds only the files that name one.
enum class Code : std::uint8_t;
} // namespace circlet

namespace circlet::ops {

using Slot = std::size_t;
using Values = std::vector<std::int64_t>;

/// Thrown to end a rule early.
struct RuleEnded {};

inline bool known(std::int64_t size) {
    return size >= 0;
}
inline bool differ(std::int64_t a, std::int64_t b) {
    return known(a) && known(b) && a != b;
}
/// Whichever is known.
inline std::int64_t either(std::int64_t a, std::int64_t b) {
    return known(a) ? a : b;
}
// Arithmetic on sizes: dynamic in gives dynamic out, and an overflow throws an `Error`.
std::int64_t plus(std::int64_t a, std::int64_t b);
std::int64_t times(std::int64_t a, std::int64_t b);
std::int64_t productOf(std::span<const std::int64_t> sizes);
inline std::int64_t over(std::int64_t size, std::int64_t divisor) {
    return known(size) && divisor > 0 ? size / divisor : dynamicDim;
}
/// False only when both are known and there is a remainder.
inline bool mayDivide(std::int64_t divisor, std::int64_t size) {
    return !known(divisor) || !known(size) || (divisor == 0 ? size == 0 : size % divisor == 0);
}
Shape dynamicShape(std::size_t rank);
/// The parts, one after another.
Shape joinedShape(std::initializer_list<std::span<const std::int64_t>> parts);

class RuleCall {
public:
    /// `thorough` asks for warnings too.
    RuleCall(const Model& model, const OperatorDefinition& definition, const Operator& op,
             std::span<const TensorFacts> inputs, Inference& result, bool thorough);

    const Model& model() const { return model_; }
    const OperatorDefinition& definition() const { return definition_; }
    const Operator& op() const { return op_; }
    const Options& options() const { return options_; }
    std::int64_t option(std::string_view field) const { return options_.integer(field); }
    bool flag(std::string_view field) const { return options_.flag(field); }
    bool thorough() const { return thorough_; }

    std::size_t inputCount() const { return inputs_.size(); }
    /// An omitted input past the end.
    const TensorFacts& in(Slot slot) const;
    bool has(Slot slot) const { return in(slot).present; }
    bool ranked(Slot slot) const { return in(slot).shape.has_value(); }
    bool hasType(Slot slot, TypeSet types) const;
    /// A negative axis counts from the end. Dynamic if there is no such dimension, or it is not known.
    std::int64_t dim(Slot slot, int axis) const;
    std::int64_t count(Slot slot) const;

    // These end the rule if the rank, or the number of values, is not known.
    const Shape& shape(Slot slot) const;
    std::size_t rank(Slot slot) const { return shape(slot).size(); }
    /// With `unknownValue` for what is not known.
    Values values(Slot slot) const;
    /// Values that are sizes, with `dynamicDim` for what is not known. Rejects one below `minimum`.
    Shape sizes(Slot slot, std::int64_t minimum = 0);
    /// Rejects an input that is not a single value.
    std::int64_t size(Slot slot, std::int64_t minimum = 0);
    /// In [0, rank); nothing if it is not known. Rejects one that is out of range.
    std::optional<std::size_t> axis(Slot slot, std::size_t rank);
    std::size_t axisOption(std::string_view field, std::size_t rank);

    /// Outputs start with the shared type of the inputs.
    TensorFacts& out(Slot slot = 0) { return result_.outputs[slot]; }
    const TensorFacts& out(Slot slot = 0) const { return result_.outputs[slot]; }
    std::vector<TensorFacts>& outputs() { return result_.outputs; }
    void setShape(Shape shape) { out().shape = std::move(shape); }
    void setOutputCount(std::size_t count);
    /// Takes the count from an option, which must agree with the outputs that the operator has.
    std::size_t setOutputCountFrom(std::string_view field);
    /// Where the inputs leave a choice: the stored type if it is among `allowed`, otherwise `fallback`.
    void chooseType(TypeSet allowed, std::optional<TensorType> fallback, Slot slot = 0);
    /// An option that names the type of an output.
    void setTypeFrom(std::string_view field, TypeSet allowed, Slot slot = 0);

    // `reason` completes "it must be 3, ...".
    void requireDim(Slot slot, int axis, std::int64_t expected, std::string_view reason);
    /// Passes an omitted input.
    void requireShape(Slot slot, const Shape& expected, std::string_view reason);
    void requireCount(Slot slot, std::int64_t expected, std::string_view reason);
    void requireSingle(Slot slot);
    void requireRank(Slot slot, std::size_t minimum, std::string_view reason);

    // Each names the input or option and what it holds; the text says what must hold instead.
    template <class... Arguments>
    [[noreturn]] void rejectShape(Slot slot, fmt::format_string<Arguments...> must,
                                  Arguments&&... arguments) {
        end(shapeProblem(slot, fmt::vformat(must, fmt::make_format_args(arguments...))));
    }
    template <class... Arguments>
    [[noreturn]] void rejectValue(Slot slot, fmt::format_string<Arguments...> must,
                                  Arguments&&... arguments) {
        end(valueProblem(slot, fmt::vformat(must, fmt::make_format_args(arguments...))));
    }
    template <class... Arguments>
    [[noreturn]] void rejectOption(std::string_view field, fmt::format_string<Arguments...> must,
                                   Arguments&&... arguments) {
        end(optionProblem(field, fmt::vformat(must, fmt::make_format_args(arguments...))));
    }
    /// For an option that has one right value.
    [[noreturn]] void correctOption(std::string_view field, std::int64_t right, std::string_view reason);

    /// For an input whose type does not go with that of `other`. The rule goes on.
    void reportTypeMismatch(Slot slot, TypeSet allowed, Slot other, std::string_view reason);

    // For rules that add to a diagnostic before they report it.
    Diagnostic problem(Code code, std::string message) const;
    /// "filter of CONV_2D `verb` `found`; `must`"
    Diagnostic inputProblem(Code code, Slot slot, std::string_view verb, std::string found,
                            std::string must) const;
    Diagnostic shapeProblem(Slot slot, std::string must) const;
    Diagnostic valueProblem(Slot slot, std::string must) const;
    Diagnostic typeProblem(Slot slot, TypeSet allowed, std::string_view reason = {}) const;
    Diagnostic optionProblem(std::string_view field, std::string must) const;
    void relate(Diagnostic& diagnostic, Slot slot) const;
    void report(Diagnostic diagnostic);
    void warn(Diagnostic diagnostic);
    [[noreturn]] void end(Diagnostic diagnostic);
    bool failed() const { return result_.firstError() != nullptr; }

private:
    const Model& model_;
    const OperatorDefinition& definition_;
    const Operator& op_;
    const Options& options_;
    std::span<const TensorFacts> inputs_;
    Inference& result_;
    bool thorough_;
};

} // namespace circlet::ops
