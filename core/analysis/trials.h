// The runs that it takes to see what a model computes: every way in, and two sizes of what is dynamic.
#pragma once

#include "core/run/interpreter.h"

namespace circlet {

/// Subgraph 0, those that signatures name, and those that no operator calls.
std::vector<int> entrySubgraphs(const Model& model);

/// The signature with this key or, if that is empty, the subgraph.
EntryPoint chosenEntry(const Model& model, std::string_view signature, int subgraph = 0);

/// Whether a second call may give other outputs than the first, because of variables.
bool keepsState(const Model& model);

/// Hands `attempt` seeded inputs until it has run on two sizes of each dynamic dimension. The stored sizes
/// come first, and for a static model they are all. `attempt` throws an `Error` for sizes that the model does
/// not take; if it takes none, the first of those is thrown on. Returns a sentence that names the dimensions
/// for which no second size was found, or nothing.
std::string tryTwoSizes(const Model& model, const EntryPoint& entry, std::uint64_t seed,
                        const std::function<void(const std::vector<Array>& inputs)>& attempt);

/// "with inputs of 1×5×4 and 3"
std::string describeSizes(const std::vector<Array>& inputs);

} // namespace circlet
