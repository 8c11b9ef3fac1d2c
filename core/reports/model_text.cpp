#include "core/reports/model_text.h"

#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/model/constants.h"
#include "core/model/quantization_text.h"
#include "core/ops/definition.h"

#include <fmt/ranges.h>

namespace circlet {
namespace {

constexpr std::int64_t shownValues = 8;

template <class T>
std::string shortList(const std::vector<T>& items) {
    const std::size_t count = std::min<std::size_t>(items.size(), shownValues);
    return fmt::format("[{}{}]", fmt::join(items.begin(), items.begin() + count, ", "),
                       count < items.size() ? fmt::format(", … {} in all", items.size()) : "");
}

std::string recordText(const Record& record) {
    std::string text = record.table()->name;
    for (const schema::Field& field : record.table()->fields) {
        if (!field.deprecated) {
            text += fmt::format(" {}={}", field.name, formatField(field, record.value(field)));
        }
    }
    return text;
}

std::string bufferText(const Buffer& buffer) {
    std::string text = buffer.data.empty() ? "empty" : formatBytes(buffer.data.size());
    if (buffer.placement == Placement::AfterFlatBuffer) {
        text += " after the FlatBuffer";
    }
    if (buffer.strayOffset != 0 || buffer.straySize != 0) {
        text += fmt::format(", with offset {} and size {} that locate nothing", buffer.strayOffset,
                            buffer.straySize);
    }
    return text;
}

class ModelPrinter {
public:
    ModelPrinter(const Model& model, const std::function<void(std::string_view)>& printLine)
        : model_(model), printLine_(printLine) {}

    void print() {
        const ModelInfo& info = model_.info();
        line("{} model, version {}, described as {}", nameOf(info.format), info.version,
             inQuotes(info.description));
        for (int index = 0; index < model_.subgraphCount(); ++index) {
            printSubgraph(index);
        }
        line("");
        for (const Signature& signature : info.signatures) {
            line("signature {} of sg:{}", inQuotes(signature.key), signature.subgraph);
            printEntries("input", signature.inputs);
            printEntries("output", signature.outputs);
        }
        printMetadata();
        for (const CodeId id : model_.codes()) {
            const OperatorCode& code = model_.code(id);
            line("code {}  {}{}, version {}", model_.indexOf(id), nameOf(code.resolve(info.format)),
                 code.customCode.empty() ? "" : " " + inQuotes(code.customCode), code.version);
        }
        for (const BufferId id : model_.buffers()) {
            line("buffer {}  {}", model_.indexOf(id), bufferText(model_.buffer(id)));
        }
        for (const ExternalBuffer& buffer : info.externalBuffers) {
            line("external buffer {}  {} bytes at {} in group {}", buffer.id, buffer.length, buffer.offset,
                 buffer.group);
        }
    }

private:
    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        printLine_(fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    std::string reference(TensorId id) const {
        if (!model_.contains(id)) {
            return id.isNone() ? "omitted"
                               : fmt::format("tensor:{}, which does not exist", model_.indexOf(id));
        }
        const Tensor& tensor = model_.tensor(id);
        return fmt::format("tensor:{} {} {} {}", model_.indexOf(id), inQuotes(tensor.name),
                           nameOf(tensor.type),
                           tensor.hasShape ? formatShape(tensor.dims()) : "with no shape");
    }

    void printEntries(std::string_view role, const std::vector<SignatureEntry>& entries) {
        for (const SignatureEntry& entry : entries) {
            line("  {} {}: {}", role, inQuotes(entry.alias), reference(entry.tensor));
        }
    }

    void printSubgraph(int index) {
        const Subgraph& subgraph = model_.subgraph(index);
        line("");
        line("sg:{} {}{}", index, inQuotes(subgraph.name),
             subgraph.dataFormat == DataFormat::CHANNELS_LAST ? "" : ", channels first");
        for (const TensorId id : subgraph.inputs) {
            line("  input  {}", reference(id));
        }
        for (const TensorId id : subgraph.outputs) {
            line("  output {}", reference(id));
        }
        line("");
        for (const OpId id : model_.operators(index)) {
            printOperator(id);
        }
        line("");
        for (const TensorId id : model_.tensors(index)) {
            printTensor(id);
        }
    }

    void printOperator(OpId id) {
        const Operator& op = model_.op(id);
        const OperatorExtras& extras = op.extras();
        const OperatorDefinition* definition = findDefinition(model_, op);
        line("  op:{} {}", model_.indexOf(id), printable(model_.typeName(id)));
        for (const Options* options : {&op.options, &extras.secondOptions}) {
            if (*options) {
                line("    {}", recordText(*options));
            }
        }
        if (!extras.customOptions.data.empty()) {
            line("    custom options: {}", bufferText(extras.customOptions));
        }
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            line("    {}: {}",
                 definition != nullptr ? definition->inputName(slot) : fmt::format("input {}", slot),
                 reference(op.inputs[slot]));
        }
        for (const TensorId output : op.outputs) {
            line("    -> {}", reference(output));
        }
        for (const TensorId intermediate : extras.intermediates) {
            line("    intermediate: {}", reference(intermediate));
        }
        for (const Shared<Origin>& origin : op.origins) {
            line("    from {}{}", inQuotes(origin->node),
                 origin->location.empty() ? "" : " at " + printable(origin->location));
        }
    }

    void printTensor(TensorId id) {
        const Tensor& tensor = model_.tensor(id);
        line("  {}{}, buffer {}", reference(id), tensor.isVariable ? ", variable" : "",
             model_.indexOf(tensor.buffer));
        if (tensor.quantization) {
            printQuantization(*tensor.quantization);
        }
        if (realRangeOf(tensor)) {
            line("    {}", describeQuantization(tensor).range);
        }
        if (tensor.sparsity) {
            line("    sparse: traversal_order={} block_map={}", shortList(tensor.sparsity->traversalOrder),
                 shortList(tensor.sparsity->blockMap));
        }
        for (const Record& variant : tensor.variantTensors) {
            line("    {}", recordText(variant));
        }
        if (model_.data(id).empty()) {
            return;
        }
        if (const auto reason = whyUnreadable(model_, id)) {
            line("    unreadable: {}", *reason);
            return;
        }
        const std::int64_t count = std::min(elementCount(tensor.shape).value_or(0), shownValues + 1);
        line("    values {}", printable(formatValues(readConstantRange(model_, id, 0, count), shownValues)));
    }

    void printQuantization(const Quantization& quantization) {
        const QuantizationDetails& details = quantization.details;
        if (!quantization.scale.empty() || !quantization.zeroPoint.empty()) {
            line("    scale={} zero_point={} quantized_dimension={}", shortList(quantization.scale),
                 shortList(quantization.zeroPoint), quantization.quantizedDimension);
        }
        if (!quantization.min.empty() || !quantization.max.empty()) {
            line("    min={} max={}", shortList(quantization.min), shortList(quantization.max));
        }
        if (details.kind == QuantizationDetails::Kind::Custom) {
            line("    custom quantisation: {}", formatBytes(details.custom.size()));
        } else if (details.kind == QuantizationDetails::Kind::Mx) {
            line("    MX quantisation along axis {}", details.axis);
        } else if (details.kind != QuantizationDetails::Kind::None) {
            line("    blocks of {}; scales: {}; zero points: {}", details.blockSize,
                 reference(details.scales), reference(details.zeroPoints));
        }
    }

    void printMetadata() {
        for (const Metadata& entry : model_.info().metadata) {
            const DecodedMetadata decoded = decodeMetadata(model_, entry, SIZE_MAX);
            line("metadata {}, buffer {}: {}{}", inQuotes(entry.name), model_.indexOf(entry.buffer),
                 printable(decoded.summary), decoded.damage ? ", damaged: " + *decoded.damage : "");
            for (const MetadataRow& row : decoded.rows) {
                const std::string indent(2 + 2 * static_cast<std::size_t>(row.depth), ' ');
                line("{}{}: {}", indent, row.label, printable(row.value));
                for (std::size_t index = 0; index < row.items.size(); ++index) {
                    line("{}  {}: {}", indent, index, printable(row.items[index]));
                }
            }
        }
        for (const BufferId id : model_.info().metadataBuffers) {
            line("metadata with no name, buffer {}", model_.indexOf(id));
        }
    }

    const Model& model_;
    const std::function<void(std::string_view)>& printLine_;
};

} // namespace

void printModelText(const Model& model, const std::function<void(std::string_view)>& printLine) {
    ModelPrinter(model, printLine).print();
}

} // namespace circlet
