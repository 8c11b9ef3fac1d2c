#include "core/reports/cost_report.h"

namespace circlet {

std::vector<CostReport::Part> CostReport::partsOf(int group) const {
    std::vector<Part> parts;
    const int end = group < 0 ? static_cast<int>(operators.size()) : groups.all[group].end;
    for (int index = group < 0 ? 0 : groups.all[group].begin; index < end; index = parts.back().end) {
        int child = -1;
        for (int holder = groups.innermost[index]; holder != group; holder = groups.all[holder].parent) {
            child = holder;
        }
        const int partEnd = child < 0 ? index + 1 : groups.all[child].end;
        parts.push_back(
            {child, index, partEnd, totalCost(std::span(operators).subspan(index, partEnd - index))});
    }
    return parts;
}

CostReport reportCost(const Model& model, int subgraph, const Progress& progress) {
    CostReport report{.model = model, .subgraph = subgraph};
    if (model.hasSubgraph(subgraph)) {
        report.operators = operatorCosts(model, subgraph, progress);
        report.total = totalCost(report.operators);
        report.groups = scene::findGroups(model, subgraph, scene::Grouping::Automatic);
        report.groups.innermost.resize(report.operators.size(), -1);
        progress.checkCancelled();
        report.memory = memoryProfile(model, subgraph);
    }
    return report;
}

} // namespace circlet
