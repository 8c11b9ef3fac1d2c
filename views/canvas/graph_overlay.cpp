#include "views/canvas/graph_overlay.h"

#include <algorithm>

namespace circlet {

scene::Coloring coloringOf(const GraphOverlay& overlay) {
    scene::Coloring coloring{
        .title = overlay.title.toStdString(), .heatAdds = overlay.heatAdds, .heatCoversCalls = true};
    if (overlay.describe) {
        coloring.describe = [describe = overlay.describe](double amount) {
            return describe(amount).toStdString();
        };
    }
    const auto kindOf = [&](const QColor& color, const QString& name) {
        const scene::Rgb rgb = color.rgb() & RGB_MASK;
        auto found =
            std::ranges::find(coloring.classes, rgb, [](const auto& each) { return each.hue.light; });
        if (found == coloring.classes.end()) {
            found = coloring.classes.insert(found, {name.toStdString(), {rgb, rgb}});
        }
        return static_cast<int>(found - coloring.classes.begin());
    };
    for (const GraphOverlay::LegendEntry& entry : overlay.legend) {
        kindOf(entry.color, entry.text);
    }
    for (const auto& [id, mark] : overlay.marks) {
        coloring.marks[id] = {mark.tint.isValid() ? kindOf(mark.tint, {}) : -1, mark.heat,
                              mark.badge.toStdString()};
    }
    return coloring;
}

} // namespace circlet
