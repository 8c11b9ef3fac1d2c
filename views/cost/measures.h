#pragma once

#include "core/analysis/cost.h"
#include "core/base/text.h"
#include "views/text.h"

#include <array>

namespace circlet {

struct CostMeasure {
    const char* title;
    const char* heading;
    std::int64_t OperatorCost::*amount;
    bool isBytes;

    QString describe(std::int64_t value) const {
        return displayText(isBytes ? formatBytes(value) : formatMagnitude(value));
    }
};

inline constexpr std::array costMeasures = std::to_array<CostMeasure>({
    {"Multiply-adds", "Multiply-adds", &OperatorCost::multiplyAdds, false},
    {"Parameters", "Parameters", &OperatorCost::parameters, false},
    {"Weight bytes", "Weights", &OperatorCost::weightBytes, true},
    {"Output bytes", "Outputs", &OperatorCost::outputBytes, true},
});

} // namespace circlet
