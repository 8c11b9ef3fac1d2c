// Operators that place given values in a larger tensor.

#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void scatterNdRule(RuleCall& call) {
    const Shape output = call.sizes(2);
    call.setShape(output);
    const std::span picks(call.shape(0));
    if (!known(picks.back())) {
        return;
    }
    const auto depth = static_cast<std::size_t>(picks.back());
    if (depth > output.size()) {
        call.rejectShape(0, "its last dimension must be at most {}, the length of shape", output.size());
    }
    call.requireShape(1, joinedShape({picks.first(picks.size() - 1), std::span(output).subspan(depth)}),
                      "one slice of the output for each index");
    requireIndicesBelow(call, 0, joinedShape({std::span(output).first(depth)}));
}

void sparseToDenseRule(RuleCall& call) {
    call.requireSingle(3);
    const Shape output = call.sizes(1);
    call.setShape(output);
    call.requireCount(1, call.rank(0) == 2 ? call.dim(0, 1) : 1, "one for each coordinate of an index");
    if (call.rank(2) == 1) {
        call.requireCount(2, call.rank(0) == 0 ? 1 : call.dim(0, 0), "one for each index");
    }
    requireIndicesBelow(call, 0, output);
}

void oneHotRule(RuleCall& call) {
    const std::int64_t depth = call.size(1);
    call.requireSingle(2);
    call.requireSingle(3);
    Shape output = call.shape(0);
    const std::int64_t axis = call.option("axis");
    if (axis < -1 || axis > std::ssize(output)) {
        call.rejectOption("axis", "it must be from -1 to {}, the rank of indices", output.size());
    }
    output.insert(axis == -1 ? output.end() : output.begin() + axis, depth);
    call.setShape(std::move(output));
}

void matrixDiagRule(RuleCall& call) {
    call.setShape(joinedShape({call.shape(0), Shape{call.dim(0, -1)}}));
}

void matrixSetDiagRule(RuleCall& call) {
    sameShape(call);
    Shape diagonal = call.shape(0);
    diagonal.pop_back();
    diagonal.back() = std::min(diagonal.back(), call.dim(0, -1));
    call.requireShape(1, diagonal, "the shape of the diagonals of input");
}

} // namespace

void defineScattering(Registry& registry) {
    registry.begin(Family::Indexing);
    registry
        .add(Opcode::SCATTER_ND,
             "Makes a tensor of zeros of the given shape and adds each update at the coordinates "
             "that indices holds for it. It is the reverse of GATHER_ND.")
        .inputs({indices("indices").holds(content::outputCoordinates).minRank(1), data("updates"),
                 structure("shape").holds(content::outputShape).rank(1)})
        .rule(scatterNdRule)
        .staysFloat()
        .sharesScale();
    registry
        .add(Opcode::SPARSE_TO_DENSE,
             "Makes a tensor filled with default_value, and writes the values, or one value for all, "
             "at the listed indices.")
        .inputs({indices("indices").holds(content::outputCoordinates).rank(0, 2),
                 structure("output_shape").holds(content::outputShape).rank(1), data("values").rank(0, 1),
                 data("default_value")})
        .rule(sparseToDenseRule);
    registry
        .add(Opcode::ONE_HOT,
             "Turns each index into a vector of depth values, along a new axis, that holds on_value "
             "at that index and off_value elsewhere. An index out of range gives off_value "
             "throughout.")
        .inputs({indices("indices", integerTypes).holds(content::classes),
                 structure("depth").holds(content::count), data("on_value"), data("off_value")})
        .initially("axis", -1)
        .rule(oneHotRule)
        .sharesScale()
        .resizes(resize::linkNothing);
    registry
        .add(Opcode::MATRIX_DIAG,
             "Turns each vector along the last dimension into a square matrix with that diagonal and "
             "zeros elsewhere.")
        .input(data("diagonal").minRank(1))
        .rule(matrixDiagRule)
        .staysFloat();
    registry
        .add(Opcode::MATRIX_SET_DIAG,
             "A copy of the matrices in the last two dimensions, with their main diagonals replaced.")
        .inputs({data("input").minRank(2), data("diagonal").minRank(1).holds(content::diagonal)})
        .traits({Trait::MovesData})
        .rule(matrixSetDiagRule);
}

} // namespace circlet::ops
