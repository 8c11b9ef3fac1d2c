// How a model came about: a file, and script lines.
#pragma once

#include "core/edit/command.h"

namespace circlet {

/// One undo step.
struct HistoryStep {
    /// "Set stride_w of op:12 to 2", `printable`.
    std::string label;
    /// The model after it.
    Model model;
    /// Lines that do the same, and the files that they read.
    std::vector<std::string> script;
    std::vector<std::string> files;
    std::vector<Assumption> assumptions;
};

struct Lineage {
    /// The model that the steps start from. Its lines are those of earlier steps, whose result has been
    /// saved.
    HistoryStep start;
    /// The file that holds that model; empty if none does.
    std::string path;
    std::vector<HistoryStep> steps;

    const Model& model() const { return steps.empty() ? start.model : steps.back().model; }
    /// Makes the first `count` steps a part of the start, which `file` holds.
    void startAfter(std::size_t count, std::string file);
    /// The start and all steps as one.
    HistoryStep whole() const;
    /// Makes these steps again, on the present model. Throws at the first that fails, and keeps those before.
    void replay(const std::vector<HistoryStep>& earlier, const EditSettings& settings);
};

/// Copies `files` into a folder named `folderName`, which it makes within `scriptFolder`, and returns the
/// lines with those files named relative to `scriptFolder`.
std::vector<std::string> bundleFiles(std::vector<std::string> lines, const std::vector<std::string>& files,
                                     const std::string& scriptFolder, const std::string& folderName);

} // namespace circlet
