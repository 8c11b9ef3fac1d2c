#pragma once

#include "core/analysis/cost.h"
#include "core/scene/groups.h"
#include "core/scene/scopes.h"

#include <array>

namespace circlet {

struct CostMeasure {
    /// As on the command line.
    const char* name;
    const char* title;
    /// Of a column.
    const char* heading;
    std::int64_t OperatorCost::*amount;
    bool isBytes;

    /// "3.50 M", "13.4 MiB"
    std::string describe(std::int64_t value) const;
    /// "12.5%"
    std::string share(const OperatorCost& part, const OperatorCost& whole) const;
};

inline constexpr std::array costMeasures = std::to_array<CostMeasure>({
    {"multiply-adds", "Multiply-adds", "Multiply-adds", &OperatorCost::multiplyAdds, false},
    {"parameters", "Parameters", "Parameters", &OperatorCost::parameters, false},
    {"weight-bytes", "Weight bytes", "Weights", &OperatorCost::weightBytes, true},
    {"output-bytes", "Output bytes", "Outputs", &OperatorCost::outputBytes, true},
});

/// The cost of one subgraph, by operator and by group.
struct CostReport {
    struct Part : scene::Groups::Part {
        OperatorCost cost;
    };

    Model model;
    int subgraph = 0;
    /// By index.
    std::vector<OperatorCost> operators;
    OperatorCost total;
    scene::Groups groups;
    scene::ScopeTree scopes;
    MemoryProfile memory;

    /// What lies directly in a group, or at the top for -1, in order.
    std::vector<Part> partsOf(int group) const;
};

/// Empty for a subgraph that the model lacks.
CostReport reportCost(const Model& model, int subgraph, scene::Grouping grouping = scene::Grouping::Automatic,
                      const Progress& progress = {});

/// Of the operators with these indices.
OperatorCost totalCost(std::span<const OperatorCost> costs, std::span<const int> indices);

} // namespace circlet
