// What an operator may make use of, in the terms that the rows of table.cpp are written in.
#pragma once

#include "core/formats/versions/table.h"

namespace circlet::formats::versions {

using Types = std::vector<TensorType>;

Condition operator&&(const Condition& a, const Condition& b);
Condition operator||(const Condition& a, const Condition& b);

Condition input(std::size_t slot, const Types& types);
Condition output(std::size_t slot, const Types& types);
/// Of input 0.
Condition data(const Types& types);
Condition eitherEnd(const Types& types);
Condition bothEnds(TensorType type);
/// The types of inputs 0 and `weightsSlot`, and of output 0.
Condition layer(TensorType data, TensorType weights, TensorType result, std::size_t weightsSlot = 1);
/// INT8 weights in `slot` and a FLOAT32 result.
Condition hybrid(std::size_t slot);

Condition rankAbove(std::size_t rank);
Condition rankIsNot(std::size_t rank);
Condition anInputOfRank(std::size_t rank);
Condition broadcastsAboveRank4();
Condition grouped();
Condition hasInput(std::size_t slot, const char* text);
Condition inputCount(std::size_t count, const char* text);

Condition quantized();
Condition unquantized();
/// Input 1 has a scale for each position along `axis`.
Condition scaleForEachFilter(std::size_t axis);
Condition inputScales(std::size_t slot);
Condition outputScales();
Condition multiplierOfOneOrMore();
Condition sparseWeights();

/// The option is not zero.
Condition option(const char* field);
Condition optionIs(const char* field, std::int64_t value, const char* text);
Condition dilated();

/// For a version that files may hold although no rule chooses it.
Condition never();

} // namespace circlet::formats::versions
