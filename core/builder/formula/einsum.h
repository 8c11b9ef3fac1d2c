#pragma once

#include "core/builder/formula/value.h"

namespace circlet::formula {

/// A tensor whose axes have labels. Equal labels stand for one index.
struct Labelled {
    Value value;
    Axes labels;
};

/// The product of the terms, summed over the labels that `output` lacks.
Value contract(const std::vector<Labelled>& terms, const Axes& output);
Value einsum(std::string_view equation, const Values& operands);

} // namespace circlet::formula
