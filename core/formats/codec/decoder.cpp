// From a tree of tables to a model, keeping whatever the tables hold, right or wrong.
#include "core/formats/codec/tables.h"
#include "core/formats/metadata/origins.h"
#include "core/model/editor.h"
#include "core/model/limits.h"

namespace circlet::formats {
namespace {

/// The ids of the parts that one kind of index counts.
template <class IdType>
struct IndexSpace {
    std::vector<IdType> ids;

    IdType at(std::int64_t index) const {
        if (index >= 0 && std::cmp_less(index, ids.size())) {
            return ids[index];
        }
        return index == -1 ? IdType::none() : IdType::dangling(index);
    }
    std::vector<IdType> all(const Integers& indices) const {
        std::vector<IdType> found;
        found.reserve(indices.size());
        for (const std::int64_t index : indices) {
            found.push_back(at(index));
        }
        return found;
    }
};
using TensorSpace = IndexSpace<TensorId>;

template <class T>
T scalarOf(const TableReader& in, int slot) {
    return static_cast<T>(in.integer(slot));
}

template <class T>
std::vector<T> vectorOf(const TableReader& in, int slot) {
    const Integers values = in.integers(slot);
    return std::vector<T>(values.begin(), values.end());
}

std::optional<std::string> optionalText(const TableReader& in, int slot) {
    return in.has(slot) ? std::optional(in.text(slot)) : std::nullopt;
}

/// A vector or string that is present now is still written when an edit empties it.
EmptySlots presentSlots(const TableReader& in) {
    EmptySlots present;
    for (const schema::Field& field : in.type().fields) {
        if (field.isVector || field.kind == schema::Kind::String) {
            present.set(field.slot, in.has(field.slot));
        }
    }
    return present;
}

/// Calls `read` on each table of a vector, and collects the results.
template <class Read>
auto listOf(const TableReader& in, int slot, Read&& read) {
    std::vector<decltype(read(in))> items;
    const std::size_t count = in.count(slot);
    for (std::size_t index = 0; index < count; ++index) {
        items.push_back(read(*in.element(slot, index)));
    }
    return items;
}

FieldValue readValue(const TableReader& in, const schema::Field& field) {
    const bool isFloat = field.kind == schema::Kind::Float;
    if (field.kind == schema::Kind::String) {
        return in.text(field.slot);
    }
    if (field.isVector) {
        return isFloat ? FieldValue(in.reals(field.slot)) : FieldValue(in.integers(field.slot));
    }
    return isFloat ? FieldValue(in.real(field.slot)) : FieldValue(in.integer(field.slot));
}

Record readRecord(const TableReader& in, const schema::Table& type) {
    Record record(type);
    for (const schema::Field& field : type.fields) {
        if (in.has(field.slot)) {
            record.set(field, readValue(in, field));
        }
    }
    return record;
}

OperatorCode readCode(const TableReader& in) {
    namespace slot = slots::code;
    return {.byteCode = scalarOf<std::int8_t>(in, slot::byteCode),
            .wideCode = scalarOf<Opcode>(in, slot::wideCode),
            .customCode = in.text(slot::customCode),
            .version = scalarOf<std::int32_t>(in, slot::version),
            .emptySlots = presentSlots(in)};
}

ExternalBuffer readExternalBuffer(const TableReader& in) {
    namespace slot = slots::external;
    return {.id = scalarOf<std::uint32_t>(in, slot::id),
            .group = scalarOf<std::uint32_t>(in, slot::group),
            .offset = scalarOf<std::uint64_t>(in, slot::offset),
            .length = scalarOf<std::uint64_t>(in, slot::length),
            .packing = optionalText(in, slot::packing)};
}

/// Before anything is read, so that a file which is too large is refused at once.
void checkCounts(const TableReader& root) {
    const std::size_t subgraphs = root.count(slots::model::subgraphs);
    limits::check(limits::subgraphs, subgraphs);
    limits::check(limits::buffers, root.count(slots::model::buffers));
    std::size_t operators = 0;
    std::size_t tensors = 0;
    for (std::size_t index = 0; index < subgraphs; ++index) {
        const auto subgraph = root.element(slots::model::subgraphs, index);
        operators += subgraph->count(slots::subgraph::operators);
        tensors += subgraph->count(slots::subgraph::tensors);
    }
    limits::check(limits::operators, operators);
    limits::check(limits::tensors, tensors);
}

class Decoder {
public:
    Decoder(Format format, const Progress& progress) : format_(format), progress_(progress) {}

    Decoded decode(const TableReader& root) {
        namespace slot = slots::model;
        editor_.setInfo({.format = format_});
        codes_.ids = listOf(root, slot::codes, [&](auto& in) { return editor_.addCode(readCode(in)); });
        buffers_.ids = listOf(root, slot::buffers, [&](auto& in) { return addBuffer(in); });
        // Operators may call any subgraph, so all of them come first.
        tensors_ = listOf(root, slot::subgraphs, [&](auto& in) { return addSubgraph(in); });
        editor_.setInfo(readInfo(root));
        origins_ = decodeOrigins(editor_.model(), operatorCounts_);
        for (std::size_t index = 0; index < tensors_.size(); ++index) {
            addOperators(*root.element(slot::subgraphs, index), static_cast<int>(index));
        }
        result_.model = editor_.model();
        return std::move(result_);
    }

private:
    void step() {
        if (++steps_ % 4096 == 0) {
            progress_.checkCancelled();
        }
    }

    /// The table of a union; null if there is none, or none that the tag explains.
    std::unique_ptr<TableReader> unionTable(const TableReader& in, int slot) {
        if (!in.has(slot)) {
            return nullptr;
        }
        const std::int64_t tag = in.integer(slot - 1);
        const schema::Member* member = in.field(slot - 1).enumeration->find(tag);
        if (member == nullptr || member->table == nullptr) {
            ++result_.unknown[fmt::format("{}.{} of type {}", in.type().name, in.field(slot).name, tag)];
            return nullptr;
        }
        return in.table(slot, *member->table);
    }

    /// For the unions whose tag the model cannot keep without its table.
    std::unique_ptr<TableReader> wholeUnionTable(const TableReader& in, int slot) {
        if (!in.has(slot) && in.integer(slot - 1) != 0) {
            ++result_.unknown[fmt::format("{}.{} with no table", in.type().name, in.field(slot - 1).name)];
        }
        return unionTable(in, slot);
    }

    BufferId addBuffer(const TableReader& in) {
        step();
        Blob blob = in.blob(slots::buffer::data);
        result_.alignments.push_back(blob.alignment);
        return editor_.addBuffer(std::move(blob.buffer));
    }

    TensorSpace addSubgraph(const TableReader& in) {
        namespace slot = slots::subgraph;
        const int index = editor_.addSubgraph();
        TensorSpace tensors;
        tensors.ids = listOf(in, slot::tensors,
                             [&](auto& table) { return editor_.addTensor(index, readTensor(table)); });
        addQuantizationDetails(tensors);
        Subgraph subgraph{.name = in.text(slot::name),
                          .inputs = tensors.all(in.integers(slot::inputs)),
                          .outputs = tensors.all(in.integers(slot::outputs)),
                          .debugMetadataIndex = scalarOf<std::int32_t>(in, slot::debugIndex(format_)),
                          .emptySlots = presentSlots(in)};
        if (format_ == Format::Circle) {
            subgraph.dataFormat = scalarOf<DataFormat>(in, slot::dataFormat);
        }
        editor_.setSubgraph(index, std::move(subgraph));
        operatorCounts_.push_back(in.count(slot::operators));
        return tensors;
    }

    Tensor readTensor(const TableReader& in) {
        namespace slot = slots::tensor;
        step();
        Tensor tensor;
        tensor.name = in.text(slot::name);
        tensor.type = static_cast<TensorType>(translateTensorType(format_, in.integer(slot::type)));
        tensor.shape = in.integers(slot::shape);
        tensor.shapeSignature = in.integers(slot::signature);
        tensor.hasShape = in.has(slot::shape);
        tensor.hasRank = scalarOf<bool>(in, slot::hasRank);
        tensor.isVariable = scalarOf<bool>(in, slot::isVariable);
        tensor.buffer = buffers_.at(in.integer(slot::buffer));
        tensor.emptySlots = presentSlots(in);
        // An empty signature makes a scalar for onert, so one is written only where the file had it so.
        tensor.emptySlots.set(slot::signature, in.has(slot::signature) && tensor.shapeSignature.empty());
        if (const auto table = in.table(slot::quantization, *in.field(slot::quantization).table)) {
            tensor.quantization = readQuantization(*table);
        }
        if (const auto table = in.table(slot::sparsity, *in.field(slot::sparsity).table)) {
            tensor.sparsity = readSparsity(*table);
        }
        tensor.variantTensors = listOf(in, slot::variants, [&](auto& table) { return readVariant(table); });
        if (format_ == Format::Circle) {
            tensor.compression = scalarOf<CompressionType>(in, slot::compression);
        } else {
            tensor.externalBuffer = scalarOf<std::uint32_t>(in, slot::externalBuffer);
        }
        ++tensorIndex_;
        return tensor;
    }

    Record readVariant(const TableReader& in) const {
        Record record = readRecord(in, schema::table("VariantSubType"));
        record.set("type", translateTensorType(format_, record.integer("type")));
        return record;
    }

    Quantization readQuantization(const TableReader& in) {
        namespace slot = slots::quantization;
        if (auto details = wholeUnionTable(in, slot::details)) {
            pendingDetails_.emplace_back(tensorIndex_, std::move(details));
        }
        return {.scale = in.reals(slot::scale),
                .zeroPoint = in.integers(slot::zeroPoint),
                .quantizedDimension = scalarOf<std::int32_t>(in, slot::dimension),
                .min = in.reals(slot::min),
                .max = in.reals(slot::max),
                .emptySlots = presentSlots(in)};
    }

    /// Details may name later tensors, so they wait for the end of the subgraph's list.
    void addQuantizationDetails(const TensorSpace& tensors) {
        for (const auto& [index, table] : std::exchange(pendingDetails_, {})) {
            Tensor tensor = editor_.model().tensor(tensors.ids[index]);
            tensor.quantization.edit().details = readDetails(*table, tensors);
            editor_.setTensor(tensors.ids[index], std::move(tensor));
        }
        tensorIndex_ = 0;
    }

    static QuantizationDetails readDetails(const TableReader& in, const TensorSpace& tensors) {
        namespace slot = slots::details;
        using Kind = QuantizationDetails::Kind;
        const std::string& name = in.type().name;
        if (name == "CustomQuantization") {
            return {.kind = Kind::Custom,
                    .custom = vectorOf<std::uint8_t>(in, slot::custom),
                    .emptySlots = presentSlots(in)};
        }
        if (name == "MXQuantization") {
            return {.kind = Kind::Mx, .axis = scalarOf<std::int32_t>(in, slot::axis)};
        }
        QuantizationDetails details{.kind = Kind::Blockwise,
                                    .scales = tensors.at(in.integer(slot::scales)),
                                    .zeroPoints = tensors.at(in.integer(slot::zeroPoints)),
                                    .blockSize = scalarOf<std::int32_t>(in, slot::blockSize),
                                    .emptySlots = presentSlots(in)};
        if (name == "MultiAxisQuantization") {
            details.kind = Kind::MultiAxis;
            details.quantizedDimensions = vectorOf<std::int32_t>(in, slot::dimensions);
        }
        return details;
    }

    Sparsity readSparsity(const TableReader& in) {
        namespace slot = slots::sparsity;
        return {.traversalOrder = vectorOf<std::int32_t>(in, slot::order),
                .blockMap = vectorOf<std::int32_t>(in, slot::blockMap),
                .levels = listOf(in, slot::levels, [&](auto& table) { return readLevel(table); }),
                .emptySlots = presentSlots(in)};
    }

    SparseLevel readLevel(const TableReader& in) {
        namespace slot = slots::level;
        return {.format = scalarOf<DimensionType>(in, slot::format),
                .denseSize = scalarOf<std::int32_t>(in, slot::denseSize),
                .segments = readSparseIndices(in, slot::segments),
                .indices = readSparseIndices(in, slot::indices)};
    }

    SparseIndices readSparseIndices(const TableReader& level, int slot) {
        const auto in = wholeUnionTable(level, slot);
        if (!in) {
            return {};
        }
        return {.width = scalarOf<SparseIndices::Width>(level, slot - 1),
                .values = vectorOf<std::int32_t>(*in, slots::level::values),
                .emptySlots = presentSlots(*in)};
    }

    void addOperators(const TableReader& in, int subgraph) {
        for (std::size_t index = 0; index < operatorCounts_[subgraph]; ++index) {
            step();
            Operator op = readOperator(*in.element(slots::subgraph::operators, index), tensors_[subgraph]);
            if (const auto found = origins_.find({subgraph, index}); found != origins_.end()) {
                op.origins = std::move(found->second);
            }
            editor_.addOperator(subgraph, std::move(op));
        }
    }

    Options readOptions(const TableReader& in, int slot, std::uint8_t& strayTag) {
        if (const auto table = unionTable(in, slot)) {
            return readRecord(*table, table->type());
        }
        strayTag = scalarOf<std::uint8_t>(in, slot - 1);
        return {};
    }

    Operator readOperator(const TableReader& in, const TensorSpace& tensors) {
        namespace slot = slots::op;
        OperatorExtras extras{.intermediates = tensors.all(in.integers(slot::intermediates)),
                              .mutatingVariableInputs = vectorOf<bool>(in, slot::mutating),
                              .customOptions = in.blob(slot::custom).buffer,
                              .customOptionsFormat = scalarOf<CustomOptionsFormat>(in, slot::customFormat),
                              .debugMetadataIndex = scalarOf<std::int32_t>(in, slot::debugIndex)};
        Operator op{.code = codes_.at(in.integer(slot::code)),
                    .inputs = tensors.all(in.integers(slot::inputs)),
                    .outputs = tensors.all(in.integers(slot::outputs)),
                    .options = readOptions(in, slot::options, extras.strayOptionsTag),
                    .emptySlots = presentSlots(in)};
        Options& second = op.options ? extras.secondOptions : op.options;
        second = readOptions(in, slot::options2, extras.strayOptions2Tag);
        if (extras != op.extras()) {
            op.editExtras() = std::move(extras);
        }
        return op;
    }

    Signature readSignature(const TableReader& in) const {
        namespace slot = slots::signature;
        const std::int64_t subgraph = in.integer(slot::subgraph);
        const TensorSpace nothing;
        const TensorSpace& tensors = std::cmp_less(subgraph, tensors_.size()) ? tensors_[subgraph] : nothing;
        const auto readEntry = [&](const TableReader& entry) {
            return SignatureEntry{entry.text(slots::entry::name),
                                  tensors.at(entry.integer(slots::entry::index)), presentSlots(entry)};
        };
        return {.key = in.text(slot::key),
                .subgraph = subgraph,
                .inputs = listOf(in, slot::inputs, readEntry),
                .outputs = listOf(in, slot::outputs, readEntry),
                .deprecatedTag = in.text(slot::tag),
                .emptySlots = presentSlots(in)};
    }

    Metadata readMetadata(const TableReader& in) const {
        return {in.text(slots::entry::name), buffers_.at(in.integer(slots::entry::index)), presentSlots(in)};
    }

    ModelInfo readInfo(const TableReader& in) const {
        namespace slot = slots::model;
        ModelInfo info{
            .format = format_,
            .version = scalarOf<std::uint32_t>(in, slot::version),
            .description = in.text(slot::description),
            .metadata = listOf(in, slot::metadata, [&](auto& table) { return readMetadata(table); }),
            .metadataBuffers = buffers_.all(in.integers(slot::metadataBuffers)),
            .signatures = listOf(in, slot::signatures, [&](auto& table) { return readSignature(table); }),
            .emptySlots = presentSlots(in)};
        if (format_ == Format::Tflite) {
            info.externalBufferGroups = listOf(in, slot::externalGroups, [](auto& group) {
                return optionalText(group, slots::entry::name);
            });
            info.externalBuffers = listOf(in, slot::externalBuffers, readExternalBuffer);
        }
        return info;
    }

    Format format_;
    const Progress& progress_;
    Editor editor_;
    Decoded result_;
    IndexSpace<CodeId> codes_;
    IndexSpace<BufferId> buffers_;
    std::vector<TensorSpace> tensors_;
    std::vector<std::size_t> operatorCounts_;
    OriginsByPosition origins_;
    std::size_t tensorIndex_ = 0;
    std::vector<std::pair<std::size_t, std::unique_ptr<TableReader>>> pendingDetails_;
    std::size_t steps_ = 0;
};

} // namespace

Decoded decodeModel(const TableReader& root, Format format, const Progress& progress) {
    checkCounts(root);
    return Decoder(format, progress).decode(root);
}

} // namespace circlet::formats
