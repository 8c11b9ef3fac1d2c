// An nnpackage's manifest. A change that alters nothing gives back the same text.
#pragma once

#include "core/formats/model_file.h"

#include <map>

namespace circlet::formats {

/// How the models of a package make up one.
struct Wiring {
    /// An input or an output of a model's first subgraph.
    struct End {
        std::size_t model = 0;
        std::size_t position = 0;

        /// As in the manifest: "1:0:2".
        std::string text() const;
        auto operator<=>(const End&) const = default;
    };

    std::vector<End> inputs;
    std::vector<End> outputs;
    /// From an output to the inputs that it feeds.
    std::map<End, std::vector<End>> connections;
};

/// Throws a `FileError` unless the text is a manifest of at least one model. Messages call it `name`.
std::vector<std::string> manifestModels(const std::string& text, const std::string& name);
/// With one model, the wiring is left out.
std::string newManifest(const std::vector<std::string>& models, Format format, const Wiring& wiring = {});
/// Nothing if the manifest connects no models. Throws a `FileError` on an end that is malformed, or that lies
/// in another subgraph than the first.
std::optional<Wiring> manifestWiring(const std::string& text, const std::string& name);
std::string withModelType(const std::string& text, std::size_t model, Format format);
/// A manifest names inputs and outputs by position. This makes those of an edited model of the package
/// name the tensors that they named when it was opened.
std::string withConnectionsFollowed(const std::string& text, const Model& model, SaveReport& report);

} // namespace circlet::formats
