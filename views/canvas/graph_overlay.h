#pragma once

#include "core/scene/coloring.h"

#include <QColor>
#include <QString>

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

namespace circlet {

/// Colours and short texts on the operators of a graph, as a panel has found them: run time, differences.
struct GraphOverlay {
    struct Mark {
        /// An amount, in any unit. The largest on show is the hottest.
        std::optional<double> heat;
        /// Used if there is no heat. A closed group takes the tint that comes first in the legend.
        QColor tint;
        /// A few characters of plain text. If empty, `describe` gives it from the heat.
        QString badge;
    };
    struct LegendEntry {
        QColor color;
        QString text;
    };

    /// Who set it, such as "run".
    QString id;
    /// Heads the legend.
    QString title;
    /// Operators without a mark turn grey.
    std::unordered_map<OpId, Mark> marks;
    /// An amount as text, for badges and the ends of the legend's scale.
    std::function<QString(double)> describe;
    /// A closed group's heat is the sum of its operators', or else their maximum.
    bool heatAdds = true;
    /// What the tints mean.
    std::vector<LegendEntry> legend;
};

scene::Coloring coloringOf(const GraphOverlay& overlay);

} // namespace circlet
