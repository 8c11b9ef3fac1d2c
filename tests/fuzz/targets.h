// What the fuzzer does with an input, for each parser. An `Error` is a right answer and is swallowed; a
// crash, a hang or any other exception is a finding.
#pragma once

#include "core/model/model.h"

namespace circlet::test {

struct FuzzTarget {
    std::string_view name;
    void (*feed)(std::string_view input);
};

std::span<const FuzzTarget> fuzzTargets();

/// Takes any model through verification, fixes, layout, saving and a bounded run.
void exerciseModel(const Model& model);

} // namespace circlet::test
