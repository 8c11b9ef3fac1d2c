#include "views/canvas/emphasis.h"

#include "core/scene/reach.h"
#include "core/verify/verify.h"
#include "views/theme.h"

namespace circlet::canvas {

const scene::Palette& currentPalette() {
    return scene::paletteFor(Theme::instance().isDark());
}

void Emphasis::flag(int node, Flag flag) {
    if (node >= 0) {
        flags_[node] |= flag;
    }
}

void Emphasis::setSelection(const std::vector<Object>& objects, bool upstream, bool downstream) {
    std::ranges::fill(flags_, 0);
    selectedTensors_.clear();
    std::vector<int> marked;
    for (const Object& object : objects) {
        const int node = scene().nodeOf(object);
        if (object.kind == Object::Kind::Tensor) {
            selectedTensors_.insert(object.tensor);
        }
        if (node < 0 || has(node, Selected)) {
            continue;
        }
        marked.push_back(node);
        if (object.kind == Object::Kind::Operator || scene().node(node).isTerminal()) {
            flag(node, Selected);
        }
    }
    selection = scene().indexOf(marked);
    tracing_ = !marked.empty() && (upstream || downstream);
    if (tracing_ && upstream) {
        trace(objects, Upstream);
    }
    if (tracing_ && downstream) {
        trace(objects, Downstream);
    }
}

void Emphasis::trace(const std::vector<Object>& objects, Flag direction) {
    const bool up = direction == Upstream;
    const scene::Structure& structure = *scene().structure;
    for (const OpId id : scene::reachable(scene().model, objects,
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

void Emphasis::setVerification(const Verification* verification) {
    std::vector<scene::Problem> found;
    if (verification != nullptr) {
        for (const Diagnostic& diagnostic : verification->diagnostics()) {
            found.push_back({diagnostic.place.object(), diagnostic.severity});
        }
    }
    setProblems(found);
}

scene::NodeLook Emphasis::ofNode(int node, const scene::Palette& palette) const {
    scene::NodeLook look = Marks::ofNode(node, palette);
    look.selected = has(node, Selected);
    look.hovered = hover_.node == node;
    look.faded = tracing_ && flags_[node] == 0;
    return look;
}

scene::LinkLook Emphasis::ofLink(int link) const {
    const scene::Link& ends = scene().link(link);
    if (isSelected(ends.tensor)) {
        return scene::LinkLook::Selected;
    }
    if (hover_.link >= 0 && scene().link(hover_.link).tensor == ends.tensor) {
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
