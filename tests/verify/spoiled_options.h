// Spoils one option or shape operand of a right model at a time, and sees what the fixes make of it.
#pragma once

#include "core/model/model.h"

namespace circlet::test {

struct SpoilingTally {
    /// The changes that give an error. The others leave a right model, which nothing tells from the original.
    int noticed = 0;
    /// Those for which some fix, or the first, restores what the operator computed.
    int cureOffered = 0;
    int cureFirst = 0;
    /// A line for each case in which the safe fixes changed a shape or left a different network without an
    /// error.
    std::vector<std::string> harmed;
    std::vector<std::string> missed;
};

void spoilOptions(const Model& model, const std::string& label, std::uint32_t seed, int rounds,
                  SpoilingTally& tally);

} // namespace circlet::test
