#pragma once

#include "core/search/term.h"

namespace circlet::query {

/// `stride_w=2`, `padding!=SAME`, `bytes>1000`. Nothing if the text does not have this form.
std::optional<Term> parseComparison(std::string_view text);

} // namespace circlet::query
