// An nnpackage's manifest. A change that alters nothing gives back the same text.
#pragma once

#include "core/formats/model_file.h"

namespace circlet::formats {

/// Throws a `FileError` unless the text is a manifest of at least one model. Messages call it `name`.
std::vector<std::string> manifestModels(const std::string& text, const std::string& name);
std::string newManifest(const std::string& model, Format format);
std::string withModelType(const std::string& text, std::size_t model, Format format);
/// A manifest names inputs and outputs by position. This makes those of an edited model of the package
/// name the tensors that they named when it was opened.
std::string withConnectionsFollowed(const std::string& text, const Model& model, SaveReport& report);

} // namespace circlet::formats
