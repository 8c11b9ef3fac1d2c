#pragma once

#include "core/scene/marks.h"
#include "core/scene/pick.h"

#include <unordered_set>

namespace circlet {
class Verification;
}

namespace circlet::canvas {

/// How the selection, its traces and the pointer show in one scene, on top of its marks.
class Emphasis final : public scene::Marks {
public:
    Emphasis() = default;
    explicit Emphasis(const std::shared_ptr<const scene::Scene>& scene)
        : Marks(scene), flags_(scene->cards.size()) {}

    void setSelection(const std::vector<Object>& objects, bool upstream, bool downstream);
    /// Takes null.
    void setVerification(const Verification* verification);
    void setHover(const scene::Pick& pick) { hover_ = pick; }
    const scene::Pick& hover() const { return hover_; }

    scene::NodeLook ofNode(int node, const scene::Palette& palette) const override;
    scene::LinkLook ofLink(int link) const override;
    bool isSelected(TensorId tensor) const override { return selectedTensors_.contains(tensor); }

private:
    enum Flag : std::uint8_t { Selected = 1, Upstream = 2, Downstream = 4 };

    void flag(int node, Flag flag);
    bool has(int node, Flag flag) const { return node >= 0 && (flags_[node] & flag) != 0; }
    void trace(const std::vector<Object>& objects, Flag direction);

    std::vector<std::uint8_t> flags_;
    std::unordered_set<TensorId> selectedTensors_;
    bool tracing_ = false;
    scene::Pick hover_;
};

/// The canvas's colours in the window's present theme.
const scene::Palette& currentPalette();

} // namespace circlet::canvas
