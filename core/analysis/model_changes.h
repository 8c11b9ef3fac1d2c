// What differs between two models outside their operators.
#pragma once

#include "core/analysis/diff.h"

namespace circlet::analysis {

std::vector<FieldChange> modelChanges(const Model& a, const Model& b, const ModelMatch& match);

} // namespace circlet::analysis
