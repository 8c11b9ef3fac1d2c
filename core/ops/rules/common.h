// Rules and costs that several families share.
#pragma once

#include "core/ops/rules/define.h"

namespace circlet::ops {

/// The output has the shape of input 0.
void sameShape(RuleCall& call);
/// The output has the shape to which all inputs broadcast.
void broadcastInputs(RuleCall& call);
/// Merges the shapes of all inputs, which must agree.
std::optional<Shape> commonShape(RuleCall& call);
/// One input, element-wise.
Define unary(Define define, TypeSet types);
/// Two inputs of one type that broadcast, element-wise.
Define binary(Define define, TypeSet types);
/// For `avoidDynamic`: sets the option axis to the first static dimension.
void pickStaticAxis(const Shape& dims, Options& options);

struct WindowFields {
    std::string_view stride;
    /// Empty if there is no such option.
    std::string_view dilation;
};
/// The output size along one axis of input 0. Rejects a VALID window that does not fit.
std::int64_t slidWindow(RuleCall& call, int axis, std::int64_t window, WindowFields fields);

/// The types and quantisation of input, weights and bias against each other, and the size of the bias.
void checkWeighted(RuleCall& call);
/// Whether it has nothing of a quantisation table. Half a table is wrong in the tensor itself.
bool lacksScale(const Tensor& tensor);
/// Reports an input of a narrow integer type that has no scale.
void requireScale(RuleCall& call, Slot slot);

/// Which axes the values of an input name; they must all be known. Rejects one that is out of range.
std::vector<bool> namedAxes(RuleCall& call, Slot slot, std::size_t rank);
/// Rejects a known index that is negative or not below its bound. The bounds repeat.
void requireIndicesBelow(RuleCall& call, Slot slot, const Shape& bounds);
/// The rows of a binary-coded matrix, from its clusters.
std::int64_t clusterRows(RuleCall& call, Slot slot);

/// The values of an input as INT64, unknown ones included, to be moved about by `Array`'s own functions.
std::optional<Array> valueArray(const RuleCall& call, Slot slot);
/// Sets the values of the output from those of inputs 0 and 1, where `combine` gives one.
void combineValues(RuleCall& call, std::optional<std::int64_t> (*combine)(std::int64_t, std::int64_t));

[[noreturn]] void rejectCustomOptions(RuleCall& call, std::string_view why);

/// What `read` makes of the operator. If it throws, the rule ends with its reason.
template <class Read>
auto customOptions(RuleCall& call, Read read) {
    try {
        return read(call.op());
    } catch (const Error& error) {
        rejectCustomOptions(call, error.what());
    }
}

/// The product, saturating, with a dynamic size as 1.
std::int64_t workOf(std::span<const std::int64_t> sizes);
std::int64_t inputWork(const RuleCall& call, Slot slot = 0);
std::int64_t outputWork(const RuleCall& call);
Cost arithmeticCost(std::initializer_list<std::int64_t> factors);
Cost productCost(std::initializer_list<std::int64_t> factors);
Cost costPerOutput(const RuleCall& call);
Cost costPerInput(const RuleCall& call);
/// A few passes over the input, as softmax and the normalisations make.
Cost normalizingCost(const RuleCall& call);

} // namespace circlet::ops
