// A quantised model in the other type of 8 bits, or back in float.
#pragma once

#include "core/base/progress.h"
#include "core/model/editor.h"
#include "core/model/target.h"

namespace circlet::quantizer {

/// FLOAT16 and sparse weights become plain FLOAT32 ones.
void makeWeightsPlain(Editor& editor);

/// Each activation keeps the range of its grid as its recorded minimum and maximum, so the result can be
/// quantised again without data. Throws if nothing is quantised, or if an operator depends on the stored
/// numbers.
Model inFloat(const Model& model, std::vector<std::string>& notes);

/// From INT8 to UINT8, or back. The real values stay exactly if the target takes that, and otherwise the
/// weights are rounded again.
Model requantized(const Model& model, TensorType to, Target target, std::vector<std::string>& notes,
                  const Progress& progress = {});

} // namespace circlet::quantizer
