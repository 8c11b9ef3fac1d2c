#include "core/formats/metadata/entries.h"

#include "core/formats/codec/flat_reader.h"
#include "core/formats/metadata/references.h"
#include "core/formats/metadata/words.h"

#include <flatbuffers/flatbuffer_builder.h>

#include <unordered_map>

namespace circlet::formats {
namespace {

constexpr std::uint32_t provenanceVersion = 1;
constexpr int trainableSlot = 10;
constexpr std::array originTexts = {&Origin::node, &Origin::kind, &Origin::modulePath, &Origin::location,
                                    &Origin::sourceLine};

flatbuffers::Offset<void> addCompressedTensors(flatbuffers::FlatBufferBuilder& builder,
                                               const std::vector<Compression::Entry>& entries) {
    std::vector<flatbuffers::Offset<void>> tables;
    for (const Compression::Entry& entry : entries) {
        const auto start = builder.StartTable();
        builder.AddElement(flatbuffers::FieldIndexToOffset(0), entry.tensor, 0);
        builder.AddElement(flatbuffers::FieldIndexToOffset(1), entry.valueBuffer, 0U);
        builder.AddElement(flatbuffers::FieldIndexToOffset(2), entry.indexBits, std::uint8_t{0});
        tables.emplace_back(builder.EndTable(start));
    }
    const auto list = builder.CreateVector(tables);
    const auto start = builder.StartTable();
    builder.AddOffset(flatbuffers::FieldIndexToOffset(0), list);
    return builder.EndTable(start);
}

} // namespace

Bytes contentOf(const Model& model, const Metadata& entry) {
    return model.contains(entry.buffer) ? model.buffer(entry.buffer).data : Bytes();
}

std::optional<Bytes> metadataContent(const Model& model, std::string_view name) {
    for (const Metadata& entry : model.info().metadata) {
        if (entry.name == name) {
            return contentOf(model, entry);
        }
    }
    return std::nullopt;
}

void removeMetadata(Editor& editor, std::string_view name) {
    const std::vector<Metadata> old = editor.model().info().metadata;
    editor.changeInfo([&](ModelInfo& info) {
        std::erase_if(info.metadata, [&](const Metadata& entry) { return entry.name == name; });
    });
    for (const Metadata& entry : old) {
        if (entry.name == name && isUnused(editor.model(), entry.buffer)) {
            editor.removeBuffer(entry.buffer);
        }
    }
}

void storeMetadata(Editor& editor, std::string_view name, Bytes content) {
    ModelInfo info = editor.model().info();
    auto entry = std::ranges::find(info.metadata, name, &Metadata::name);
    if (entry == info.metadata.end()) {
        entry = info.metadata.insert(entry, {.name = std::string(name)});
    }
    if (editor.model().useCount(entry->buffer) == 1) {
        editor.setBuffer(entry->buffer, {.data = std::move(content)});
    } else {
        entry->buffer = editor.addBuffer({.data = std::move(content)});
        editor.setInfo(std::move(info));
    }
}

SourceTable readSourceTable(const Bytes& content) {
    WordReader in(content);
    SourceTable table;
    for (std::uint32_t left = in.word(); left > 0; --left) {
        const std::uint32_t id = in.word();
        const std::string_view name = in.text();
        if (!name.ends_with('\0')) {
            fail("the name of source {} does not end in a zero byte", id);
        }
        if (!table.emplace(id, name.substr(0, name.size() - 1)).second) {
            fail("source {} is listed twice", id);
        }
    }
    in.expectEnd();
    return table;
}

Bytes writeSourceTable(const SourceTable& table) {
    WordWriter out;
    out.word(table.size());
    for (const auto& [id, name] : table) {
        out.word(id);
        out.text(name + '\0');
    }
    return out.bytes();
}

WordTable readWordTable(const Bytes& content) {
    WordReader in(content);
    WordTable table;
    for (std::uint32_t left = in.word(); left > 0; --left) {
        const std::uint32_t key = in.word();
        if (!table.emplace(key, in.words()).second) {
            fail("entry {} is listed twice", key);
        }
    }
    in.expectEnd();
    return table;
}

Bytes writeWordTable(const WordTable& table) {
    WordWriter out;
    out.word(table.size());
    for (const auto& [key, values] : table) {
        out.word(key);
        out.words(values);
    }
    return out.bytes();
}

OriginsByPosition readProvenance(const Bytes& content) {
    WordReader in(content);
    if (const std::uint32_t version = in.word(); version != provenanceVersion) {
        fail("it is of version {}, and this program reads version {}", version, provenanceVersion);
    }
    std::vector<Shared<Origin>> origins;
    for (std::uint32_t left = in.word(); left > 0; --left) {
        Origin& origin = origins.emplace_back().edit();
        for (const auto member : originTexts) {
            origin.*member = in.text();
        }
    }
    OriginsByPosition found;
    for (std::uint32_t left = in.word(); left > 0; --left) {
        const auto subgraph = static_cast<int>(in.word());
        auto& list = found[{subgraph, in.word()}];
        for (const std::uint32_t index : in.words()) {
            if (index >= origins.size()) {
                fail("it names origin {} of {}", index, origins.size());
            }
            list.push_back(origins[index]);
        }
    }
    in.expectEnd();
    return found;
}

Bytes writeProvenance(const OriginsByPosition& origins) {
    std::vector<const Origin*> distinct;
    std::unordered_map<const Origin*, std::uint32_t> numbers;
    for (const auto& [position, list] : origins) {
        for (const Shared<Origin>& origin : list) {
            if (numbers.emplace(origin.get(), distinct.size()).second) {
                distinct.push_back(origin.get());
            }
        }
    }
    WordWriter out;
    out.word(provenanceVersion);
    out.word(distinct.size());
    for (const Origin* origin : distinct) {
        for (const auto member : originTexts) {
            out.text(origin->*member);
        }
    }
    out.word(origins.size());
    for (const auto& [position, list] : origins) {
        out.word(position.first);
        out.word(position.second);
        out.word(list.size());
        for (const Shared<Origin>& origin : list) {
            out.word(numbers.at(origin.get()));
        }
    }
    return out.bytes();
}

MemoryPlan readMemoryPlan(const Bytes& content) {
    WordReader in(content);
    return {.version = in.word(), .subgraphs = in.word(), .offsets = in.words()};
}

Bytes writeMemoryPlan(const MemoryPlan& plan) {
    WordWriter out;
    out.word(plan.version);
    out.word(plan.subgraphs);
    out.words(plan.offsets);
    return out.bytes();
}

Training readTraining(const Bytes& content) {
    FlatReader in(content, "it");
    const FlatReader::Table root = in.root();
    const auto optimizerOptions = in.table(root, 3);
    return {.optimizer = in.scalar<std::int8_t>(root, 1),
            .learningRate = optimizerOptions ? in.scalar<float>(*optimizerOptions, 0) : 0,
            .loss = in.scalar<std::int8_t>(root, 4),
            .epochs = in.scalar<std::int32_t>(root, 7),
            .batchSize = in.scalar<std::int32_t>(root, 8),
            .trainable = in.values<std::int32_t>(in.vector(root, trainableSlot, 4))};
}

Bytes withTrainable(const Bytes& content, const std::vector<std::int32_t>& trainable) {
    FlatReader in(content, "it");
    const FlatReader::Vector old = in.vector(in.root(), trainableSlot, 4);
    WordWriter list;
    list.words({trainable.begin(), trainable.end()});
    Block block = content.load();
    list.bytes().read(0, block.mutableBytes().subspan(old.at - 4, 4 + 4 * trainable.size()));
    return Bytes(std::move(block));
}

Compression readCompression(const Bytes& content) {
    FlatReader in(content, "it");
    const FlatReader::Table root = in.root();
    Compression compression{.version = in.scalar<std::uint32_t>(root, 0, 1)};
    const FlatReader::Vector subgraphs = in.vector(root, 1, 4);
    for (std::size_t subgraph = 0; subgraph < subgraphs.size; ++subgraph) {
        auto& entries = compression.subgraphs.emplace_back();
        const FlatReader::Vector tensors = in.vector(in.element(subgraphs, subgraph), 0, 4);
        for (std::size_t index = 0; index < tensors.size; ++index) {
            const FlatReader::Table entry = in.element(tensors, index);
            entries.push_back({in.scalar<std::int32_t>(entry, 0), in.scalar<std::uint32_t>(entry, 1),
                               in.scalar<std::uint8_t>(entry, 2)});
        }
    }
    return compression;
}

Bytes writeCompression(const Compression& compression) {
    flatbuffers::FlatBufferBuilder builder;
    std::vector<flatbuffers::Offset<void>> subgraphs;
    subgraphs.reserve(compression.subgraphs.size());
    for (const auto& entries : compression.subgraphs) {
        subgraphs.push_back(addCompressedTensors(builder, entries));
    }
    const auto list = builder.CreateVector(subgraphs);
    const auto start = builder.StartTable();
    builder.AddElement(flatbuffers::FieldIndexToOffset(0), compression.version, 1U);
    builder.AddOffset(flatbuffers::FieldIndexToOffset(1), list);
    builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)));
    return Bytes::copyOf({builder.GetBufferPointer(), builder.GetSize()});
}

} // namespace circlet::formats
