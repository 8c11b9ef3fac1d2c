// Changes of inputs and outputs that have been entered and not yet applied, and the script lines for them.
#pragma once

#include "core/edit/boundary.h"

#include <array>

namespace circlet::ports {

enum class Field : std::uint8_t {
    Name,
    SignatureName,
    Type,
    Range,
    Mean,
    Deviation,
    Layout,
    Channels,
    Shape
};
inline constexpr std::size_t fieldCount = static_cast<std::size_t>(Field::Shape) + 1;

class Draft {
public:
    class Row {
    public:
        Row(const Model& model, Side ofSide, std::size_t atPosition, TensorId tensor);

        bool has(Field field) const { return now_[index(field)].has_value(); }
        /// As entered, or else as the model has it.
        std::string text(Field field) const {
            return entered_[index(field)].value_or(now_[index(field)].value_or(""));
        }
        bool isChanged(Field field) const { return text(field) != now_[index(field)].value_or(""); }
        bool isChanged() const;
        /// It does nothing for a field that the row does not have.
        void set(Field field, const std::string& text);

        Side side;
        /// In the model.
        std::size_t position;
        TensorId id;

    private:
        static std::size_t index(Field field) { return static_cast<std::size_t>(field); }

        std::array<std::optional<std::string>, fieldCount> now_;
        std::array<std::optional<std::string>, fieldCount> entered_;
    };

    Draft() = default;
    Draft(const Model& model, int subgraph);

    const Model& model() const { return model_; }
    /// The inputs and then the outputs, in their new order.
    std::vector<Row>& rows() { return rows_; }
    /// `step` is 1 or -1.
    bool canMove(std::size_t row, int step) const;
    /// Returns where the row is now.
    std::size_t move(std::size_t row, int step);

    bool isChanged() const;
    /// Throws an `Error` if an entry does not parse.
    std::vector<std::string> lines() const;

private:
    std::string referenceTo(const Row& row) const;
    bool isReordered(Side side) const;

    Model model_;
    int subgraph_ = 0;
    std::vector<Row> rows_;
};

/// A list of numbers as its field shows it: "1, 2, 3".
std::string fieldText(const std::vector<double>& numbers);

} // namespace circlet::ports
