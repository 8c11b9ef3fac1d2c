// Finds a GELU that is spelled out. That is the way out of a custom Erf, as TensorFlow's converter leaves it.
#pragma once

#include "core/model/editor.h"

namespace circlet {

class GraphReader;

/// `scale` x (1 + curve), with the erf or the tanh of a GELU as the curve.
struct GeluFormula {
    TensorId x;
    double scale = 1;
    OpId curve;
    OpId last;
};
/// The one that ends at this operator, in FLOAT32.
std::optional<GeluFormula> geluAt(const GraphReader& graph, OpId last);

/// Whether the operator is the Erf or FlexErf of `s x (1 + erf(x / √2))`, in FLOAT32.
bool isErfOfGelu(const Model& model, OpId id);
/// Replaces that formula by a GELU, and by a MUL after it unless `s` is a half.
void erfToGelu(Editor& editor, OpId id);

} // namespace circlet
