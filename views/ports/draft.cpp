#include "views/ports/draft.h"

#include "core/base/text.h"
#include "core/edit/ports/layout.h"
#include "core/edit/ports/record.h"
#include "core/edit/script/names.h"
#include "core/syntax/values.h"

#include <fmt/format.h>

namespace circlet::ports {
namespace {

/// Of an `interface` line, in the order of the fields. The shape has a line of its own.
constexpr std::array words{"name", "signature_name", "type",   "range",
                           "mean", "deviation",      "layout", "channels"};

std::string argumentOf(Field field, std::string text) {
    if (field == Field::Name || field == Field::SignatureName) {
        return inQuotes(text);
    }
    if (field != Field::Range && field != Field::Mean && field != Field::Deviation) {
        return text;
    }
    if (const std::size_t to = text.find(" to "); to != std::string::npos) {
        text.replace(to, 4, ", ");
    }
    const std::vector<float> numbers = script::parseFloats(text);
    return numbers.empty() ? (field == Field::Deviation ? "1" : "0")
                           : numbersText({numbers.begin(), numbers.end()});
}

} // namespace

Draft::Row::Row(const Model& model, Side ofSide, std::size_t atPosition, TensorId tensor)
    : side(ofSide), position(atPosition), id(tensor) {
    const Shape dims = model.tensor(id).dims();
    const PortRecord record = recordOf(model, side, id);
    const int axis = channelAxisOf(model, side, id);
    const bool isReal = quantized::encodingOf(model, id).has_value();
    const auto offer = [this](Field field, bool applies, const std::string& text) {
        now_[index(field)] = applies ? std::optional(text) : std::nullopt;
    };
    offer(Field::Name, true, printable(model.tensor(id).name));
    offer(Field::SignatureName, true, printable(aliasOf(model, side, id)));
    offer(Field::Type, isReal, nameOf(model.tensor(id).type));
    offer(Field::Range, isReal, "");
    offer(Field::Mean, isReal && side == Side::Inputs, fieldText(record.scaling.mean));
    offer(Field::Deviation, isReal && side == Side::Inputs, fieldText(record.scaling.deviation));
    offer(Field::Layout, dims.size() == 4, axis == 1 ? "NCHW" : "NHWC");
    offer(Field::Channels, dims.size() >= 3 && dims[static_cast<std::size_t>(axis)] == 3,
          record.reversed ? "reversed" : "original");
    offer(Field::Shape, side == Side::Inputs, script::shapeArgument(dims));
}

bool Draft::Row::isChanged() const {
    for (std::size_t field = 0; field < fieldCount; ++field) {
        if (isChanged(static_cast<Field>(field))) {
            return true;
        }
    }
    return false;
}

void Draft::Row::set(Field field, const std::string& text) {
    if (has(field)) {
        entered_[index(field)] = text;
    }
    if (field == Field::Type && text == nameOf(TensorType::FLOAT32)) {
        entered_[index(Field::Range)].reset();
    }
}

Draft::Draft(const Model& model, int subgraph) : model_(model), subgraph_(subgraph) {
    for (const Side side : {Side::Inputs, Side::Outputs}) {
        const std::vector<TensorId>& list = boundaryOf(model, subgraph, side);
        for (std::size_t position = 0; position < list.size(); ++position) {
            if (model.contains(list[position])) {
                rows_.emplace_back(model, side, position, list[position]);
            }
        }
    }
}

bool Draft::canMove(std::size_t row, int step) const {
    const std::size_t other = row + static_cast<std::size_t>(step);
    return row < rows_.size() && other < rows_.size() && rows_[other].side == rows_[row].side;
}

std::size_t Draft::move(std::size_t row, int step) {
    const std::size_t other = canMove(row, step) ? row + static_cast<std::size_t>(step) : row;
    std::swap(rows_.at(row), rows_.at(other));
    return other;
}

bool Draft::isReordered(Side side) const {
    const auto isOutOfOrder = [side](const Row& a, const Row& b) {
        return a.side == side && b.side == side && a.position > b.position;
    };
    return std::ranges::adjacent_find(rows_, isOutOfOrder) != rows_.end();
}

bool Draft::isChanged() const {
    return isReordered(Side::Inputs) || isReordered(Side::Outputs) ||
           std::ranges::any_of(rows_, [](const Row& row) { return row.isChanged(); });
}

std::string Draft::referenceTo(const Row& row) const {
    return fmt::format("sg:{}.{}[{}]", subgraph_, row.side == Side::Inputs ? "inputs" : "outputs",
                       row.position);
}

// Sizes come first, since they were entered in the present layout, and the order last, since lines go by
// position.
std::vector<std::string> Draft::lines() const {
    std::vector<std::string> lines;
    std::string sizes;
    for (const Row& row : rows_) {
        if (row.isChanged(Field::Shape)) {
            sizes += fmt::format(" {} {}", referenceTo(row),
                                 script::shapeArgument(parseShape(row.text(Field::Shape))));
        }
        std::string changes;
        for (std::size_t index = 0; index < words.size(); ++index) {
            if (const auto field = static_cast<Field>(index); row.isChanged(field)) {
                changes += fmt::format(" {}={}", words[index], argumentOf(field, row.text(field)));
            }
        }
        if (!changes.empty()) {
            lines.push_back("interface " + referenceTo(row) + changes);
        }
    }
    if (!sizes.empty()) {
        lines.insert(lines.begin(), "resize" + sizes);
    }
    for (const Side side : {Side::Inputs, Side::Outputs}) {
        std::vector<std::string> order;
        for (const Row& row : rows_) {
            if (row.side == side) {
                order.push_back(referenceTo(row));
            }
        }
        if (isReordered(side)) {
            lines.push_back(fmt::format("set sg:{}.{} [{}]", subgraph_,
                                        side == Side::Inputs ? "inputs" : "outputs", joined(order, ", ")));
        }
    }
    return lines;
}

std::string fieldText(const std::vector<double>& numbers) {
    const std::string text = numbersText(numbers);
    return numbers.size() == 1 ? text : text.substr(1, text.size() - 2);
}

} // namespace circlet::ports
