#pragma once

#include "core/ops/definition.h"
#include "core/scene/structure.h"
#include "core/scene/text_measure.h"

namespace circlet::scene {

/// In points.
namespace metrics {
inline constexpr float headerHeight = 26;
inline constexpr float rowHeight = 17;
/// Above the first row and below the last.
inline constexpr float rowMargin = 3;
inline constexpr float padding = 9;
inline constexpr float cornerRadius = 6;
inline constexpr float labelHeight = 14;
/// Between an edge and its label.
inline constexpr float labelGap = 5;
/// The plus or minus of a group.
inline constexpr float signWidth = 16;
/// Around what an open group holds; there is more on the side of its title.
inline constexpr float frameMargin = 10;
inline constexpr float frameHeadroom = 24;
} // namespace metrics

/// All its text is `printable`.
struct Row {
    enum class Kind : std::uint8_t {
        Plain,
        Constant,
        /// An input that nothing gives a value.
        Missing,
        /// In place of an edge from far above, or of those to far below.
        StubIn,
        StubOut,
        /// Leads to `subgraph`.
        Call,
    };

    std::string label;
    std::string value;
    Kind kind = Kind::Plain;
    TensorId tensor;
    int slot = -1;
    int subgraph = -1;

    bool isLink() const { return kind == Kind::StubIn || kind == Kind::StubOut || kind == Kind::Call; }
    bool operator==(const Row&) const = default;
};

/// What a node says, and how large it is.
struct Card {
    struct Label {
        TensorId tensor;
        std::string text;
        /// A second line, or empty.
        std::string scale;
        float width = 0;

        float height() const { return (scale.empty() ? 1.0F : 2.0F) * metrics::labelHeight; }
        bool operator==(const Label&) const = default;
    };

    struct OperandMark {
        int slot = 0;
        /// Its name if that is one letter, or else 0.
        char letter = 0;

        bool operator==(const OperandMark&) const = default;
    };

    std::string title;
    /// At the right of the header: a fused activation, or a type.
    std::string detail;
    std::vector<Row> rows;
    /// For the edges that leave it.
    std::vector<Label> labels;
    /// Its inputs, where their order matters.
    std::vector<OperandMark> operands;
    layout::Box box;
    Family family = Family::Other;

    /// What is written at the arrowhead of an input; empty for nothing.
    std::string markOf(int slot) const;

    bool operator==(const Card&) const = default;
};

/// "1×56×56×64", with the type in front unless it is FLOAT32.
std::string shapeLabel(const Tensor& tensor);
/// "0.0235 × (q + 128)": the real value of a stored q. Empty unless the tensor is quantised.
std::string scaleLabel(const Tensor& tensor);

/// The real values of a small quantised constant, to four digits: "0.1667", "[0.5, -1]". Nothing for any
/// other tensor.
std::optional<std::string> realValuesText(const Model& model, TensorId id, std::int64_t mostValues);

/// That of the operator; of several, the first in the list of families, where layers precede reshapes.
Family familyOf(const Model& model, std::span<const OpId> operators);

/// Without a size.
Card describeNode(const Model& model, const Settings& settings, const Structure& structure, int node);
/// Sets `box`, and the widths of the labels.
void measureCard(Card& card, const Structure& structure, int node, const TextMeasure& measure,
                 bool horizontal);

} // namespace circlet::scene
