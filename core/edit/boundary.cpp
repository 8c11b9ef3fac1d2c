#include "core/edit/boundary.h"

#include "core/model/unique_names.h"

#include <algorithm>

namespace circlet {
namespace {

void addEntry(const Model& model, std::vector<SignatureEntry>& entries, TensorId id) {
    if (!model.contains(id) || std::ranges::count(entries, id, &SignatureEntry::tensor) > 0) {
        return;
    }
    UniqueNames aliases;
    for (const SignatureEntry& entry : entries) {
        aliases.take(entry.alias);
    }
    entries.push_back({.alias = aliases.make(model.tensor(id).name), .tensor = id});
}

} // namespace

const std::vector<TensorId>& boundaryOf(const Model& model, int subgraph, Side side) {
    return side == Side::Inputs ? model.subgraph(subgraph).inputs : model.subgraph(subgraph).outputs;
}

bool isEntry(const Model& model, int subgraph) {
    return subgraph == 0 || std::ranges::count(model.info().signatures, subgraph, &Signature::subgraph) > 0;
}

TensorId heirOf(TensorId id, const std::vector<TensorId>& old, const std::vector<TensorId>& tensors) {
    const auto position = static_cast<std::size_t>(std::ranges::find(old, id) - old.begin());
    const bool hasHeir = position < std::min(old.size(), tensors.size()) && tensors[position].valid() &&
                         std::ranges::count(tensors, id) == 0 &&
                         std::ranges::count(old, tensors[position]) == 0;
    return hasHeir ? tensors[position] : id;
}

void setBoundary(Editor& editor, int subgraph, Side side, const std::vector<TensorId>& tensors) {
    const std::vector<TensorId> old = boundaryOf(editor.model(), subgraph, side);
    editor.changeSubgraph(
        subgraph, [&](Subgraph& graph) { (side == Side::Inputs ? graph.inputs : graph.outputs) = tensors; });
    ModelInfo info = editor.model().info();
    for (Signature& signature : info.signatures) {
        if (signature.subgraph != subgraph) {
            continue;
        }
        std::vector<SignatureEntry>& entries = side == Side::Inputs ? signature.inputs : signature.outputs;
        for (SignatureEntry& entry : entries) {
            entry.tensor = heirOf(entry.tensor, old, tensors);
        }
        std::erase_if(entries, [&](const SignatureEntry& entry) {
            return std::ranges::count(old, entry.tensor) > 0 &&
                   std::ranges::count(tensors, entry.tensor) == 0;
        });
        for (const TensorId id : tensors) {
            if (std::ranges::count(old, id) == 0) {
                addEntry(editor.model(), entries, id);
            }
        }
    }
    editor.setInfo(std::move(info));
}

void addToBoundary(Editor& editor, Side side, TensorId id) {
    const int subgraph = editor.model().subgraphOf(id);
    std::vector<TensorId> tensors = boundaryOf(editor.model(), subgraph, side);
    if (std::ranges::count(tensors, id) == 0) {
        tensors.push_back(id);
        setBoundary(editor, subgraph, side, tensors);
    }
}

void removeFromBoundary(Editor& editor, Side side, TensorId id) {
    const int subgraph = editor.model().subgraphOf(id);
    std::vector<TensorId> tensors = boundaryOf(editor.model(), subgraph, side);
    if (std::erase(tensors, id) > 0) {
        setBoundary(editor, subgraph, side, tensors);
    }
}

void replaceInBoundary(Editor& editor, Side side, TensorId old, TensorId heir) {
    const int subgraph = editor.model().subgraphOf(old);
    std::vector<TensorId> tensors = boundaryOf(editor.model(), subgraph, side);
    std::ranges::replace(tensors, old, heir);
    setBoundary(editor, subgraph, side, tensors);
}

void addInputAsHeir(Editor& editor, TensorId old, TensorId heir) {
    editor.changeInfo([&](ModelInfo& info) {
        for (Signature& signature : info.signatures) {
            const auto entry = std::ranges::find(signature.inputs, old, &SignatureEntry::tensor);
            if (entry != signature.inputs.end()) {
                entry->tensor = heir;
                addEntry(editor.model(), signature.inputs, old);
            }
        }
    });
    addToBoundary(editor, Side::Inputs, heir);
}

void setAlias(Editor& editor, Side side, TensorId id, const std::string& alias) {
    editor.changeInfo([&](ModelInfo& info) {
        for (Signature& signature : info.signatures) {
            std::vector<SignatureEntry>& entries =
                side == Side::Inputs ? signature.inputs : signature.outputs;
            const auto entry = std::ranges::find(entries, id, &SignatureEntry::tensor);
            if (entry != entries.end() && std::ranges::count(entries, alias, &SignatureEntry::alias) == 0) {
                entry->alias = alias;
            }
        }
    });
}

std::string aliasOf(const Model& model, Side side, TensorId id) {
    for (const Signature& signature : model.info().signatures) {
        const std::vector<SignatureEntry>& entries =
            side == Side::Inputs ? signature.inputs : signature.outputs;
        if (const auto entry = std::ranges::find(entries, id, &SignatureEntry::tensor);
            entry != entries.end()) {
            return entry->alias;
        }
    }
    return {};
}

void exposeCopy(Editor& editor, Side side, TensorId id, const Model& source, TensorId original) {
    const Model& model = editor.model();
    if (!model.contains(id) || (side == Side::Inputs ? model.isInput(id) : model.isOutput(id))) {
        return;
    }
    addToBoundary(editor, side, id);
    if (const std::string alias = aliasOf(source, side, original); !alias.empty()) {
        setAlias(editor, side, id, alias);
    }
}

Signature signatureOf(const Model& model, int subgraph, std::string key) {
    Signature signature{.key = std::move(key), .subgraph = subgraph};
    for (const TensorId id : model.subgraph(subgraph).inputs) {
        addEntry(model, signature.inputs, id);
    }
    for (const TensorId id : model.subgraph(subgraph).outputs) {
        addEntry(model, signature.outputs, id);
    }
    return signature;
}

} // namespace circlet
