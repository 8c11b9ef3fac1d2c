#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/quantization_text.h"
#include "views/inspector/pages.h"
#include "views/object_text.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

constexpr auto typeKeepsBytes = "type-keeps-bytes";
constexpr auto quantizationKeepsValues = "quantization-keeps-values";
/// Shown in their operator without being asked for.
constexpr std::int64_t fewValues = 16;
/// More than these are not edited as one line of text.
constexpr std::int64_t mostListed = 2048;

template <class Number>
std::string listText(const std::vector<Number>& numbers) {
    std::vector<std::string> items;
    for (const Number number : std::span(numbers).first(std::min<std::size_t>(numbers.size(), mostListed))) {
        if constexpr (std::is_floating_point_v<Number>) {
            items.push_back(formatNumber(number));
        } else {
            items.push_back(std::to_string(number));
        }
    }
    return items.size() == 1 ? items[0]
                             : "[" + joined(items, ", ") + (numbers.size() > items.size() ? ", …]" : "]");
}

class TensorRows {
public:
    TensorRows(Session& session, TensorView view)
        : session_(session), model_(session.model()), view_(std::move(view)),
          tensor_(model_.tensor(view_.id)), constant_(model_.isConstant(view_.id)) {}

    /// Empty unless others would be touched by an edit.
    Rows sharing() {
        const std::size_t readers = view_.throughOperator ? model_.consumers(view_.id).size() : 1;
        const std::size_t onBuffer = model_.data(view_.id).empty() ? 1 : model_.useCount(tensor_.buffer);
        if (!constant_ || (readers <= 1 && onBuffer <= 1)) {
            return {};
        }
        Row row = session_.switchRow(
            allReadersSwitch, tr("edits reach"),
            {view_.throughOperator ? tr("only this operator") : tr("only this tensor"), tr("all readers")});
        row.toolTip = displayText(fmt::format("Shared: it has {}, and its buffer has {}.",
                                              counted(std::ssize(model_.consumers(view_.id)), "reader"),
                                              counted(static_cast<std::int64_t>(onBuffer), "tensor")));
        return {row};
    }

    Rows identity() {
        // Shapes follow a change through the whole graph.
        const bool large = model_.operatorCount() > 10'000;
        const bool keepsBytes = session_.isOn(typeKeepsBytes);
        Rows rows{stringRow(session_, "name", tensor_.name, view_.path + ".name", reach()),
                  enumRow("type", schema::enumeration("TensorType"), nameOf(tensor_.type),
                          set("type", constant_ && keepsBytes ? " keep-bytes" : "", large || isHeavy()))};
        if (constant_) {
            rows.push_back(session_.switchRow(typeKeepsBytes, tr("on a change"),
                                              {tr("keep the values"), tr("keep the bytes")}));
            rows.back().indent = 1;
            rows.back().toolTip = tr("A new type converts the values, or reads the same bytes anew");
        }
        rows.push_back(fieldRow("shape", tensor_.hasShape ? formatList(tensor_.dims()) : "none",
                                set("shape", {}, large)));
        rows.back().toolTip = tr("[1, 224, 224, 3] or 1x224x224x3. A dynamic dimension is -1 or ?");
        return rows;
    }

    Rows values() {
        if (!constant_) {
            return {};
        }
        try {
            return readableValues();
        } catch (const Error& error) {
            return {paragraphRow("unreadable",
                                 tr("The values cannot be read: %1").arg(displayText(error.what())))};
        }
    }

    Rows quantization() {
        const Quantization stored = tensor_.quantization ? *tensor_.quantization : Quantization();
        Rows rows{numbersRow("scale", stored.scale)};
        if (!stored.scale.empty() || !stored.zeroPoint.empty()) {
            rows.push_back(numbersRow("zero_point", stored.zeroPoint));
        }
        if (stored.scale.size() > 1 || stored.quantizedDimension != 0) {
            rows.push_back(numbersRow("quantized_dimension", std::vector{stored.quantizedDimension}));
        }
        if (!stored.min.empty() || !stored.max.empty()) {
            rows.push_back(numbersRow("min", stored.min));
            rows.push_back(numbersRow("max", stored.max));
        }
        if (const std::optional<RealRange> range = realRangeOf(tensor_)) {
            rows.push_back(textRow(tr("real range"), formatRange(*range)));
        }
        if (stored.scale.size() > 1) {
            rows.push_back(actionRow("table", tr("View and edit all %L1").arg(stored.scale.size()),
                                     showTensor(session_, view_.id, "view-scales")));
            rows.back().label = " ";
        }
        addQuantizationDetails(rows, stored.details);
        if (rows.size() > 1) {
            rows.front().actions.push_back({tr("Remove the quantisation"),
                                            [commit = setQuantization("quantization")] { commit("none"); },
                                            "close"});
        }
        if (constant_ && (rows.size() > 1 || isInteger(tensor_.type))) {
            rows.push_back(session_.switchRow(quantizationKeepsValues, tr("on a change"),
                                              {tr("keep the bytes"), tr("keep the values")}));
            rows.back().toolTip =
                tr("New parameters leave the stored numbers, or quantise the real values anew");
        }
        return rows;
    }

    Rows storage() {
        Rows rows{fieldRow("shape_signature",
                           tensor_.shapeSignature.empty() ? "none" : formatList(tensor_.shapeSignature),
                           set("shape_signature")),
                  textRow(tr("stored shape"), formatList(tensor_.shape)),
                  flagRow("is_variable", tensor_.isVariable, set("is_variable")),
                  flagRow("has_rank", tensor_.hasRank, set("has_rank")),
                  textRow("buffer", fmt::format("{}, {}", model_.indexOf(tensor_.buffer),
                                                formatBytes(model_.data(view_.id).size())))};
        if (tensor_.compression != CompressionType::NONE) {
            rows.push_back(textRow(
                "compression_type",
                schema::enumeration("CompressionType").nameOf(static_cast<int>(tensor_.compression))));
        }
        if (tensor_.sparsity) {
            rows.push_back(textRow("traversal_order", listText(tensor_.sparsity->traversalOrder)));
            rows.push_back(textRow("block_map", listText(tensor_.sparsity->blockMap)));
        }
        return rows;
    }

private:
    bool isHeavy() const { return model_.data(view_.id).size() > (1 << 20); }
    std::string reach() const { return constant_ && session_.isOn(allReadersSwitch) ? " all-readers" : ""; }

    Commit set(const std::string& field, const std::string& keep = {}, bool slow = false) const {
        return session_.set(view_.path + "." + field, keep + reach(), slow);
    }

    Commit setQuantization(const std::string& field) const {
        const bool keepsValues = constant_ && session_.isOn(quantizationKeepsValues);
        return set(field, keepsValues ? " keep-values" : "", keepsValues && isHeavy());
    }

    template <class Number>
    Row numbersRow(const char* field, const std::vector<Number>& numbers) const {
        const auto commit = [set = setQuantization(field)](const QString& text) {
            set(text.trimmed().isEmpty() ? "[]" : text);
        };
        Row row = fieldRow(field, numbers.empty() ? "" : listText(numbers), commit);
        row.kind = std::ssize(numbers) > mostListed ? Row::Kind::Text : Row::Kind::Field;
        row.placeholder = tr("none");
        row.toolTip = numbers.size() > 1 ? displayText(counted(std::ssize(numbers), "channel")) : QString();
        return row;
    }

    void addQuantizationDetails(Rows& rows, const QuantizationDetails& details) const {
        using Kind = QuantizationDetails::Kind;
        if (details.kind == Kind::Custom) {
            rows.push_back(textRow("custom", formatBytes(details.custom.size())));
        } else if (details.kind == Kind::Mx) {
            rows.push_back(textRow(tr("MX axis"), std::to_string(details.axis)));
        } else if (details.kind != Kind::None) {
            rows.push_back(textRow("block_size", std::to_string(details.blockSize)));
            rows.push_back(tensorLink(session_, "scales", "scales", details.scales));
            rows.push_back(tensorLink(session_, "zero_points", "zero_points", details.zeroPoints));
        }
    }

    Rows readableValues() {
        if (const std::optional<std::string> reason = whyUnreadable(model_, view_.id)) {
            fail("{}", *reason);
        }
        const std::int64_t count = elementCount(tensor_.shape).value_or(0);
        Rows rows;
        if (count <= mostListed && !isHeavy()) {
            const Array array = readConstant(model_, view_.id);
            rows.push_back(fieldRow("values", formatValues(array, mostListed), set("values")));
        } else if (!tensor_.sparsity && tensor_.type != TensorType::STRING) {
            const Array start = readConstantRange(model_, view_.id, 0, fewValues + 1);
            rows.push_back(textRow("values", formatValues(start, fewValues)));
        }
        if (count > fewValues) {
            rows.push_back(actionRow("view", tr("View and edit all %L1").arg(count),
                                     showTensor(session_, view_.id, "view-tensor")));
            rows.back().label = " ";
        }
        return rows;
    }

    Session& session_;
    const Model& model_;
    TensorView view_;
    const Tensor& tensor_;
    bool constant_;
};

Rows connectionRows(Session& session, TensorId id) {
    const Model& model = session.model();
    Rows rows;
    const std::span<const OpId> producers = model.producers(id);
    for (std::size_t i = 0; i < session.shownOf("producers", producers.size()); ++i) {
        rows.push_back(operatorLink(session, QString("producer%1").arg(i), tr("made by"), producers[i]));
    }
    session.addMoreRow(rows, "producers", producers.size());
    std::ranges::move(readerRows(session, "readers", id), std::back_inserter(rows));
    const std::string path = objectName(model, Object::of(id));
    for (const std::string side : {"input", "output"}) {
        const auto line = [side, path](const std::string& text) {
            return fmt::format("{}mark-{} {}", text == "true" ? "" : "un", side, path);
        };
        const bool marked = side == "input" ? model.isInput(id) : model.isOutput(id);
        if (marked ||
            (side == "output" ? !model.isConstant(id) : producers.empty() && !model.isConstant(id))) {
            rows.push_back(flagRow(displayText("graph " + side), marked, session.edit(line)));
        }
    }
    return rows;
}

QString tensorRole(const Model& model, TensorId id) {
    if (model.isConstant(id)) {
        return tr("Constant");
    }
    if (model.isInput(id) || model.isOutput(id)) {
        return model.isInput(id) ? tr("Input") : tr("Output");
    }
    return model.tensor(id).isVariable ? tr("Variable") : tr("Tensor");
}

Rows concatenated(std::initializer_list<Rows> parts) {
    Rows rows;
    for (const Rows& part : parts) {
        rows.insert(rows.end(), part.begin(), part.end());
    }
    return rows;
}

} // namespace

Rows constantRows(Session& session, const TensorView& tensor, bool expanded) {
    TensorRows rows(session, tensor);
    if (expanded) {
        return concatenated({rows.identity(), rows.values(), rows.quantization(), rows.sharing()});
    }
    // Axes and paddings are read at a glance, and learnt weights are not.
    const Tensor& constant = session.model().tensor(tensor.id);
    const bool plainIntegers = isInteger(constant.type) && !constant.isQuantized();
    const bool few = elementCount(constant.shape).value_or(0) <= (plainIntegers ? fewValues : 4);
    return few ? concatenated({rows.values(), rows.sharing()}) : Rows();
}

Page tensorPage(Session& session, TensorId id) {
    const Model& model = session.model();
    const Object object = Object::of(id);
    const std::string path = objectName(model, object);
    TensorRows rows(session, {id, path});
    return {.title = tensorRole(model, id),
            .reference = displayText(path),
            .icon = objectIcon(model, object),
            .sections = {{"summary",
                          {},
                          concatenated({problemRows(session, object), rows.identity(), rows.values(),
                                        rows.sharing()})},
                         {"quantization", tr("Quantisation"), rows.quantization()},
                         {"described", tr("From the metadata"), describedRows(session, id)},
                         {"connections", tr("Connections"), connectionRows(session, id)},
                         {"storage", tr("Storage"), rows.storage(), true}}};
}

} // namespace circlet::inspector
