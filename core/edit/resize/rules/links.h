// What an operator says about its dimensions, whatever their sizes: which are the same, and what they are
// for.
#pragma once

#include "core/ops/definition.h"

namespace circlet::resize {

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
        : model(stored), definition(described), op(subject) {}

    /// The stored shape; empty if there is no such tensor.
    const Shape& shape(TensorId id) const;
    TensorId operand(std::string_view name) const;
    /// The values of a constant operand, or nothing.
    std::vector<std::int64_t> integers(std::string_view name) const;
    const Options& options() const { return effectiveOptions(definition, op); }

    void link(Axis from, Axis to, Link::Kind kind = Link::Kind::Firm);
    /// Axes of an input with those of an output, which has `to.size()` or more; -1 leaves one out.
    void linkToOutput(TensorId input, std::span<const std::int64_t> to, std::size_t output = 0);
    /// As NumPy does, leaving out the last `ignored` axes of each.
    void broadcast(std::span<const TensorId> inputs, std::size_t ignored = 0);
    void hint(Axis axis, Hint hint);

    const Model& model;
    const OperatorDefinition& definition;
    const Operator& op;
    std::vector<Link> links;
    std::vector<std::pair<Axis, Hint>> hints;

private:
    bool exists(Axis axis) const { return axis.index < shape(axis.tensor).size(); }
};

/// The first input that has `Role::Data`.
TensorId mainInput(const OperatorDefinition& definition, const Operator& op);
/// For each dimension of a STRIDED_SLICE's input, its entry of `begin` and its dimension of the output, or
/// -1.
struct SlicedAxis {
    std::int64_t entry = -1;
    std::int64_t output = -1;
};
std::vector<SlicedAxis> slicedAxes(std::size_t rank, std::size_t entries, const Options& options);

void linkNothing(Links& links);
void linkSameShape(Links& links);
void linkBroadcast(Links& links);
void linkConvolution(Links& links);
void linkPooling(Links& links);
void linkBatchAndChannels(Links& links);
void linkBatch(Links& links);
void linkFullyConnected(Links& links);
void linkMatrixProduct(Links& links);
void linkRecurrent(Links& links);
void linkReduction(Links& links);
void linkReshape(Links& links);
void linkSqueeze(Links& links);
void linkExpandDims(Links& links);
void linkTranspose(Links& links);
void linkConcatenation(Links& links);
void linkPack(Links& links);
void linkUnpack(Links& links);
void linkSplit(Links& links);
void linkPad(Links& links);
void linkRepeated(Links& links);
void linkSlice(Links& links);
void linkGather(Links& links);
void linkLeadingAxes(Links& links);

} // namespace circlet::resize
