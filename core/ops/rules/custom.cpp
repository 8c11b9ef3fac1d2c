#include "core/ops/rules/custom.h"

#include "core/ops/codes.h"

#include <fmt/format.h>

namespace circlet::ops {

void rejectCustomOptions(RuleCall& call, std::string_view why) {
    Diagnostic diagnostic =
        call.problem(Code::CUSTOM_OPTIONS,
                     fmt::format("the custom options of {} are wrong: {}", call.definition().name, why));
    diagnostic.place.field = "custom_options";
    call.end(std::move(diagnostic));
}

} // namespace circlet::ops
