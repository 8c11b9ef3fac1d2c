#pragma once

#include "core/scene/painter.h"
#include "core/scene/pick.h"
#include "views/canvas/graph_overlay.h"

#include <unordered_set>

namespace circlet {
class Verification;
}

namespace circlet::canvas {

/// How the selection, its traces, problems, the overlay and the pointer show in one scene.
class Emphasis final : public scene::Looks {
public:
    /// Forgets all else.
    void setScene(std::shared_ptr<const scene::Scene> scene);
    void setSelection(const std::vector<Object>& selection, bool upstream, bool downstream);
    /// Both take null.
    void setProblems(const Verification* verification);
    void setOverlay(std::shared_ptr<const GraphOverlay> overlay);
    void setHover(const scene::Pick& pick) { hover_ = pick; }

    const scene::Pick& hover() const { return hover_; }
    const GraphOverlay* overlay() const { return overlay_.get(); }
    /// Of any node; nothing if the overlay has no heat.
    std::optional<double> hottest() const { return hottest_; }
    /// The colour for a share of `hottest`.
    static QColor heatColor(double share);

    scene::NodeLook ofNode(int node) const override;
    scene::LinkLook ofLink(int link) const override;
    bool isSelected(TensorId tensor) const override { return selectedTensors_.contains(tensor); }
    std::string badgeOf(int node) const override;

private:
    enum Flag : std::uint8_t { Selected = 1, Upstream = 2, Downstream = 4 };

    void flag(int node, Flag flag);
    bool has(int node, Flag flag) const { return node >= 0 && (flags_[node] & flag) != 0; }
    void trace(const std::vector<Object>& selection, Flag direction);

    std::shared_ptr<const scene::Scene> scene_;
    std::vector<std::uint8_t> flags_;
    std::unordered_set<TensorId> selectedTensors_;
    bool tracing_ = false;
    scene::Pick hover_;
    std::shared_ptr<const GraphOverlay> overlay_;
    std::unordered_map<int, GraphOverlay::Mark> marks_;
    std::optional<double> hottest_;
};

/// The canvas's colours in the window's present theme.
const scene::Palette& currentPalette();

} // namespace circlet::canvas
