#include "core/reports/cost_report.h"

#include "core/base/text.h"
#include "core/scene/group_finder.h"

#include <fmt/format.h>

namespace circlet {

std::string CostMeasure::describe(std::int64_t value) const {
    return isBytes ? formatBytes(value) : formatMagnitude(value);
}

std::string CostMeasure::share(const OperatorCost& part, const OperatorCost& whole) const {
    const double percent =
        100 * static_cast<double>(part.*amount) / std::max(static_cast<double>(whole.*amount), 1.0);
    return percent > 0 && percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

OperatorCost totalCost(std::span<const OperatorCost> costs, std::span<const int> indices) {
    OperatorCost total;
    for (const int index : indices) {
        total += costs[index];
    }
    return total;
}

std::vector<CostReport::Part> CostReport::partsOf(int group) const {
    std::vector<Part> parts;
    for (const scene::Groups::Part& part : groups.partsOf(group)) {
        parts.push_back(
            {part, totalCost(operators, std::span(groups.order).subspan(part.begin, part.end - part.begin))});
    }
    return parts;
}

CostReport reportCost(const Model& model, int subgraph, scene::Grouping grouping, const Progress& progress) {
    const scene::GroupFinder finder(model);
    CostReport report{.model = model, .subgraph = subgraph, .scopes = *finder.scopes(subgraph)};
    if (model.hasSubgraph(subgraph)) {
        report.operators = operatorCosts(model, subgraph, progress);
        report.total = totalCost(report.operators);
        report.groups = *finder.groups(subgraph, grouping);
        progress.checkCancelled();
        report.memory = memoryProfile(model, subgraph);
    }
    return report;
}

} // namespace circlet
