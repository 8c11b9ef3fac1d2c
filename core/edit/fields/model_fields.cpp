#include "core/base/checked.h"
#include "core/edit/boundary.h"
#include "core/edit/fields/assignment.h"
#include "core/edit/tidy.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet::fields {
namespace {

/// The entry that the first step picks from a list, by position or by its key.
template <class Entry>
typename std::vector<Entry>::iterator entryAt(std::vector<Entry>& entries, std::string Entry::*key,
                                              script::Path path, std::string_view what) {
    if (path.empty()) {
        fail("say which {} is meant, as in [0] or [\"name\"]", what);
    }
    if (path[0].isIndex()) {
        return entries.begin() + static_cast<std::ptrdiff_t>(path[0].indexBelow(entries.size(), what));
    }
    if (const auto count = std::ranges::count(entries, path[0].name, key); count != 1) {
        fail("{} {} is named {}", count == 0 ? "no" : "more than one", what, script::shown(path[0].name));
    }
    return std::ranges::find(entries, path[0].name, key);
}

bool isEntryList(script::Path path) {
    return !path.empty() && (path[0].is("inputs") || path[0].is("outputs"));
}

std::vector<SignatureEntry>& entryList(Signature& signature, const script::Step& step) {
    return step.is("inputs") ? signature.inputs : signature.outputs;
}

void setSignatureEntry(const Assignment& value, Signature& signature, script::Path path) {
    std::vector<SignatureEntry>& entries = entryList(signature, path[0]);
    SignatureEntry& entry = *entryAt(entries, &SignatureEntry::alias, path.subspan(1), "signature item");
    if (path.size() == 3 && path[2].is("name")) {
        entry.alias = script::parseText(value.text);
    } else if (path.size() == 3 && path[2].is("tensor")) {
        entry.tensor = value.tensor();
        if (value.model().subgraphOf(entry.tensor) != signature.subgraph) {
            fail("the signature is for sg:{}, and the tensor is not in it", signature.subgraph);
        }
    } else {
        fail("expected .name or .tensor after the item");
    }
}

void setSignature(const Assignment& value, Signature& signature, script::Path path) {
    if (isEntryList(path)) {
        setSignatureEntry(value, signature, path);
    } else if (path.size() == 1 && (path[0].is("key") || path[0].is("signature_key"))) {
        signature.key = script::parseText(value.text);
    } else if (path.size() == 1 && (path[0].is("subgraph") || path[0].is("subgraph_index"))) {
        const std::int64_t index = script::parseWhole(value.text);
        if (!value.model().hasSubgraph(index)) {
            fail("there is no sg:{}", index);
        }
        if (index != signature.subgraph) {
            signature = signatureOf(value.model(), static_cast<int>(index), signature.key);
        }
    } else {
        fail("expected .key, .subgraph, .inputs[N] or .outputs[N] after the signature");
    }
}

void setMetadata(const Assignment& value, ModelInfo& info, script::Path path) {
    if (path.size() == 1 && !path[0].isIndex() &&
        std::ranges::count(info.metadata, path[0].name, &Metadata::name) == 0) {
        info.metadata.push_back({.name = path[0].name});
    }
    Metadata& entry = *entryAt(info.metadata, &Metadata::name, path, "metadata item");
    if (path.size() == 2 && path[1].is("name")) {
        entry.name = script::parseText(value.text);
        return;
    }
    script::expectEnd(path.subspan(1));
    Buffer buffer{.data = Bytes::copyOf(asBytes(script::parseBytes(value.text)))};
    if (value.model().useCount(entry.buffer) == 1 && entry.buffer.slot() != 0) {
        value.editor().setBuffer(entry.buffer, std::move(buffer));
    } else {
        value.editor().emptyBuffer(); // So that the new one is never buffer 0.
        entry.buffer = value.editor().addBuffer(std::move(buffer));
    }
}

bool namesSignatures(const script::Step& step) {
    return step.is("signatures") || step.is("signature_defs");
}

} // namespace

void setSubgraphField(const Assignment& value, int index, script::Path path) {
    const script::Step& field = path[0];
    Subgraph subgraph = value.model().subgraph(index);
    script::expectEnd(path.subspan(1));
    if (isEntryList(path)) {
        setBoundary(value.editor(), index, field.is("inputs") ? Side::Inputs : Side::Outputs,
                    value.tensors());
        return;
    }
    if (field.is("name")) {
        subgraph.name = script::parseText(value.text);
    } else if (const schema::Member* format = schema::enumeration("DataFormat").find(value.text);
               field.is("data_format")) {
        if (format == nullptr) {
            fail("expected CHANNELS_LAST or CHANNELS_FIRST, not {}", script::shown(value.text));
        }
        subgraph.dataFormat = static_cast<DataFormat>(format->value);
    } else {
        failUnknownField("a subgraph", field, {"name", "inputs", "outputs", "data_format"});
    }
    value.editor().setSubgraph(index, std::move(subgraph));
}

void setModelField(const Assignment& value, script::Path path) {
    ModelInfo info = value.model().info();
    const script::Path rest = path.subspan(1);
    if (path[0].is("metadata")) {
        setMetadata(value, info, rest);
    } else if (namesSignatures(path[0])) {
        Signature& signature = *entryAt(info.signatures, &Signature::key, rest, "signature");
        setSignature(value, signature, rest.subspan(1));
    } else if (path[0].is("description")) {
        script::expectEnd(rest);
        info.description = script::parseText(value.text);
    } else if (path[0].is("version")) {
        script::expectEnd(rest);
        info.version = narrow<std::uint32_t>(script::parseWhole(value.text));
    } else {
        failUnknownField("the model", path[0], {"description", "version", "metadata", "signatures"});
    }
    value.editor().setInfo(std::move(info));
}

void unsetModelField(Editor& editor, script::Path path) {
    ModelInfo info = editor.model().info();
    const script::Path rest = path.subspan(1);
    BufferId buffer;
    if (path[0].is("metadata")) {
        const auto entry = entryAt(info.metadata, &Metadata::name, rest, "metadata item");
        script::expectEnd(rest.subspan(1));
        buffer = entry->buffer;
        info.metadata.erase(entry);
    } else if (!namesSignatures(path[0])) {
        fail("only the model's metadata and signatures can be unset");
    } else if (const auto signature = entryAt(info.signatures, &Signature::key, rest, "signature");
               isEntryList(rest.subspan(1))) {
        std::vector<SignatureEntry>& entries = entryList(*signature, rest[1]);
        entries.erase(entryAt(entries, &SignatureEntry::alias, rest.subspan(2), "signature item"));
        script::expectEnd(rest.subspan(3));
    } else {
        script::expectEnd(rest.subspan(1));
        info.signatures.erase(signature);
    }
    editor.setInfo(std::move(info));
    removeIfUnused(editor, buffer);
}

} // namespace circlet::fields
