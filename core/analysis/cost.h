// What a model costs to store and to run. A dynamic dimension counts as 1, and sums saturate.
#pragma once

#include "core/base/progress.h"
#include "core/memory/timeline.h"
#include "core/model/model.h"

namespace circlet {

/// A constant that several operators read counts once, at the first, so these add up.
struct OperatorCost {
    /// Elements of constants, but for axes, shapes and their like.
    std::int64_t parameters = 0;
    std::int64_t weightBytes = 0;
    std::int64_t outputBytes = 0;
    std::int64_t multiplyAdds = 0;
    /// All arithmetic; a multiply-add counts as two.
    std::int64_t operations = 0;

    OperatorCost& operator+=(const OperatorCost& other);
};

/// By operator index.
std::vector<OperatorCost> operatorCosts(const Model& model, int subgraph, const Progress& progress = {});
/// Of a group, or of a whole subgraph.
OperatorCost totalCost(std::span<const OperatorCost> costs);

/// A tensor that is not constant lives from the operator that writes it to the last that reads it.
/// Inputs live from the start, outputs to the end, and variables throughout.
struct MemoryProfile {
    struct Life {
        TensorId tensor;
        std::int64_t bytes = 0;
        std::size_t first = 0;
        std::size_t last = 0;
    };

    /// The bytes alive while each operator runs, by its index.
    std::vector<std::int64_t> live;
    std::int64_t peak = 0;
    /// The first operator at which the peak is reached.
    std::size_t peakStep = 0;
    bool hasDynamicShapes = false;
    /// The largest first.
    std::vector<Life> lives;
};

MemoryProfile memoryProfile(const Model& model, int subgraph);

/// "950", "3.50 M", "1.20 G"
std::string formatMagnitude(std::int64_t count);

} // namespace circlet
