#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/model/target.h"

namespace circlet::lower {

/// Makes quantised operators of the float ones that stand between DEQUANTIZEs and QUANTIZEs, wherever the
/// target has a kernel. Nothing if no activation is quantised.
std::optional<Model> withIntegerOperators(const Model& model, Target target, const Progress& progress);

/// A note on how such a model differs from its source, and on what it still computes in floats.
std::string describeIntegerOperators(const Model& model);

} // namespace circlet::lower
