#include "core/lower/operator_table.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::lower {

std::string operatorTable(std::vector<OperatorFamily> families) {
    std::string table = "| Family | Operators |\n|---|---|\n";
    for (OperatorFamily& family : families) {
        std::ranges::sort(family.names);
        table += fmt::format("| {} | `{}` |\n", family.title, joined(family.names, "` `"));
    }
    return table;
}

} // namespace circlet::lower
