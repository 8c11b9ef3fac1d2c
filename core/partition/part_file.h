// The .part file of ONE's partitioner, which names a back end for each type of operator or for each tensor.
#pragma once

#include "core/partition/assignment.h"

#include <map>

namespace circlet {

struct PartFile {
    /// The default comes first.
    std::vector<std::string> backends;
    bool isByName = false;
    /// The position of the back end, by an operator's type or by its name.
    std::map<std::string, std::size_t> rules;
    /// Where ONE's own reader would take the file differently.
    std::vector<std::string> notes;
};

/// `path` stands in messages. Throws a `FileError` that names the line and the cause.
PartFile parsePartFile(std::string_view content, const std::string& path);
PartFile readPartFile(const std::string& path);
Assignment assignByRules(const Model& model, const PartFile& file);

} // namespace circlet
