// The checks that every operator gets, before and after its own rule.
#pragma once

#include "core/ops/rules/call.h"

namespace circlet::ops {

/// The number, types and ranks of the inputs and the options, against the definition. False if the rule
/// cannot run on them.
bool checkSignature(RuleCall& call);
/// The operator's stored outputs against the inferred ones.
void checkOutputs(RuleCall& call);

} // namespace circlet::ops
