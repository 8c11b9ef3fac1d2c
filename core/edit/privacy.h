// Takes out of a model what tells about its author (docs/hand-over.md).
#pragma once

#include "core/model/editor.h"

#include <unordered_map>

namespace circlet {

/// Follows the name of a file that the model is saved to: "holds provenance: ...". Nothing if it holds no
/// path.
std::optional<std::string> provenanceNotice(const Model& model);
Model withoutProvenance(const Model& model);
/// Without any metadata, signatures aside.
Model withoutMetadata(const Model& model);

/// Gives equal names equal stand-ins, in all the models that it sees. An empty name stays empty.
class Pseudonyms {
public:
    /// Renames tensors, subgraphs, signatures and variables, and drops the description and all origins. Ids
    /// and metadata stay.
    Model apply(const Model& model);

private:
    void rename(std::string& name, std::string_view stem);

    std::unordered_map<std::string, std::string> standIns_;
};

} // namespace circlet
