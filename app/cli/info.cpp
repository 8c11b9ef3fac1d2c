#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/tflite_metadata.h"
#include "core/model/quantization_text.h"
#include "core/reports/summary.h"

namespace circlet::cli {
namespace {

using InfoRows = std::vector<std::vector<std::string>>;

std::string shownName(std::string_view name) {
    return printable(elided(name, 100));
}

void printSection(std::string_view title, const InfoRows& rows) {
    if (!rows.empty()) {
        printLine();
        printLine(title);
        printTable(rows, "  ");
    }
}

InfoRows overviewRows(const Model& model, const ModelSummary& summary) {
    const FileFacts* facts = fileFacts(model);
    InfoRows rows{
        {"Format", nameOf(model.format()) + (facts != nullptr ? ", " + formatBytes(facts->size) : "")}};
    if (facts != nullptr && !facts->packageModels.empty()) {
        rows.push_back({"Package", printable(joined(facts->packageModels, ", "))});
    }
    if (!model.info().description.empty()) {
        rows.push_back({"Description", shownName(model.info().description)});
    }
    rows.push_back(
        {"Graph",
         fmt::format("{} and {} in {}", counted(static_cast<std::int64_t>(model.operatorCount()), "operator"),
                     counted(static_cast<std::int64_t>(model.tensorCount()), "tensor"),
                     counted(model.subgraphCount(), "subgraph"))});
    rows.push_back({"Parameters", fmt::format("{}, in {} of constants", formatCount(summary.cost.parameters),
                                              formatBytes(summary.cost.weightBytes))});
    rows.push_back({"Multiply-adds", formatCount(summary.cost.multiplyAdds)});
    if (!summary.memory.live.empty()) {
        const OpId peak = model.operators(0)[summary.memory.peakStep];
        rows.push_back(
            {"Peak activations",
             fmt::format("{} at op:{} {}{}", formatBytes(summary.memory.peak), summary.memory.peakStep,
                         shownName(model.typeName(peak)),
                         summary.memory.hasDynamicShapes ? " (dynamic dimensions count as 1)" : "")});
    }
    return rows;
}

InfoRows tensorRows(const Model& model, const std::vector<TensorId>& ids) {
    InfoRows rows;
    for (const TensorId id : ids) {
        const std::string index = fmt::format("tensor:{}", model.indexOf(id));
        if (const Tensor* tensor = model.findTensor(id)) {
            rows.push_back({index, shownName(tensor->name), nameOf(tensor->type), shapeText(model, id),
                            briefQuantization(*tensor)});
        } else {
            rows.push_back({index, "does not exist"});
        }
    }
    return rows;
}

/// Without the rows of a tool's table, which `dump` prints.
DecodedMetadata decodeForPeople(const Model& model, const Metadata& entry) {
    const DecodedMetadata brief = decodeMetadata(model, entry, 0);
    return brief.isProse ? decodeMetadata(model, entry, SIZE_MAX) : brief;
}

void printInfoText(const Model& model, const ModelSummary& summary) {
    printTable(overviewRows(model, summary));
    if (model.hasSubgraph(0)) {
        printSection("Inputs", tensorRows(model, model.subgraph(0).inputs));
        printSection("Outputs", tensorRows(model, model.subgraph(0).outputs));
    }
    InfoRows kinds{{"type", "count", "parameters", "multiply-adds"}};
    for (const ModelSummary::Kind& kind : summary.kinds) {
        kinds.push_back({shownName(kind.type), formatCount(kind.count), formatMagnitude(kind.cost.parameters),
                         formatMagnitude(kind.cost.multiplyAdds)});
    }
    printSection("Operators", summary.kinds.empty() ? InfoRows() : kinds);
    InfoRows signatures;
    for (const Signature& signature : model.info().signatures) {
        signatures.push_back({shownName(signature.key), fmt::format("sg:{}", signature.subgraph)});
    }
    printSection("Signatures", signatures);
    InfoRows metadata;
    for (const Metadata& entry : model.info().metadata) {
        const DecodedMetadata decoded = decodeForPeople(model, entry);
        metadata.push_back({shownName(entry.name),
                            decoded.damage ? "damaged: " + *decoded.damage : shownName(decoded.summary)});
        for (const MetadataRow& row : decoded.rows) {
            metadata.push_back({std::string(2 + 2 * static_cast<std::size_t>(row.depth), ' ') + row.label,
                                printable(row.value)});
        }
    }
    printSection("Metadata", metadata);
}

void writeInfoTensors(JsonWriter& json, std::string_view key, const Model& model,
                      const std::vector<TensorId>& ids) {
    json.key(key).beginArray();
    for (const TensorId id : ids) {
        json.beginObject().field("tensor", model.indexOf(id));
        if (const Tensor* tensor = model.findTensor(id)) {
            json.field("name", tensor->name)
                .field("type", nameOf(tensor->type))
                .field("shape", tensor->dims());
            if (tensor->isQuantized()) {
                json.field("scale", tensor->quantization->scale)
                    .field("zero_point", tensor->quantization->zeroPoint);
            }
            if (const std::optional<RealRange> range = realRangeOf(*tensor)) {
                json.field("real_range", std::vector{range->lowest, range->highest});
            }
            if (const std::optional<meta::Normalization> normalization = meta::normalizationOf(model, id)) {
                json.field("mean", normalization->mean).field("std", normalization->deviation);
            }
            if (const std::optional<meta::Labels> labels = meta::labelsOf(model, id)) {
                json.field("labels", labels->names);
            }
        }
        json.endObject();
    }
    json.endArray();
}

void writeInfoCost(JsonWriter& json, const OperatorCost& cost) {
    json.field("parameters", cost.parameters).field("weight_bytes", cost.weightBytes);
    json.field("multiply_adds", cost.multiplyAdds).field("operations", cost.operations);
}

void printInfoJson(const std::string& path, const Model& model, const ModelSummary& summary) {
    const FileFacts facts = fileFacts(model) != nullptr ? *fileFacts(model) : FileFacts();
    const Subgraph main = model.hasSubgraph(0) ? model.subgraph(0) : Subgraph();
    JsonWriter json;
    json.beginObject().field("path", path).field("format", lowercased(nameOf(model.format())));
    json.field("size", model.source() ? std::optional(facts.size) : std::nullopt);
    json.field("package_models", facts.packageModels).field("unknown_fields", facts.unknownFields);
    json.field("description", model.info().description).field("subgraph_count", model.subgraphCount());
    json.field("operator_count", model.operatorCount()).field("tensor_count", model.tensorCount());
    writeInfoTensors(json, "inputs", model, main.inputs);
    writeInfoTensors(json, "outputs", model, main.outputs);
    writeInfoCost(json, summary.cost);
    json.field("peak_activation_bytes", summary.memory.peak);
    json.field("peak_operator",
               summary.memory.live.empty() ? std::nullopt : std::optional(summary.memory.peakStep));
    json.key("operators").beginArray();
    for (const ModelSummary::Kind& kind : summary.kinds) {
        writeInfoCost(json.beginObject().field("type", kind.type).field("count", kind.count), kind.cost);
        json.endObject();
    }
    json.endArray().key("signatures").beginArray();
    for (const Signature& signature : model.info().signatures) {
        json.beginObject().field("key", signature.key).field("subgraph", signature.subgraph).endObject();
    }
    json.endArray().key("metadata").beginArray();
    for (const Metadata& entry : model.info().metadata) {
        const DecodedMetadata decoded = decodeForPeople(model, entry);
        json.beginObject().field("name", entry.name).field("summary", decoded.summary);
        json.field("damage", decoded.damage).key("details").beginArray();
        for (const MetadataRow& row : decoded.rows) {
            json.beginObject()
                .field("label", row.label)
                .field("value", row.value)
                .field("depth", row.depth)
                .endObject();
        }
        json.endArray().endObject();
    }
    print(json.endArray().endObject().take());
}

class Info : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.flag("--json", json_, "Print JSON");
    }

    Status run() override {
        const Model model = input_.open();
        if (json_) {
            printInfoJson(input_.path, model, summarize(model));
        } else {
            printInfoText(model, summarize(model));
        }
        return Status::Success;
    }

private:
    ModelInput input_;
    bool json_ = false;
};

const Registration<Info> infoRegistration("info",
                                          "Summarise a model: inputs, outputs, operators, size and cost");

} // namespace
} // namespace circlet::cli
