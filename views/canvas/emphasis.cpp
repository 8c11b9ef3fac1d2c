#include "views/canvas/emphasis.h"

#include "core/base/text.h"
#include "core/scene/reach.h"
#include "core/verify/verify.h"
#include "views/theme.h"

#include <cmath>

namespace circlet::canvas {
namespace {

constexpr std::size_t longestBadge = 24;

} // namespace

const scene::Palette& currentPalette() {
    return scene::paletteFor(Theme::instance().isDark());
}

void Emphasis::setScene(std::shared_ptr<const scene::Scene> scene) {
    *this = {};
    scene_ = std::move(scene);
    flags_.resize(scene_->cards.size());
}

void Emphasis::flag(int node, Flag flag) {
    if (node >= 0) {
        flags_[node] |= flag;
    }
}

void Emphasis::setSelection(const std::vector<Object>& selection, bool upstream, bool downstream) {
    std::ranges::fill(flags_, 0);
    selectedTensors_.clear();
    tracing_ = false;
    for (const Object& object : selection) {
        const int node = scene_->nodeOf(object);
        tracing_ = tracing_ || (node >= 0 && (upstream || downstream));
        if (object.kind == Object::Kind::Tensor) {
            selectedTensors_.insert(object.tensor);
        }
        if (node >= 0 && (object.kind == Object::Kind::Operator || scene_->node(node).isTerminal())) {
            flag(node, Selected);
        }
    }
    if (tracing_ && upstream) {
        trace(selection, Upstream);
    }
    if (tracing_ && downstream) {
        trace(selection, Downstream);
    }
}

void Emphasis::trace(const std::vector<Object>& selection, Flag direction) {
    const bool up = direction == Upstream;
    const scene::Structure& structure = *scene_->structure;
    for (const OpId id : scene::reachable(scene_->model, selection,
                                          up ? scene::Direction::Upstream : scene::Direction::Downstream)) {
        flag(structure.nodeOf(id), direction);
    }
    for (const auto& [tensor, node] : up ? structure.inputNodes : structure.outputNodes) {
        for (const int link : (up ? structure.leaving : structure.arriving)[node]) {
            if (has(up ? structure.links[link].to : structure.links[link].from, direction) ||
                isSelected(tensor)) {
                flag(node, direction);
            }
        }
    }
}

void Emphasis::setProblems(const Verification* verification) {
    problems.clear();
    if (verification == nullptr) {
        return;
    }
    // Errors come first, and the first at a node stays.
    for (const Diagnostic& diagnostic : verification->diagnostics()) {
        const int node = scene_->nodeOf(diagnostic.place.object());
        if (node >= 0 && diagnostic.severity != Severity::Note) {
            problems.emplace(node, diagnostic.severity);
        }
    }
}

void Emphasis::setOverlay(std::shared_ptr<const GraphOverlay> overlay) {
    overlay_ = std::move(overlay);
    marks_.clear();
    hottest_.reset();
    if (!overlay_ || !scene_->model.hasSubgraph(scene_->settings.subgraph)) {
        return;
    }
    for (const OpId id : scene_->model.operators(scene_->settings.subgraph)) {
        const int node = scene_->structure->nodeOf(id);
        const auto found = overlay_->marks.find(id);
        if (node < 0 || found == overlay_->marks.end()) {
            continue;
        }
        const GraphOverlay::Mark& mark = found->second;
        GraphOverlay::Mark& shown = marks_[node];
        shown.tint = shown.tint.isValid() ? shown.tint : mark.tint;
        shown.badge = scene_->node(node).kind == scene::Node::Kind::Operator ? mark.badge : QString();
        if (mark.heat) {
            const double before = shown.heat.value_or(0);
            shown.heat = overlay_->heatAdds ? before + *mark.heat : std::max(*mark.heat, before);
            hottest_ = std::max(hottest_.value_or(0), std::isfinite(*shown.heat) ? *shown.heat : 0);
        }
    }
}

/// A few operators often hold most of an amount: the root keeps the others apart.
QColor Emphasis::heatColor(double share) {
    return theme::heat(std::isfinite(share) ? std::sqrt(std::clamp(share, 0.0, 1.0)) : 1);
}

scene::NodeLook Emphasis::ofNode(int node) const {
    scene::NodeLook look{.selected = has(node, Selected),
                         .hovered = hover_.node == node,
                         .faded = tracing_ && flags_[node] == 0};
    if (!overlay_ || scene_->node(node).isTerminal()) {
        return look;
    }
    look.tint = scene::mix(currentPalette().nodeBorder, currentPalette().node, 0.45);
    if (const auto found = marks_.find(node); found != marks_.end()) {
        const GraphOverlay::Mark& mark = found->second;
        const double scale = hottest_.value_or(0) > 0 ? hottest_.value_or(0) : 1;
        if (const QColor color = mark.heat ? heatColor(*mark.heat / scale) : mark.tint; color.isValid()) {
            look.tint = color.rgb() & RGB_MASK;
        }
    }
    return look;
}

std::string Emphasis::badgeOf(int node) const {
    const auto found = marks_.find(node);
    if (found == marks_.end()) {
        return {};
    }
    const GraphOverlay::Mark& mark = found->second;
    const QString text =
        mark.badge.isEmpty() && mark.heat && overlay_->describe ? overlay_->describe(*mark.heat) : mark.badge;
    return elided(printable(text.toStdString()), longestBadge);
}

scene::LinkLook Emphasis::ofLink(int link) const {
    const scene::Link& ends = scene_->link(link);
    if (isSelected(ends.tensor)) {
        return scene::LinkLook::Selected;
    }
    if (hover_.link >= 0 && scene_->link(hover_.link).tensor == ends.tensor) {
        return scene::LinkLook::Hovered;
    }
    if (has(ends.to, Upstream) && has(ends.from, Upstream)) {
        return scene::LinkLook::Upstream;
    }
    if (has(ends.from, Downstream) && has(ends.to, Downstream)) {
        return scene::LinkLook::Downstream;
    }
    if (has(ends.from, Selected) || has(ends.to, Selected)) {
        return scene::LinkLook::Selected;
    }
    return tracing_ ? scene::LinkLook::Faded : scene::LinkLook::Plain;
}

} // namespace circlet::canvas
