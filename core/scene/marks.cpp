#include "core/scene/marks.h"

#include "core/base/text.h"

#include <cmath>

namespace circlet::scene {
namespace {

constexpr std::size_t longestBadge = 24;

} // namespace

void Marks::Sum::add(const Sum& other, bool heatAdds) {
    kind = kind < 0 || (other.kind >= 0 && other.kind < kind) ? other.kind : kind;
    if (other.heat) {
        heat = heatAdds ? heat.value_or(0) + *other.heat : std::max(*other.heat, heat.value_or(0));
    }
    standing += other.standing;
}

Marks::Marks(std::shared_ptr<const Scene> scene) : scene_(std::move(scene)) {}

void Marks::add(OpId id, const Sum& sum, std::vector<Sum>& ofSubgraphs) {
    if (const int node = scene_->structure->nodeOf(id); node >= 0) {
        sums_[node].add(sum, heatAdds());
    } else if (scene_->model.contains(id)) {
        ofSubgraphs[scene_->model.subgraphOf(id)].add(sum, heatAdds());
    }
}

void Marks::addToCallers(const std::vector<Sum>& ofSubgraphs) {
    for (int subgraph = 0; subgraph < countOf(ofSubgraphs); ++subgraph) {
        Sum sum = ofSubgraphs[subgraph];
        if (coloring_ && coloring_->heatCoversCalls) {
            sum.heat.reset();
        }
        for (const int node : scene_->callersOf(subgraph)) {
            sums_[node].add(sum, heatAdds());
        }
    }
}

void Marks::setColoring(std::shared_ptr<const Coloring> coloring) {
    coloring_ = std::move(coloring);
    sums_.clear();
    std::vector<Sum> ofSubgraphs(scene_->model.subgraphCount());
    if (coloring_) {
        for (const auto& [id, mark] : coloring_->marks) {
            const bool standsOut = mark.kind >= 0 && coloring_->classes[mark.kind].standsOut;
            add(id, {mark.kind, mark.heat, standsOut ? 1 : 0}, ofSubgraphs);
        }
    } else if (scene_->precision->floatsStandOut()) {
        for (const OpId id : scene_->precision->floats) {
            add(id, {.standing = 1}, ofSubgraphs);
        }
    }
    addToCallers(ofSubgraphs);

    hottest_.reset();
    std::vector<int> standing;
    for (const auto& [node, sum] : sums_) {
        if (sum.heat) {
            hottest_ = std::max(hottest_.value_or(0), std::isfinite(*sum.heat) ? *sum.heat : 0);
        }
        if (sum.standing > 0) {
            standing.push_back(node);
        }
    }
    beacons = scene_->geometry ? scene_->indexOf(standing) : SpatialIndex();
    legend = coloring_ ? std::optional(legendOf(*coloring_, hottest_)) : std::nullopt;
}

void Marks::setProblems(std::span<const Problem> found) {
    problems.clear();
    for (const Problem& problem : found) {
        if (problem.severity != Severity::Note) {
            for (const int node : scene_->nodesHolding(problem.object)) {
                Severity& worst = problems.try_emplace(node, problem.severity).first->second;
                worst = std::max(worst, problem.severity);
            }
        }
    }
}

Rgb Marks::tintOf(const Sum& sum, const Palette& palette) const {
    if (sum.heat) {
        return palette.heatColor(*sum.heat / (hottest_.value_or(0) > 0 ? hottest_.value_or(0) : 1));
    }
    return sum.kind >= 0 ? palette.of(coloring_->classes[sum.kind].hue)
                         : mix(palette.nodeBorder, palette.node, 0.45);
}

Rgb Marks::colorOf(std::span<const OpId> operators, const Palette& palette) const {
    if (!coloring_) {
        return palette.of(familyOf(scene_->model, operators));
    }
    Sum sum;
    for (const OpId id : operators) {
        const int node = scene_->structure->nodeOf(id);
        const auto shown = node >= 0 && scene_->node(node).group < 0 ? sums_.find(node) : sums_.end();
        if (shown != sums_.end()) {
            sum.add(shown->second, heatAdds());
        } else if (const auto own = coloring_->marks.find(id); own != coloring_->marks.end()) {
            sum.add({own->second.kind, own->second.heat}, heatAdds());
        }
    }
    return tintOf(sum, palette);
}

NodeLook Marks::ofNode(int node, const Palette& palette) const {
    const auto found = sums_.find(node);
    const Sum sum = found == sums_.end() ? Sum() : found->second;
    NodeLook look;
    if (coloring_ && !scene_->node(node).isTerminal()) {
        look.tint = tintOf(sum, palette);
    }
    if (sum.standing > 0) {
        look.beacon = look.tint.value_or(palette.floatParts);
    }
    return look;
}

std::string Marks::badgeOf(int node) const {
    const auto found = sums_.find(node);
    if (found == sums_.end()) {
        return {};
    }
    const Sum& sum = found->second;
    const Node& shown = scene_->node(node);
    const bool holdsOthers = shown.kind == Node::Kind::Group ||
                             std::ranges::count(scene_->card(node).rows, Row::Kind::Call, &Row::kind) > 0;
    if (!coloring_) {
        return sum.standing == 0 ? "" : holdsOthers ? formatCount(sum.standing) + " in float" : "float";
    }
    const auto own = coloring_->marks.find(shown.op);
    std::string text =
        shown.kind == Node::Kind::Operator && own != coloring_->marks.end() ? own->second.badge : "";
    if (text.empty() && sum.heat && coloring_->describe) {
        text = coloring_->describe(*sum.heat);
    } else if (text.empty() && holdsOthers && sum.standing > 0) {
        text = formatCount(sum.standing) + " inside";
    }
    return elided(printable(text), longestBadge);
}

} // namespace circlet::scene
