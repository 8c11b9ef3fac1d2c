// Makes a lowered model small, and fit for the tool that comes next.
#pragma once

#include "core/lower/lowering.h"

namespace circlet {

struct FinishOptions {
    Target target = Target::Luci;
    /// Whether to run the model before and after the passes. Left open, it is done unless the model is large.
    std::optional<bool> compare;
    Progress progress;
};

/// The lowering must be complete. What the person should know is added to its notes.
void finishLowering(Lowered& lowered, const FinishOptions& options);

} // namespace circlet
