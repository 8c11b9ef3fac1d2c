#pragma once

#include <string>
#include <vector>

namespace circlet::lower {

struct OperatorFamily {
    std::string title;
    std::vector<std::string> names;
};

/// In Markdown, for the manual.
std::string operatorTable(std::vector<OperatorFamily> families);

} // namespace circlet::lower
