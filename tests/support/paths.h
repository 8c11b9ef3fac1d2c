#pragma once

#include <string>

namespace circlet::test {

/// The root of the source tree.
std::string sourcePath(const std::string& relative);
/// Within the `shared` folder beside the source tree.
std::string sharedPath(const std::string& relative);
/// One of our programs, such as "circlet-cli".
std::string programPath(const std::string& name);

} // namespace circlet::test
