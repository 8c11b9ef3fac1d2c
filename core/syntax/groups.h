// Finds where quotes, brackets and /regular expressions/ end, in scripts and in searches.
#pragma once

#include <string_view>
#include <vector>

namespace circlet::script {

/// The position after the quoted text, regular expression or bracketed group that starts at `position`, or
/// after the one character there. Throws if it is not closed.
std::size_t skipGroup(std::string_view text, std::size_t position);
/// Cuts at the separators that lie outside all groups, and leaves out empty pieces.
std::vector<std::string_view> splitOutsideGroups(std::string_view text, std::string_view separators);

} // namespace circlet::script
