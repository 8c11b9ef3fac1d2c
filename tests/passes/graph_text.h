// Small graphs written as text, a statement for each tensor:
//
//     x 1x8x8x3; w 4x3x3x3 ~; c = CONV_2D x w - padding=VALID; y = MUL c 0.5; out y
//
// `x SHAPE` is an input and `w SHAPE ~` a constant of seeded values; either may have a type. An operand
// is a name, `-` for an omitted one, a FLOAT32 number, or an INT32 constant: `[0,2,1]`, `[0,0|1,1]` in
// rows, `[1]s` as a scalar, `[1]L` as INT64. `@0.5` makes the statement's tensor INT8 with that scale.
#pragma once

#include "core/model/model.h"

namespace circlet::test {

Model graphOf(std::string_view text);
/// Only the inputs say what is dynamic, as in the files of older converters.
Model withoutInnerSignatures(const Model& model);
/// "CONV_2D+RELU MUL", in order, over all subgraphs.
std::string operatorsOf(const Model& model);

} // namespace circlet::test
