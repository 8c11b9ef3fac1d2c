#pragma once

#include "core/model/model.h"

#include <random>

namespace circlet::test {

/// A line of the edit script that names its objects by index. It may well be refused.
std::string randomEdit(const Model& model, std::mt19937& random);

/// The same model with its tensors, buffers and codes in another order, and with an unrelated operator in
/// front of each subgraph, so that every index means something else.
Model renumbered(const Model& model, std::mt19937& random);
/// The model in words that hold no index, without the operators that `renumbered` adds.
std::vector<std::string> describedByNames(const Model& model);

} // namespace circlet::test
