#pragma once

#include <string>

namespace circlet::test {

/// Whether the page under docs/ holds exactly this text. With CIRCLET_UPDATE_DOCS set, it is rewritten first.
bool isCurrentPage(const std::string& page, const std::string& text);

} // namespace circlet::test
