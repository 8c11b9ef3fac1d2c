#include "core/scene/coloring.h"

#include "core/base/text.h"

namespace circlet::scene {

Legend legendOf(const Coloring& coloring, std::optional<double> hottest) {
    constexpr std::size_t longestLine = 60;
    const auto line = [](std::string_view text) { return elided(printable(text), longestLine); };
    std::vector<std::int64_t> counts(coloring.classes.size());
    for (const auto& entry : coloring.marks) {
        if (entry.second.kind >= 0) {
            ++counts[entry.second.kind];
        }
    }
    Legend legend{.title = line(coloring.title)};
    for (int kind = 0; kind < std::ssize(counts); ++kind) {
        if (const Coloring::Class& each = coloring.classes[kind]; counts[kind] > 0 && !each.name.empty()) {
            legend.entries.push_back({line(each.name), each.hue, counts[kind], kind});
        }
    }
    if (hottest) {
        const auto describe = [&](double amount) {
            return line(coloring.describe ? coloring.describe(amount) : formatNumber(amount));
        };
        legend.coldest = describe(0);
        legend.hottest = describe(*hottest);
    }
    return legend;
}

} // namespace circlet::scene
