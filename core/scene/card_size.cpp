#include "core/scene/card.h"

#include <algorithm>
#include <cmath>

namespace circlet::scene {
namespace {

constexpr float narrowestCard = 80;
/// Widths come in steps: cards line up, and most edits leave the layout alone.
constexpr float widthStep = 16;
constexpr float columnGap = 12;
/// Before a card whose inputs are marked, edges run straight for so long.
constexpr float operandRoom = 12;
/// How far a label may reach into the gap beside its card.
constexpr float overhang = 18;

float widthOfText(const Card& card, const Node& node, const TextMeasure& measure) {
    const auto pair = [&](const std::string& left, TextStyle leftStyle, const std::string& right,
                          TextStyle style) {
        return measure.widthOf(left, leftStyle) +
               (right.empty() ? 0 : columnGap + measure.widthOf(right, style));
    };
    float width = pair(card.title, TextStyle::Title, card.detail, TextStyle::Label);
    width += node.kind == Node::Kind::Operator ? 0 : metrics::signWidth;
    for (const Row& row : card.rows) {
        width = std::max(width, pair(row.label, TextStyle::Row, row.value, TextStyle::Row));
    }
    return width + 2 * metrics::padding;
}

/// How many of the open groups around a node have nothing at the far end of any of these links. Their
/// frames may begin, or end, at the node.
float framesAt(const Structure& structure, int node, std::span<const int> links) {
    const int depth = structure.depthOf(structure.nodes[node].parent);
    int shared = 0;
    for (const int index : links) {
        if (const Link& link = structure.links[index]; !link.stub && shared < depth) {
            shared = std::max(shared, structure.depthOf(structure.commonGroup(link.from, link.to)));
        }
    }
    return static_cast<float>(depth - shared);
}

} // namespace

void measureCard(Card& card, const Structure& structure, int node, const TextMeasure& measure,
                 bool horizontal) {
    layout::Box& box = card.box;
    const auto rows = static_cast<float>(card.rows.size());
    box.width = std::max(narrowestCard, widthOfText(card, structure.nodes[node], measure));
    box.height = metrics::headerHeight + (rows > 0 ? rows * metrics::rowHeight + 2 * metrics::rowMargin : 0);

    float widest = 0;
    float tallest = 0;
    for (Card::Label& label : card.labels) {
        label.width = std::max(measure.widthOf(label.text, TextStyle::Label),
                               measure.widthOf(label.scale, TextStyle::Label));
        tallest = std::max(tallest, label.height());
        widest = std::max(widest, label.width + metrics::labelGap);
    }
    const auto labels = static_cast<float>(card.labels.size());
    if (horizontal) {
        box.height = std::max(box.height, labels * (tallest + 4));
        box.tail = std::ceil(widest / widthStep) * widthStep;
    } else {
        box.width =
            std::max(box.width, labels * std::max(widest + metrics::labelGap, 2 * (widest - overhang)));
        box.tail = tallest;
    }
    box.width = std::ceil(box.width / widthStep) * widthStep;
    box.headroom = framesAt(structure, node, structure.arriving[node]) *
                   (horizontal ? metrics::frameMargin : metrics::frameHeadroom);
    box.headroom += card.operands.empty() ? 0 : operandRoom;
    box.footroom = framesAt(structure, node, structure.leaving[node]) * metrics::frameMargin;
}

} // namespace circlet::scene
