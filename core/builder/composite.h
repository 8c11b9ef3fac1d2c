// What the calls that emit several operators have in common. Only core/builder includes this.
#pragma once

#include "core/builder/shapes.h"

namespace circlet::build {

/// Make one when a call starts, and pass the result through it at the end. Without an output it changes
/// nothing; with one it checks the result against it and has the last operator write there.
class Delivery {
public:
    Delivery(Builder& builder, TensorId output);
    TensorId operator()(TensorId result) const;

private:
    Builder& builder_;
    TensorId output_;
    std::size_t firstNewSlot_;
};

/// The values of a plain constant: one that is readable and not quantised.
std::optional<Array> constantOf(const Builder& b, TensorId id);
/// A constant that is worked out from another, and named after it.
TensorId derivedConstant(Builder& b, TensorId from, const Array& values);
/// A scalar of the tensor's type.
TensorId scalarLike(Builder& b, TensorId x, double value);
/// Throws, naming `what` needs it, if the size is dynamic.
std::int64_t staticSize(const Builder& b, TensorId x, int axis, std::string_view what);
/// A shape of ones but for `size` at `axis`, to broadcast a vector along that axis.
Shape alongAxis(int rank, int axis, std::int64_t size);
Axes axisRange(int first, int end);

} // namespace circlet::build
