// Groups while they are being found.
#pragma once

#include <string>
#include <vector>

namespace circlet::scene {

struct Branch {
    std::string title;
    /// Places in an `Arrangement`.
    int begin = 0;
    int end = 0;
    /// How many like blocks it is made of, or 0.
    int repeats = 0;
    /// In order.
    std::vector<Branch> children;
    /// Of a run of named blocks: a title by their names, "block2b–2g".
    std::string range;

    int size() const { return end - begin; }
};

using Forest = std::vector<Branch>;

} // namespace circlet::scene
