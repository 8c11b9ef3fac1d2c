// Applies fixes, and checks each result.
#pragma once

#include "core/verify/verify.h"

namespace circlet {

struct AppliedFix {
    /// As `describePlace` gave it when the problem was found.
    std::string place;
    std::string title;
    /// For a choice that was taken on the evidence of a run: "outputs equal".
    std::string check = {};
};

struct Repair {
    /// Of the repaired model.
    Verification verification;
    std::vector<AppliedFix> applied;
    /// Fixes that were left out, each with the reason after its title.
    std::vector<AppliedFix> skipped;
    /// Edit-script lines that do the same.
    std::vector<std::string> script;
};

/// Every safe fix, again and again until none is left. One that would add an error is skipped.
Repair applySafeFixes(const Verification& verification, const Progress& progress = {});

/// Fix number `choice` of each of these diagnostics, as the person asked: errors that it adds stay.
Repair applyFix(const Verification& verification, std::span<const std::size_t> diagnostics,
                std::size_t choice, const Progress& progress = {});

} // namespace circlet
