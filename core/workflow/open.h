// The one way in which the window and the command line open a file.
#pragma once

#include "core/formats/model_file.h"

namespace circlet {

struct OpenOptions {
    /// Which model of an nnpackage: its path in the manifest, or its position. Empty for the first.
    std::string packageModel;
    Progress progress;
};

struct OpenedModel {
    /// `fileFacts` tells more about its file, such as the other models of its package.
    Model model;
    FileKind kind = FileKind::Circle;
    /// What the person should be told, as sentences.
    std::vector<std::string> notes;
};

/// Opens a file or an nnpackage folder by its content. Throws a `FileError` that says what is wrong with it.
OpenedModel openModel(const std::string& path, const OpenOptions& options = {});

} // namespace circlet
