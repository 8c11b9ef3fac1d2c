// Has a formula end in a tensor that exists already.
#pragma once

#include "core/builder/formula/value.h"

namespace circlet::formula {

/// Make one before the formula is emitted, and pass the result through it. Without an output it changes
/// nothing; with one it checks the result against it and has the last operator write there.
class Delivery {
public:
    Delivery(Builder& builder, TensorId output);
    TensorId operator()(const Value& value) const;

private:
    Builder& builder_;
    TensorId output_;
    std::size_t firstNewSlot_;
};

} // namespace circlet::formula
