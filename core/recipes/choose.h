// Takes the choices among a model's fixes that running it shows to be harmless.
#pragma once

#include "core/verify/repair.h"

namespace circlet {

/// Every safe fix and, for each error that is left, the choice that moves the outputs least, if they agree
/// with those from before and the model is called as before. `Repair::skipped` says why the others were not
/// taken.
Repair applyBestFixes(const Verification& verification, const Progress& progress = {});

} // namespace circlet
