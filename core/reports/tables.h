// The operators or the tensors of a model as rows, for the window and for CSV.
#pragma once

#include "core/analysis/cost.h"
#include "core/model/object.h"

#include <variant>

namespace circlet {

class ObjectTable {
public:
    enum class Kind : std::uint8_t { Operators, Tensors };
    /// Texts are `printable`.
    using Cell = std::variant<std::string, std::int64_t>;
    struct Column {
        std::string_view title;
        bool isNumber = false;
    };

    ObjectTable(Model model, Kind kind, const Progress& progress = {});

    const Model& model() const { return model_; }
    Kind kind() const { return kind_; }
    const std::vector<Column>& columns() const;
    std::size_t rowCount() const { return order_.size(); }
    Object object(std::size_t row) const { return objects_[order_[row]]; }
    std::optional<std::size_t> rowOf(const Object& object) const;
    Cell cell(std::size_t row, std::size_t column) const;

    /// Equal rows stay in file order, which is that of the first column. Shapes sort by their element count.
    void sort(std::size_t column, bool descending);
    std::string csv() const;

private:
    Cell operatorCell(std::size_t item, std::size_t column) const;
    Cell tensorCell(std::size_t item, std::size_t column) const;
    Cell sortKey(std::size_t item, std::size_t column) const;
    void indexRows();

    Model model_;
    Kind kind_;
    /// These two are in file order.
    std::vector<Object> objects_;
    std::vector<OperatorCost> costs_;
    std::vector<std::size_t> order_;
    std::vector<std::size_t> rowsBySlot_;
};

/// Quoted where need be. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csvField(std::string_view text);

} // namespace circlet
