// From a model to a tree of tables.
#include "core/formats/source.h"

#include <numeric>

namespace circlet::formats {
namespace {

/// Writes the fields of one table, by slot. Vectors and strings that are empty are left out, unless
/// `written` has their slot.
class Fields {
public:
    Fields(TableWriter& writer, const schema::Table& type) : writer_(writer), type_(type) {}

    void keepEmpty(EmptySlots written) { written_ = written; }

    template <class T>
    void scalar(int slot, T value) {
        writer_.integer(field(slot), checked(field(slot), static_cast<std::int64_t>(value)));
    }
    void text(int slot, const std::string& value) {
        if (isWritten(slot, value)) {
            writer_.text(field(slot), value);
        }
    }
    void optionalText(int slot, const std::optional<std::string>& value) {
        if (value) {
            writer_.text(field(slot), *value);
        }
    }
    void integers(int slot, const Integers& values) {
        if (isWritten(slot, values)) {
            for (const std::int64_t value : values) {
                checked(field(slot), value);
            }
            writer_.integers(field(slot), values);
        }
    }
    template <class T>
    void integers(int slot, const std::vector<T>& values) {
        integers(slot, Integers(values.begin(), values.end()));
    }
    void reals(int slot, const Floats& values) {
        if (isWritten(slot, values)) {
            writer_.reals(field(slot), values);
        }
    }
    void blob(BlobSlots slots, const Blob& blob) { writer_.blob(type_, slots, blob); }

    template <class Write>
    void table(int slot, Write&& write) {
        nested(&field(slot), *field(slot).table, write);
    }
    template <class Write>
    void unionTable(int slot, std::int64_t tag, Write&& write) {
        scalar(slot - 1, tag);
        nested(&field(slot), *field(slot - 1).enumeration->find(tag)->table, write);
    }
    std::int64_t unionTag(int slot, std::string_view member) const {
        return field(slot - 1).enumeration->find(member)->value;
    }
    template <class Items, class Write>
    void list(int slot, const Items& items, Write&& write) {
        if (!isWritten(slot, items)) {
            return;
        }
        writer_.beginList(field(slot));
        for (const auto& item : items) {
            nested(nullptr, *field(slot).table, [&](Fields& out) { write(out, item); });
        }
        writer_.endList();
    }

    void record(const Record& record) {
        for (const schema::Field& target : type_.fields) {
            const FieldValue& value = record.value(target);
            if (const auto* number = value.get<std::int64_t>()) {
                writer_.integer(target, *number);
            } else if (const auto* real = value.get<float>()) {
                writer_.real(target, *real);
            } else if (const auto* text = value.get<std::string>()) {
                writer_.text(target, *text);
            } else if (const auto* numbers = value.get<Integers>()) {
                writer_.integers(target, *numbers);
            } else if (const auto* reals = value.get<Floats>()) {
                writer_.reals(target, *reals);
            }
        }
    }

private:
    const schema::Field& field(int slot) const { return type_.fields[slot]; }

    template <class Items>
    bool isWritten(int slot, const Items& items) const {
        return !items.empty() || written_.has(slot);
    }

    /// Signed and unsigned indices are both 32 bits, and none is -1 in either.
    std::int64_t checked(const schema::Field& target, std::int64_t value) const {
        if (target.refersTo != schema::Reference::None && value >= INT32_MIN && value <= UINT32_MAX) {
            return target.isSigned ? std::int64_t{static_cast<std::int32_t>(value)}
                                   : std::int64_t{static_cast<std::uint32_t>(value)};
        }
        if (target.width < 8 && (value < target.minimum() || value > target.maximum())) {
            fail("{} does not fit in {}.{}, which has {} bits", value, type_.name, target.name,
                 target.width * 8);
        }
        return value;
    }

    template <class Write>
    void nested(const schema::Field* parent, const schema::Table& type, Write&& write) {
        writer_.beginTable(parent);
        Fields out(writer_, type);
        write(out);
        writer_.endTable();
    }

    TableWriter& writer_;
    const schema::Table& type_;
    EmptySlots written_;
};

void writeCode(Fields& out, const OperatorCode& code) {
    out.keepEmpty(code.emptySlots);
    out.scalar(slots::code::byteCode, code.byteCode);
    out.text(slots::code::customCode, code.customCode);
    out.scalar(slots::code::version, code.version);
    out.scalar(slots::code::wideCode, code.wideCode);
}

void writeSparseIndices(Fields& level, int slot, const SparseIndices& indices) {
    if (indices.width != SparseIndices::Width::None) {
        level.unionTable(slot, static_cast<std::int64_t>(indices.width), [&](Fields& out) {
            out.keepEmpty(indices.emptySlots);
            out.integers(slots::level::values, indices.values);
        });
    }
}

void writeLevel(Fields& out, const SparseLevel& level) {
    out.scalar(slots::level::format, level.format);
    out.scalar(slots::level::denseSize, level.denseSize);
    writeSparseIndices(out, slots::level::segments, level.segments);
    writeSparseIndices(out, slots::level::indices, level.indices);
}

void writeSparsity(Fields& out, const Sparsity& sparsity) {
    out.keepEmpty(sparsity.emptySlots);
    out.integers(slots::sparsity::order, sparsity.traversalOrder);
    out.integers(slots::sparsity::blockMap, sparsity.blockMap);
    out.list(slots::sparsity::levels, sparsity.levels, writeLevel);
}

void writeOptions(Fields& out, int optionsUnion, const Operator& op) {
    const OperatorExtras& extras = op.extras();
    const int slot = optionsUnion == 1 ? slots::op::options : slots::op::options2;
    for (const Options* options : {&op.options, &extras.secondOptions}) {
        if (*options && options->table()->optionsUnion == optionsUnion) {
            out.unionTable(slot, options->table()->optionsTag,
                           [&](Fields& table) { table.record(*options); });
            return;
        }
    }
    out.scalar(slot - 1, optionsUnion == 1 ? extras.strayOptionsTag : extras.strayOptions2Tag);
}

void writeExternalBuffer(Fields& out, const ExternalBuffer& buffer) {
    out.scalar(slots::external::id, buffer.id);
    out.scalar(slots::external::group, buffer.group);
    out.scalar(slots::external::offset, buffer.offset);
    out.scalar(slots::external::length, buffer.length);
    out.optionalText(slots::external::packing, buffer.packing);
}

std::string_view tableNameOf(QuantizationDetails::Kind kind) {
    switch (kind) {
    case QuantizationDetails::Kind::Custom: return "CustomQuantization";
    case QuantizationDetails::Kind::Mx: return "MXQuantization";
    case QuantizationDetails::Kind::Blockwise: return "BlockwiseQuantization";
    default: return "MultiAxisQuantization";
    }
}

class Encoder {
public:
    Encoder(const Model& model, const Progress& progress) : model_(model), progress_(progress) {}

    void writeModel(Fields& out) {
        namespace slot = slots::model;
        const ModelInfo& info = model_.info();
        std::vector<int> subgraphs(model_.subgraphCount());
        std::iota(subgraphs.begin(), subgraphs.end(), 0);
        out.keepEmpty(info.emptySlots);
        out.scalar(slot::version, info.version);
        out.list(slot::codes, model_.codes(), [&](Fields& to, CodeId id) { writeCode(to, model_.code(id)); });
        out.list(slot::subgraphs, subgraphs, [&](Fields& to, int index) { writeSubgraph(to, index); });
        out.text(slot::description, info.description);
        out.list(slot::buffers, model_.buffers(), [&](Fields& to, BufferId id) { writeBuffer(to, id); });
        out.integers(slot::metadataBuffers, indices(info.metadataBuffers));
        out.list(slot::metadata, info.metadata, [&](Fields& to, const Metadata& entry) {
            writeEntry(to, entry.name, model_.indexOf(entry.buffer), entry.emptySlots);
        });
        out.list(slot::signatures, info.signatures,
                 [&](Fields& to, auto& item) { writeSignature(to, item); });
        if (info.format == Format::Tflite) {
            out.list(slot::externalGroups, info.externalBufferGroups,
                     [](Fields& to, auto& name) { to.optionalText(slots::entry::name, name); });
            out.list(slot::externalBuffers, info.externalBuffers, writeExternalBuffer);
        }
    }

private:
    template <class IdType>
    Integers indices(const std::vector<IdType>& ids) const {
        Integers found;
        found.reserve(ids.size());
        for (const IdType id : ids) {
            found.push_back(model_.indexOf(id));
        }
        return found;
    }

    void writeBuffer(Fields& out, BufferId id) const {
        Blob blob{.buffer = model_.buffer(id)};
        if (model_.source() && id.slot() < model_.source()->pristine.alignments.size()) {
            blob.alignment = model_.source()->pristine.alignments[id.slot()];
        }
        out.blob(slots::buffer::data, blob);
    }

    void writeSubgraph(Fields& out, int index) const {
        namespace slot = slots::subgraph;
        const Subgraph& subgraph = model_.subgraph(index);
        out.keepEmpty(subgraph.emptySlots);
        out.list(slot::tensors, model_.tensors(index),
                 [&](Fields& to, TensorId id) { writeTensor(to, model_.tensor(id)); });
        out.integers(slot::inputs, indices(subgraph.inputs));
        out.integers(slot::outputs, indices(subgraph.outputs));
        out.list(slot::operators, model_.operators(index),
                 [&](Fields& to, OpId id) { writeOperator(to, model_.op(id)); });
        out.text(slot::name, subgraph.name);
        if (model_.format() == Format::Circle) {
            out.scalar(slot::dataFormat, subgraph.dataFormat);
        }
        out.scalar(slot::debugIndex(model_.format()), subgraph.debugMetadataIndex);
    }

    void writeTensor(Fields& out, const Tensor& tensor) const {
        namespace slot = slots::tensor;
        progress_.checkCancelled();
        EmptySlots written = tensor.emptySlots;
        written.set(slot::shape, tensor.hasShape);
        out.keepEmpty(written);
        out.integers(slot::shape, tensor.shape);
        out.scalar(slot::type, translateTensorType(model_.format(), static_cast<std::int64_t>(tensor.type)));
        out.scalar(slot::buffer, model_.indexOf(tensor.buffer));
        out.text(slot::name, tensor.name);
        if (tensor.quantization) {
            out.table(slot::quantization, [&](Fields& to) { writeQuantization(to, *tensor.quantization); });
        }
        out.scalar(slot::isVariable, tensor.isVariable);
        if (tensor.sparsity) {
            out.table(slot::sparsity, [&](Fields& to) { writeSparsity(to, *tensor.sparsity); });
        }
        out.integers(slot::signature, tensor.shapeSignature);
        out.scalar(slot::hasRank, tensor.hasRank);
        out.list(slot::variants, tensor.variantTensors, [&](Fields& to, Record variant) {
            variant.set("type", translateTensorType(model_.format(), variant.integer("type")));
            to.record(variant);
        });
        if (model_.format() == Format::Circle) {
            out.scalar(slot::compression, tensor.compression);
        } else {
            out.scalar(slot::externalBuffer, tensor.externalBuffer);
        }
    }

    void writeQuantization(Fields& out, const Quantization& quantization) const {
        namespace slot = slots::quantization;
        out.keepEmpty(quantization.emptySlots);
        out.reals(slot::min, quantization.min);
        out.reals(slot::max, quantization.max);
        out.reals(slot::scale, quantization.scale);
        out.integers(slot::zeroPoint, quantization.zeroPoint);
        const QuantizationDetails& details = quantization.details;
        if (details.kind != QuantizationDetails::Kind::None) {
            out.unionTable(slot::details, out.unionTag(slot::details, tableNameOf(details.kind)),
                           [&](Fields& to) { writeDetails(to, details); });
        }
        out.scalar(slot::dimension, quantization.quantizedDimension);
    }

    void writeDetails(Fields& out, const QuantizationDetails& details) const {
        namespace slot = slots::details;
        out.keepEmpty(details.emptySlots);
        if (details.kind == QuantizationDetails::Kind::Custom) {
            out.integers(slot::custom, details.custom);
        } else if (details.kind == QuantizationDetails::Kind::Mx) {
            out.scalar(slot::axis, details.axis);
        } else {
            out.scalar(slot::scales, model_.indexOf(details.scales));
            out.scalar(slot::zeroPoints, model_.indexOf(details.zeroPoints));
            out.scalar(slot::blockSize, details.blockSize);
            if (details.kind == QuantizationDetails::Kind::MultiAxis) {
                out.integers(slot::dimensions, details.quantizedDimensions);
            }
        }
    }

    void writeOperator(Fields& out, const Operator& op) const {
        namespace slot = slots::op;
        const OperatorExtras& extras = op.extras();
        out.keepEmpty(op.emptySlots);
        out.scalar(slot::code, model_.indexOf(op.code));
        out.integers(slot::inputs, indices(op.inputs));
        out.integers(slot::outputs, indices(op.outputs));
        writeOptions(out, 1, op);
        out.blob(slot::custom, {.buffer = extras.customOptions});
        out.scalar(slot::customFormat, extras.customOptionsFormat);
        out.integers(slot::mutating, extras.mutatingVariableInputs);
        out.integers(slot::intermediates, indices(extras.intermediates));
        writeOptions(out, 2, op);
        out.scalar(slot::debugIndex, extras.debugMetadataIndex);
    }

    static void writeEntry(Fields& out, const std::string& name, std::int64_t index, EmptySlots written) {
        out.keepEmpty(written);
        out.text(slots::entry::name, name);
        out.scalar(slots::entry::index, index);
    }

    void writeSignature(Fields& out, const Signature& signature) const {
        namespace slot = slots::signature;
        const auto write = [&](Fields& to, const SignatureEntry& entry) {
            writeEntry(to, entry.alias, model_.indexOf(entry.tensor), entry.emptySlots);
        };
        out.keepEmpty(signature.emptySlots);
        out.list(slot::inputs, signature.inputs, write);
        out.list(slot::outputs, signature.outputs, write);
        out.text(slot::key, signature.key);
        out.text(slot::tag, signature.deprecatedTag);
        out.scalar(slot::subgraph, signature.subgraph);
    }

    const Model& model_;
    const Progress& progress_;
};

} // namespace

void encodeModel(const Model& model, TableWriter& writer, const Progress& progress) {
    writer.beginTable(nullptr);
    Fields out(writer, modelTable(model.format()));
    Encoder(model, progress).writeModel(out);
    writer.endTable();
}

} // namespace circlet::formats
