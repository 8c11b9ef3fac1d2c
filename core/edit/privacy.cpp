#include "core/edit/privacy.h"

#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/formats/metadata/origins.h"

namespace circlet {
namespace {

template <class Change>
void changeOperatorsIf(Editor& editor, bool (*applies)(const Operator&), const Change& change) {
    for (int subgraph = 0; subgraph < editor.model().subgraphCount(); ++subgraph) {
        for (const OpId id : editor.model().operators(subgraph)) {
            if (applies(editor.model().op(id))) {
                editor.changeOperator(id, change);
            }
        }
    }
}

bool hasOrigins(const Operator& op) {
    return !op.origins.empty();
}

} // namespace

std::optional<std::string> provenanceNotice(const Model& model) {
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            for (const Shared<Origin>& origin : model.op(id).origins) {
                if (origin && !origin->location.empty()) {
                    return fmt::format("holds provenance: lines of your source code, and places such as {}",
                                       elided(printable(origin->location), 80));
                }
            }
        }
    }
    return std::nullopt;
}

Model withoutProvenance(const Model& model) {
    if (formats::loweredOrigins(model).empty() && !formats::metadataContent(model, formats::provenanceName)) {
        return model;
    }
    Editor editor(model);
    changeOperatorsIf(editor, hasOrigins, [](Operator& op) {
        std::erase_if(op.origins,
                      [](const Shared<Origin>& origin) { return origin && !origin->oneSourceId; });
    });
    formats::removeMetadata(editor, formats::provenanceName);
    return editor.model();
}

Model withoutMetadata(const Model& model) {
    Editor editor(withoutProvenance(model));
    editor.changeInfo([](ModelInfo& info) {
        info.metadata.clear();
        info.metadataBuffers.clear();
    });
    for (const BufferId id : editor.model().buffers()) {
        if (!editor.model().buffer(id).data.empty()) {
            removeIfUnused(editor, id);
        }
    }
    // The source would bring back the files that are appended to the model's.
    editor.setSource({});
    return editor.model();
}

void Pseudonyms::rename(std::string& name, std::string_view stem) {
    if (!name.empty()) {
        name = standIns_.try_emplace(name, fmt::format("{}{}", stem, standIns_.size())).first->second;
    }
}

Model Pseudonyms::apply(const Model& model) {
    Editor editor(model);
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            editor.changeTensor(id, [&](Tensor& tensor) { rename(tensor.name, "t"); });
        }
        editor.changeSubgraph(subgraph, [&](Subgraph& graph) { rename(graph.name, "g"); });
    }
    changeOperatorsIf(editor, hasOrigins, [](Operator& op) { op.origins.clear(); });
    changeOperatorsIf(
        editor, [](const Operator& op) { return op.options.has("shared_name"); },
        [&](Operator& op) {
            for (const char* field : {"shared_name", "container"}) {
                if (std::string name = op.options.text(field); !name.empty()) {
                    rename(name, "v");
                    op.options.set(field, name);
                }
            }
        });
    editor.changeInfo([&](ModelInfo& info) {
        info.description.clear();
        for (Signature& signature : info.signatures) {
            rename(signature.key, "s");
            rename(signature.deprecatedTag, "s");
            for (auto* entries : {&signature.inputs, &signature.outputs}) {
                for (SignatureEntry& entry : *entries) {
                    rename(entry.alias, "a");
                }
            }
        }
    });
    return editor.model();
}

} // namespace circlet
