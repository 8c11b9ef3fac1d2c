// Making and checking the inputs of a run.
#pragma once

#include "core/run/interpreter.h"

namespace [[gnu::visibility("default")]] circlet {

/// The same values for the same seed, on every machine. Floats lie in [-1, 1), or in (0, 1] where a
/// reader such as SQRT needs that; quantised inputs cover their type; integers stay within the range
/// that their readers allow, such as the rows of a GATHER. Dynamic dimensions get their stored size.
std::vector<Array> randomInputs(const Model& model, const EntryPoint& entry, std::uint64_t seed);
/// For subgraph 0.
std::vector<Array> randomInputs(const Model& model, std::uint64_t seed);

/// "must be FLOAT32 1×8, but is given INT32 8", or nothing if the array fits.
std::optional<std::string> whyUnfit(const Tensor& input, const Array& given);
/// Throws an `Error` that says what was expected unless the arrays fit the entry's inputs.
void checkInputs(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs);

} // namespace circlet
