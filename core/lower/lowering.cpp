#include "core/lower/lowering.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace circlet {

bool isPlaceholder(const Model& model, OpId id) {
    return model.customCode(model.op(id)).starts_with(placeholderPrefix);
}

std::vector<OpId> counterparts(const Model& from, const std::vector<OpId>& operators, const Model& to) {
    std::vector<Shared<Origin>> nodes;
    for (const OpId id : operators) {
        std::ranges::copy(from.op(id).origins, std::back_inserter(nodes));
    }
    return operatorsFrom(to, nodes);
}

std::vector<OpId> operatorsFrom(const Model& model, const std::vector<Shared<Origin>>& nodes) {
    std::unordered_set<std::string_view> names;
    for (const Shared<Origin>& node : nodes) {
        names.insert(node->node);
    }
    const auto isWanted = [&](const Shared<Origin>& origin) { return names.contains(origin->node); };
    std::vector<OpId> found;
    for (int subgraph = 0; subgraph < model.subgraphCount() && !names.empty(); ++subgraph) {
        std::ranges::copy_if(model.operators(subgraph), std::back_inserter(found),
                             [&](OpId id) { return std::ranges::any_of(model.op(id).origins, isWanted); });
    }
    return found;
}

std::string summarize(const UnsupportedOperator& unsupported) {
    return fmt::format("{} ({}): {}", printable(unsupported.kind),
                       counted(std::ssize(unsupported.nodes), "node"), printable(unsupported.reason));
}

std::string placeOf(const Origin& origin) {
    if (!origin.location.empty()) {
        return printable(trimmed(origin.location + "  " + origin.sourceLine));
    }
    const std::string node = "node " + inQuotes(origin.node);
    return origin.modulePath.empty() ? node : node + " in " + printable(origin.modulePath);
}

void requireComplete(const LoweringReport& report, std::string_view path) {
    constexpr std::size_t placesShown = 3;
    if (report.complete()) {
        return;
    }
    std::string list;
    for (const UnsupportedOperator& unsupported : report.unsupported) {
        list += "\n  " + summarize(unsupported);
        std::set<std::string> places;
        for (const Shared<Origin>& node : unsupported.nodes) {
            if (places.insert(placeOf(*node)).second && places.size() <= placesShown) {
                list += "\n    at " + placeOf(*node);
            }
        }
        if (places.size() > placesShown) {
            list += "\n    and at " + counted(std::ssize(places) - std::int64_t{placesShown}, "more place");
        }
    }
    fail("{} cannot be lowered to Circle. Unsupported:{}", printable(path), list);
}

} // namespace circlet
