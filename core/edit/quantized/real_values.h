// Stores real values in constants, and says what is lost.
#pragma once

#include "core/edit/call.h"
#include "core/model/array.h"

namespace circlet::quantized {

/// Dequantised, if the tensor is quantised. Throws unless it is a readable constant.
Array realValuesOf(const Model& model, TensorId id);
/// In the tensor's type. A channel that its scale would clip, or round needlessly coarsely, gets a new one.
void storeRealValues(EditCall& call, TensorId id, const Array& real);
/// The same by the scales that the tensor has, with a note if they clip values or round them coarsely.
void storeAtGivenScales(EditCall& call, TensorId id, const Array& real);
/// In an integer type, by scales that are chosen for the values and for what reads them. It makes no note.
void storeAtNewScales(Editor& editor, TensorId id, const Array& real, TensorType type);
/// Gives a constant another type and keeps its real values.
void castValues(EditCall& call, TensorId id, TensorType type);

} // namespace circlet::quantized
