#pragma once

#include "core/lower/notation.h"
#include "core/lower/torch/program.h"

namespace circlet::lower::torch {

class Scope;

/// The type in which a tensor is stored in the Circle model: FLOAT32 for every float.
TensorType loweredType(const TensorMeta& meta);

/// One node, as its lowering sees it. Arguments go by their ATen names; PyTorch leaves out those that
/// have their defaults. A node is refused if its lowering does not ask for one of its arguments.
class AtenCall {
public:
    AtenCall(Scope& scope, const FxNode& node) : scope_(scope), node_(node), read_(node.inputs.size()) {}

    Scope& scope() const { return scope_; }
    const FxNode& node() const { return node_; }

    /// Null if it is left out or None.
    const Argument* find(std::string_view name);
    const Argument& require(std::string_view name);
    bool has(std::string_view name) { return find(name) != nullptr; }
    /// For arguments that cannot change the result, or that `result` already accounts for.
    void ignore(std::initializer_list<std::string_view> names);

    /// A number or a symbol gives a scalar.
    Value tensor(std::string_view name = "self");
    Value tensorAs(std::string_view name, TensorType type);
    /// In the type that the result is computed in.
    Value operand(std::string_view name = "self") { return tensorAs(name, arithmeticType(resultType())); }
    /// No value if it is left out or None.
    Value optionalOperand(std::string_view name) { return has(name) ? operand(name) : Value(); }
    /// No value for each None.
    Values tensors(std::string_view name);
    Value valueOf(const Argument& argument);
    /// The matrix that the argument is a transposed view of, if that is a constant; otherwise no value.
    Value untransposed(std::string_view name);

    Size size(std::string_view name, std::optional<std::int64_t> fallback = {});
    Sizes sizes(std::string_view name);
    std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
    /// Empty if it is left out. One integer gives a list of one.
    std::vector<std::int64_t> integers(std::string_view name);
    /// One for each of `count` dimensions, of which a single number stands for all.
    std::vector<std::int64_t> perDimension(std::string_view name, std::int64_t count,
                                           std::optional<std::int64_t> fallback = {});
    double real(std::string_view name, std::optional<double> fallback = {});
    bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
    std::string text(std::string_view name, std::string_view fallback = {});

    /// What the archive states about an argument and about the results.
    const TensorMeta& meta(std::string_view name = "self");
    const TensorMeta& result(std::size_t index = 0) const;
    TensorType resultType() const;
    bool isResultUsed(std::size_t index) const;

    Value constant(const Array& array) const;
    /// Throws an `Error` that shows the argument's value.
    [[noreturn]] void refuse(std::string_view name, std::string_view why = "is not supported") const;
    void refuseUnreadArguments() const;
    /// Makes the first argument read as this value.
    void substituteFirst(const Value& value) { first_ = value; }

private:
    Size sizeFrom(const Argument& argument, std::string_view name);

    Scope& scope_;
    const FxNode& node_;
    std::vector<bool> read_;
    Value first_;
};

} // namespace circlet::lower::torch
