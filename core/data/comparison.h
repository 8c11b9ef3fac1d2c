#pragma once

#include "core/data/data_set.h"

namespace circlet {

/// `checkedComparison` on a data set for this entry of A. The data's notes come first among the result's.
ValueComparison compareOnSamples(const Model& a, const Model& b, const EntryPoint& entry,
                                 const DataChoice& data, CompareOptions options);

} // namespace circlet
