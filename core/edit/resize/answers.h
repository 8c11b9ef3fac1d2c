#pragma once

#include "core/edit/command.h"

namespace circlet::resize {

/// The script of an edit, with exactly the `assume` words that choose what its assumptions have `chosen`.
std::vector<std::string> withAnswers(std::vector<std::string> script,
                                     std::span<const Assumption> assumptions);

} // namespace circlet::resize
