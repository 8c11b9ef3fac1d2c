// All that an operator's rule sees of a resize. A rule changes nothing itself: it fills in a `Rewrite`, and
// throws an `Error` with the reason if the operator cannot take the new size.
#pragma once

#include "core/model/array.h"
#include "core/ops/resize/links.h"
#include "core/ops/resize/symbols.h"

namespace circlet::resize {

/// One way to understand an operator.
struct Reading {
    /// The word that chooses it: "index=15".
    std::string answer;
    /// Completes "assumes that the operator ...".
    std::string meaning;
    /// For `Site::chooseSize`: what the output's dimension becomes.
    std::int64_t size = 0;
};

/// What the rest of the graph says about a dimension that has not been worked out yet.
struct Outlook {
    std::uint8_t hints = 0;
    /// The same dimension in another tensor, where it has changed.
    std::optional<Factor> same;
    /// Likewise for one that it meets in a broadcast.
    std::optional<Factor> met;

    bool has(Hint hint) const { return (hints >> static_cast<int>(hint) & 1) != 0; }
};

/// The resize so far.
class Knowledge {
public:
    virtual ~Knowledge() = default;

    /// Null unless one of them has changed.
    virtual const Dims* changedDims(TensorId id) const = 0;
    virtual Terms termsOf(TensorId id) const = 0;
    virtual Outlook outlook(Axis axis) const = 0;
    /// The static dimensions so far that had this size, and have another now.
    virtual std::span<const Factor> changedFrom(std::int64_t size) const = 0;
    /// The reading that the person chose, or else the first. That is reported, unless the file `tells` it.
    virtual std::size_t choose(OpId id, const std::vector<Reading>& readings, bool tells) = 0;
};

struct Rewrite {
    /// An operator to put in front of an input: RESHAPE, TRANSPOSE or MUL, with its constant.
    struct Step {
        int slot = 0;
        Opcode opcode = Opcode::RESHAPE;
        Array operand;
        Shape result;
    };
    template <class Value>
    using BySlot = std::vector<std::pair<int, Value>>;

    /// For `Role::Structure` and `Role::Indices` inputs, constant or not.
    BySlot<Integers> integers;
    BySlot<Array> constants;
    /// The real values of a constant are multiplied by this.
    BySlot<double> gains;
    BySlot<Shape> variables;
    std::vector<NamedValue> options;
    std::vector<Step> steps;
    /// If not empty, the operator becomes a TRANSPOSE.
    Shape permutation;
    /// Of the first output, where the links do not give them; any may be empty.
    Dims output;
    Terms terms;

    bool changesOperator() const;
};

class Site : public Links {
public:
    /// `stored` is the model before the resize, and `edited` the model so far.
    Site(const Model& stored, const Model& edited, const OperatorDefinition& described, OpId subject,
         Knowledge& known);

    Dims dims(TensorId tensor) const;
    /// Each dimension as one factor.
    std::vector<Factor> sizes(TensorId tensor) const;
    bool changed(TensorId tensor) const { return knowledge.changedDims(tensor) != nullptr; }
    Outlook outlook(std::size_t outputAxis) const { return knowledge.outlook({op.output(), outputAxis}); }

    /// The values of an operand now. Those that depend on a run are `unknownValue`.
    Integers read(std::string_view name) const;
    /// For each of them, whether it is a plain number: one that is known and has not followed by itself.
    std::vector<bool> numbers(std::string_view name) const;
    void write(std::string_view name, const Integers& values);
    /// The new size, which is to stand in a constant.
    static std::int64_t staticSize(const Factor& size, std::size_t axis, std::string_view where);

    std::size_t choose(const std::vector<Reading>& readings, bool tells) {
        return knowledge.choose(id, readings, tells);
    }
    /// Whether the first of two is taken, which is the default if it `isLikely`.
    bool prefers(const Reading& one, const Reading& other, bool isLikely, bool tells = false) {
        return (choose(isLikely ? std::vector{one, other} : std::vector{other, one}, tells) == 0) == isLikely;
    }
    /// As `choose`, among those whose size the rest of the graph allows for a dimension of the output.
    std::size_t chooseSize(std::size_t outputAxis, const std::vector<Reading>& readings, bool tells);
    /// For a doubt that has no other reading to offer.
    void assume(std::string answer, std::string meaning) {
        choose({{std::move(answer), std::move(meaning)}}, false);
    }

    const Model& now;
    const OpId id;
    Knowledge& knowledge;
    Rewrite rewrite;
};

void followDerivedNumbers(Site& site);
/// Converters write a broadcast as a product with a constant of ones.
void followSpreadingConstants(Site& site);
/// For every operator, after its own rule: inputs that shared a dimension must go on doing so.
void keepLinks(Site& site);
/// The constant with another size along an axis, if it is the same all along it.
std::optional<Array> repeatedAlong(const Array& values, std::size_t axis, std::int64_t size);
inline constexpr std::int64_t maxRepeatedElements = 1 << 20;

} // namespace circlet::resize
