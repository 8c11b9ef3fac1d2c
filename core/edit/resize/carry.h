// Carries new input shapes through a model.
//
// Every dimension of an input is a symbol, and every other dimension a product of symbols and numbers
// (core/ops/resize/symbols.h). One pass over the model first links the dimensions that must be the same
// (evidence.h). A second takes the operators in order, into the subgraphs that they call. Each one's rule
// sees the symbols of its inputs and what later operators need of its output, and says which of its constants
// must change. Where more than one reading is left, the rule takes the likeliest and that is reported.
#pragma once

#include "core/edit/call.h"

namespace circlet::resize {

struct NewShape {
    TensorId input;
    Shape dims;
};

/// `assume OPERATOR WORD`
struct Answer {
    OpId op;
    std::string word;
};

/// Throws an `Error` that names the operator at which the new sizes stop. True if the stored shapes do not
/// prove that the result runs.
bool carryShapes(EditCall& call, std::span<const NewShape> shapes, std::span<const Answer> answers);

/// `op:3 (GATHER "last")`
std::string placeOf(const Model& model, OpId id);

} // namespace circlet::resize
