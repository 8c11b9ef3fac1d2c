// What an operator says about its dimensions, whatever their sizes: which are the same, and what they are
// for.
#pragma once

#include "core/ops/definition.h"
#include "core/ops/geometry.h"
#include "core/ops/resize/rules.h"

namespace circlet::resize {

using Integers = std::vector<std::int64_t>;

struct Axis {
    TensorId tensor;
    std::size_t index = 0;

    bool operator==(const Axis&) const = default;
};

enum class Hint : std::uint8_t {
    /// It cannot change: weights are made for it, or it is broadcast.
    Pinned,
    /// A window slides along it, so it is not the batch.
    Spatial,
    /// Tensors are joined along it.
    Joined,
    /// Its size is 1, and a later operator removes it.
    Dropped,
};

struct Link {
    enum class Kind : std::uint8_t {
        /// They have one size, before and after.
        Firm,
        /// Both are 1 in a broadcast, so either may grow alone.
        Loose,
        /// Firm, unless this operator's rule lines its inputs up anew. No evidence for other operators.
        Local,
    };

    /// Of an input.
    Axis from;
    /// Of an output, or of another input.
    Axis to;
    Kind kind = Kind::Firm;
};

/// One operator as the file has it, and what its rule says. Axes that do not exist are passed over.
class Links {
public:
    Links(const Model& stored, const OperatorDefinition& described, const Operator& subject)
        : model(stored), definition(described), op(subject),
          input(op.input(static_cast<std::size_t>(std::max(definition.slotOf(Role::Data), 0)))) {}

    /// The stored shape; empty if there is no such tensor.
    const Shape& shape(TensorId id) const;
    TensorId operand(std::string_view name) const;
    /// The values of a constant operand, or nothing.
    std::vector<std::int64_t> integers(std::string_view name) const;
    const Options& options() const { return effectiveOptions(definition, op); }
    /// Of a STRIDED_SLICE; empty if its masks do not fit its input.
    std::vector<SliceAxis> slicedAxes() const;

    void link(Axis from, Axis to, Link::Kind kind = Link::Kind::Firm);
    /// Axes of an input with those of an output, which has `to.size()` or more; -1 leaves one out.
    void linkToOutput(TensorId from, std::span<const std::int64_t> to, std::size_t output = 0);
    /// As NumPy does, leaving out the last `ignored` axes of each.
    void broadcast(std::span<const TensorId> inputs, std::size_t ignored = 0);
    void hint(Axis axis, Hint hint);

    const Model& model;
    const OperatorDefinition& definition;
    const Operator& op;
    /// The first that has `Role::Data`.
    const TensorId input;
    std::vector<Link> links;
    std::vector<std::pair<Axis, Hint>> hints;

private:
    bool exists(Axis axis) const { return axis.index < shape(axis.tensor).size(); }
};

} // namespace circlet::resize
