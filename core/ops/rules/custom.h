// What the rules of custom operators share.
#pragma once

#include "core/ops/rules/define.h"

namespace circlet::ops {

[[noreturn]] void rejectCustomOptions(RuleCall& call, std::string_view why);

/// What `read` makes of the operator. If it throws, the rule ends with its reason.
template <class Read>
auto customOptions(RuleCall& call, Read read) {
    try {
        return read(call.op());
    } catch (const Error& error) {
        rejectCustomOptions(call, error.what());
    }
}

[[gnu::cold]] void defineVision(Registry& registry);

} // namespace circlet::ops
