// Scripts that leave the window, with the files that they read.
#pragma once

#include <string>
#include <vector>

namespace circlet {

/// Copies `files` into a folder named `folderName`, which it makes within `scriptFolder`, and returns the
/// lines with those files named relative to `scriptFolder`.
std::vector<std::string> bundleFiles(std::vector<std::string> lines, const std::vector<std::string>& files,
                                     const std::string& scriptFolder, const std::string& folderName);

} // namespace circlet
