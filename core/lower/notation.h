// Lowerings are written in the builder's notation for formulas.
#pragma once

#include "core/builder/formula/slicing.h"

namespace circlet::lower {

using namespace formula;
// `circlet` has types of these names too.
using formula::Operand;
using formula::Values;

/// What a lowering returns: one value, or several. Those at the end that nothing reads may be left out.
struct Results {
    Results(const Value& value) : values{value} {}
    Results(Values list) : values(std::move(list)) {}

    Values values;
};

} // namespace circlet::lower
