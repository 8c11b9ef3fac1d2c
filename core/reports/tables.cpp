#include "core/reports/tables.h"

#include "core/base/text.h"
#include "core/model/quantization_text.h"

#include <algorithm>
#include <numeric>

namespace circlet {
namespace {

// The two tables start alike.
constexpr std::size_t objectColumn = 0;
constexpr std::size_t typeColumn = 1;
constexpr std::size_t nameColumn = 2;
constexpr std::size_t shapeColumn = 3;
constexpr std::size_t firstOwnColumn = 4;

std::string roleOfTensor(const Model& model, TensorId id) {
    if (model.isInput(id) || model.isOutput(id)) {
        return !model.isOutput(id) ? "input" : model.isInput(id) ? "input and output" : "output";
    }
    if (model.tensor(id).isVariable) {
        return "variable";
    }
    return model.isConstant(id) ? "constant" : model.isReferenced(id) ? "activation" : "unused";
}

std::uint32_t slotOfObject(const Object& object) {
    return object.kind == Object::Kind::Operator ? object.op.slot() : object.tensor.slot();
}

} // namespace

ObjectTable::ObjectTable(Model model, Kind kind, const Progress& progress)
    : model_(std::move(model)), kind_(kind) {
    for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
        if (kind == Kind::Operators) {
            std::ranges::copy(operatorCosts(model_, subgraph, progress), std::back_inserter(costs_));
            for (const OpId id : model_.operators(subgraph)) {
                objects_.push_back(Object::of(id));
            }
        } else {
            for (const TensorId id : model_.tensors(subgraph)) {
                objects_.push_back(Object::of(id));
            }
        }
    }
    order_.resize(objects_.size());
    std::iota(order_.begin(), order_.end(), 0);
    indexRows();
}

const std::vector<ObjectTable::Column>& ObjectTable::columns() const {
    static const std::vector<Column> operators = {{"Operator"},
                                                  {"Type"},
                                                  {"Name"},
                                                  {"Output shape"},
                                                  {"Parameters", true},
                                                  {"Weight bytes", true},
                                                  {"Output bytes", true},
                                                  {"Multiply-adds", true}};
    static const std::vector<Column> tensors = {{"Tensor"},        {"Type"},        {"Name"},
                                                {"Shape"},         {"Role"},        {"Bytes", true},
                                                {"Readers", true}, {"Quantisation"}};
    return kind_ == Kind::Operators ? operators : tensors;
}

std::optional<std::size_t> ObjectTable::rowOf(const Object& object) const {
    const auto wanted = kind_ == Kind::Operators ? Object::Kind::Operator : Object::Kind::Tensor;
    if (object.kind != wanted || !exists(model_, object)) {
        return std::nullopt;
    }
    return rowsBySlot_[slotOfObject(object)];
}

ObjectTable::Cell ObjectTable::cell(std::size_t row, std::size_t column) const {
    return kind_ == Kind::Operators ? operatorCell(order_[row], column) : tensorCell(order_[row], column);
}

ObjectTable::Cell ObjectTable::operatorCell(std::size_t item, std::size_t column) const {
    const OpId id = objects_[item].op;
    const Tensor* output = model_.findTensor(model_.op(id).output());
    const OperatorCost& cost = costs_[item];
    switch (column) {
    case objectColumn: return objectName(model_, objects_[item]);
    case typeColumn: return printable(model_.typeName(id));
    case nameColumn: return printable(model_.name(id));
    case shapeColumn: return output != nullptr ? formatShape(output->dims()) : "";
    default:
        return std::array{cost.parameters, cost.weightBytes, cost.outputBytes,
                          cost.multiplyAdds}[column - firstOwnColumn];
    }
}

ObjectTable::Cell ObjectTable::tensorCell(std::size_t item, std::size_t column) const {
    const TensorId id = objects_[item].tensor;
    const Tensor& tensor = model_.tensor(id);
    const auto stored = static_cast<std::int64_t>(model_.data(id).size());
    switch (column) {
    case objectColumn: return objectName(model_, objects_[item]);
    case typeColumn: return nameOf(tensor.type);
    case nameColumn: return printable(tensor.name);
    case shapeColumn: return formatShape(tensor.dims());
    case firstOwnColumn: return roleOfTensor(model_, id);
    case firstOwnColumn + 1: return stored > 0 ? stored : tensorBytes(tensor);
    case firstOwnColumn + 2: return std::ssize(model_.consumers(id));
    default: return briefQuantization(tensor);
    }
}

ObjectTable::Cell ObjectTable::sortKey(std::size_t item, std::size_t column) const {
    const bool isOperator = kind_ == Kind::Operators;
    if (column == objectColumn) {
        return static_cast<std::int64_t>(item);
    }
    if (column == shapeColumn) {
        const Tensor* tensor =
            model_.findTensor(isOperator ? model_.op(objects_[item].op).output() : objects_[item].tensor);
        return tensor != nullptr ? elementCount(tensor->shape).value_or(-1) : -1;
    }
    return isOperator ? operatorCell(item, column) : tensorCell(item, column);
}

void ObjectTable::sort(std::size_t column, bool descending) {
    std::vector<Cell> keys;
    keys.reserve(objects_.size());
    for (std::size_t item = 0; item < objects_.size(); ++item) {
        keys.push_back(sortKey(item, column));
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, [&](std::size_t a, std::size_t b) {
        return descending ? keys[b] < keys[a] : keys[a] < keys[b];
    });
    indexRows();
}

void ObjectTable::indexRows() {
    rowsBySlot_.resize(kind_ == Kind::Operators ? model_.operatorSlots() : model_.tensorSlots());
    for (std::size_t row = 0; row < order_.size(); ++row) {
        rowsBySlot_[slotOfObject(object(row))] = row;
    }
}

std::string ObjectTable::csv() const {
    // Without the byte order mark, Excel misreads UTF-8.
    std::string text = "\xef\xbb\xbf";
    const auto endField = [&](std::size_t column) { text += column + 1 < columns().size() ? "," : "\r\n"; };
    for (std::size_t column = 0; column < columns().size(); ++column) {
        text += columns()[column].title;
        endField(column);
    }
    for (std::size_t row = 0; row < rowCount(); ++row) {
        for (std::size_t column = 0; column < columns().size(); ++column) {
            const Cell value = cell(row, column);
            const auto* number = std::get_if<std::int64_t>(&value);
            text += number != nullptr ? std::to_string(*number) : csvField(std::get<std::string>(value));
            endField(column);
        }
    }
    return text;
}

std::string csvField(std::string_view text) {
    std::string field;
    bool needsQuotes = false;
    // Where the list separator is a semicolon, a spreadsheet starts a cell after each one, quotes or not.
    bool startsCell = true;
    for (const char character : text) {
        if (startsCell && std::string_view("=+-@").find(character) != std::string_view::npos) {
            field += '\'';
        }
        startsCell = std::string_view(";\t\r\n").find(character) != std::string_view::npos ||
                     (startsCell && (character == ' ' || character == '"'));
        needsQuotes = needsQuotes || std::string_view(",;\"\t\r\n").find(character) != std::string_view::npos;
        field.append(character == '"' ? 2 : 1, character);
    }
    return needsQuotes ? '"' + field + '"' : field;
}

} // namespace circlet
