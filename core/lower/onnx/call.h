#pragma once

#include "core/lower/notation.h"
#include "core/lower/onnx/program.h"

#include <functional>

namespace circlet::lower::onnx {

class OnnxCall;
class Scope;

using Lower = std::function<Results(OnnxCall&)>;

/// One node, as its lowering sees it. The node is refused if the lowering does not ask for one of its
/// inputs or attributes, or does not give a result that is used.
class OnnxCall {
public:
    /// `first`, if given, stands in for input 0.
    OnnxCall(Scope& scope, const OnnxNode& node, const Value& first = {});

    /// One for each output of the node.
    Values apply(const Lower& lower);

    Scope& scope() const { return scope_; }
    std::int64_t opset() const;
    std::size_t resultCount() const { return node_.outputs.size(); }
    bool isResultUsed(std::size_t index) const;

    bool has(std::size_t index) { return static_cast<bool>(optionalInput(index)); }
    Value input(std::size_t index = 0);
    /// No value if it is omitted.
    Value optionalInput(std::size_t index);
    Values inputs();
    std::size_t inputCount() const { return node_.inputs.size(); }
    /// A tensor, or what stands for a sequence; no value if it is omitted.
    Value anyInput(std::size_t index);
    Values sequence(std::size_t index = 0);
    /// In a type that Circle can do arithmetic on; `narrowed` takes a result back to that of input 0.
    Value operand(std::size_t index = 0);
    Value narrowed(const Value& result) { return cast(result, input().type()); }
    /// An input that Circle needs to be constant.
    Array constantInput(std::size_t index);
    /// A vector or a scalar of integers. Those that follow from static shapes are fixed.
    Sizes sizes(std::size_t index);

    /// Null if it is left out.
    const Attribute* find(std::string_view name);
    const Attribute& require(std::string_view name);
    bool has(std::string_view name) { return find(name) != nullptr; }
    /// For attributes that cannot change the result.
    void ignore(std::initializer_list<std::string_view> names);
    std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
    bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
    double real(std::string_view name, double fallback);
    std::string text(std::string_view name, std::string_view fallback);
    /// The position of the attribute's word in the list, whose first is the default.
    std::size_t choice(std::string_view name, std::initializer_list<std::string_view> words);
    /// Empty if it is left out.
    std::vector<std::int64_t> integers(std::string_view name);
    /// From the attribute, as in older opsets, or from the input that took its place.
    std::vector<std::int64_t> integers(std::string_view name, std::size_t index);
    /// The type in which a tensor of the attribute's element type is computed.
    TensorType elementType(std::string_view name, std::optional<TensorType> fallback = {});

    Value constant(const Array& array) const;
    /// Throws an `Error` that shows the attribute's value.
    [[noreturn]] void refuse(std::string_view name, std::string_view why = "is not supported") const;
    [[noreturn]] void refuseComputed(std::size_t index) const;

private:
    Scope& scope_;
    const OnnxNode& node_;
    Value first_;
    std::vector<bool> inputRead_;
    std::vector<bool> attributeRead_;
    /// An input of sizes that is an input of the model too: if the lowering fails, binding it is the way out.
    std::optional<std::size_t> bindableSizes_;
};

} // namespace circlet::lower::onnx
