// TFLITE_METADATA to and from its FlatBuffer. `fieldsOf` lists each table's fields once, and the reader and
// the writer both walk those lists. A union takes two slots: its tag, then its table.
#include "core/base/error.h"
#include "core/formats/codec/flat_reader.h"
#include "core/formats/tflite_metadata.h"

#include <flatbuffers/flatbuffers.h>

#include <functional>
#include <tuple>

namespace circlet::meta {
namespace {

using formats::FlatReader;

constexpr auto identifier = "M001";
constexpr std::size_t customDataAlignment = 16;

// clang-format off
auto fieldsOf(AssociatedFile& t) { return std::tie(t.name, t.description, t.type, t.locale, t.version); }
auto fieldsOf(Features& /*t*/) { return std::tie(); }
auto fieldsOf(ImageSize& t) { return std::tie(t.width, t.height); }
auto fieldsOf(Image& t) { return std::tie(t.colorSpace, t.defaultSize); }
auto fieldsOf(Boxes& t) { return std::tie(t.index, t.type, t.coordinates); }
auto fieldsOf(Audio& t) { return std::tie(t.sampleRate, t.channels); }
auto fieldsOf(AxisRange& t) { return std::tie(t.first, t.last); }
auto fieldsOf(Content& t) { return std::tie(t.properties, t.axes); }
auto fieldsOf(Normalization& t) { return std::tie(t.mean, t.deviation); }
auto fieldsOf(ScoreCalibration& t) { return std::tie(t.transformation, t.defaultScore); }
auto fieldsOf(ScoreThreshold& t) { return std::tie(t.threshold); }
auto fieldsOf(BertTokenizer& t) { return std::tie(t.vocabulary); }
auto fieldsOf(SentencePieceTokenizer& t) { return std::tie(t.model, t.vocabulary); }
auto fieldsOf(RegexTokenizer& t) { return std::tie(t.delimiters, t.vocabulary); }
auto fieldsOf(ProcessUnit& t) { return std::tie(t.options); }
auto fieldsOf(Stats& t) { return std::tie(t.max, t.min); }
auto fieldsOf(TensorGroup& t) { return std::tie(t.name, t.tensorNames); }
auto fieldsOf(CustomData& t) { return std::tie(t.name, t.data); }
// clang-format on

auto fieldsOf(TensorMetadata& t) {
    return std::tie(t.name, t.description, t.dimensionNames, t.content, t.units, t.stats, t.files);
}

auto fieldsOf(SubgraphMetadata& t) {
    return std::tie(t.name, t.description, t.inputs, t.outputs, t.files, t.inputUnits, t.outputUnits,
                    t.inputGroups, t.outputGroups, t.custom);
}

auto fieldsOf(ModelMetadata& t) {
    return std::tie(t.name, t.description, t.version, t.subgraphs, t.author, t.license, t.files,
                    t.minimumParserVersion);
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Reader {
public:
    explicit Reader(const Bytes& content) : in_(content, "it") {}

    ModelMetadata root() {
        auto metadata = table<ModelMetadata>(in_.root());
        metadata.hasUnknownFields = metUnknown_;
        return metadata;
    }

private:
    using Table = FlatReader::Table;

    template <class T>
    T table(const Table& from) {
        T value;
        int slot = 0;
        std::apply([&](auto&... fields) { (field(from, slot, fields), ...); }, fieldsOf(value));
        for (; slot < from.slotCount; ++slot) {
            metUnknown_ = metUnknown_ || in_.fieldAt(from, slot) != 0;
        }
        return value;
    }

    template <Scalar T>
    void field(const Table& from, int& slot, T& value) {
        value = in_.scalar<T>(from, slot++);
    }

    void field(const Table& from, int& slot, std::string& text) { text = in_.text(from, slot++); }

    template <class T>
    void field(const Table& from, int& slot, std::optional<T>& value) {
        if (const std::optional<Table> nested = in_.table(from, slot++)) {
            value = table<T>(*nested);
        }
    }

    template <class T>
    void field(const Table& from, int& slot, std::vector<T>& items) {
        const FlatReader::Vector list = in_.vector(from, slot++, Scalar<T> ? sizeof(T) : 4);
        if constexpr (Scalar<T>) {
            items = in_.values<T>(list);
        } else {
            for (std::size_t index = 0; index < list.size; ++index) {
                if constexpr (std::is_same_v<T, std::string>) {
                    items.push_back(in_.textElement(list, index));
                } else {
                    items.push_back(table<T>(in_.element(list, index)));
                }
            }
        }
    }

    template <class... Members>
    void field(const Table& from, int& slot, std::variant<std::monostate, Members...>& value) {
        const std::size_t tag = in_.scalar<std::uint8_t>(from, slot++);
        metUnknown_ = metUnknown_ || tag > sizeof...(Members);
        if (const std::optional<Table> member = in_.table(from, slot++)) {
            std::size_t candidate = 0;
            ((++candidate == tag ? void(value = table<Members>(*member)) : void()), ...);
        }
    }

    FlatReader in_;
    bool metUnknown_ = false;
};

class Writer {
public:
    Bytes root(ModelMetadata metadata) {
        out_.Finish(table(metadata), identifier);
        return Bytes::copyOf({out_.GetBufferPointer(), out_.GetSize()});
    }

private:
    using Offset = flatbuffers::Offset<void>;
    /// What each slot adds to its table. Whatever a table points at must be written before the table starts.
    using Slots = std::vector<std::function<void(flatbuffers::voffset_t)>>;

    template <class T>
    Offset table(T& value) {
        Slots slots;
        std::apply([&](auto&... fields) { (field(slots, fields), ...); }, fieldsOf(value));
        const auto start = out_.StartTable();
        for (std::size_t slot = 0; slot < slots.size(); ++slot) {
            slots[slot](flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot)));
        }
        return out_.EndTable(start);
    }

    static Offset table(std::monostate& /*none*/) { return {}; }

    void point(Slots& slots, Offset target) {
        slots.emplace_back([this, target](flatbuffers::voffset_t entry) { out_.AddOffset(entry, target); });
    }

    template <Scalar T>
    void field(Slots& slots, T value) {
        using Stored = std::conditional_t<std::is_enum_v<T>, std::int8_t, T>;
        slots.emplace_back([this, value](flatbuffers::voffset_t entry) {
            out_.AddElement(entry, static_cast<Stored>(value), Stored());
        });
    }

    void field(Slots& slots, std::string& text) {
        point(slots, text.empty() ? Offset() : out_.CreateString(text).Union());
    }

    template <class T>
    void field(Slots& slots, std::optional<T>& value) {
        point(slots, value ? table(*value) : Offset());
    }

    template <class T>
    void field(Slots& slots, std::vector<T>& items) {
        if (items.empty()) {
            point(slots, {});
            return;
        }
        if constexpr (Scalar<T>) { // NOLINT(bugprone-branch-clone): the discarded branches look alike
            out_.ForceVectorAlignment(items.size(), sizeof(T),
                                      sizeof(T) == 1 ? customDataAlignment : sizeof(T));
            point(slots, out_.CreateVector(items).Union());
        } else if constexpr (std::is_same_v<T, std::string>) {
            point(slots, out_.CreateVectorOfStrings(items).Union());
        } else {
            std::vector<Offset> tables(items.size());
            std::ranges::transform(items, tables.begin(), [this](T& item) { return table(item); });
            point(slots, out_.CreateVector(tables).Union());
        }
    }

    template <class... Members>
    void field(Slots& slots, std::variant<Members...>& value) {
        field(slots, static_cast<std::uint8_t>(value.index()));
        point(slots, std::visit([this](auto& member) { return this->table(member); }, value));
    }

    flatbuffers::FlatBufferBuilder out_;
};

} // namespace

ModelMetadata decode(const Bytes& content) {
    return Reader(content).root();
}

Bytes encode(const ModelMetadata& metadata) {
    if (metadata.hasUnknownFields) {
        fail("TFLITE_METADATA holds fields that Circlet does not know, which writing it would lose");
    }
    return Writer().root(metadata);
}

} // namespace circlet::meta
