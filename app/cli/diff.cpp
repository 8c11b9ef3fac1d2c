#include "app/cli/model_arguments.h"
#include "app/cli/run_arguments.h"
#include "app/cli/terminal.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/model/object.h"
#include "core/workflow/checked_run.h"
#include "core/workflow/tensor_files.h"

namespace circlet::cli {
namespace {

constexpr std::size_t worstShown = 10;

std::string operatorLine(const Model& model, OpId id) {
    return fmt::format("{} {} {}", objectName(model, Object::of(id)), printable(model.typeName(id)),
                       inQuotes(model.name(id)));
}

void printChanges(const std::vector<FieldChange>& changes) {
    for (const FieldChange& change : changes) {
        printLine(fmt::format("    {}: {} -> {}", change.field, change.before, change.after));
    }
}

void printDiff(const Model& a, const Model& b, const ModelDiff& diff) {
    if (!diff.model.empty()) {
        printLine("~ model");
        printChanges(diff.model);
    }
    for (const OperatorDifference& each : diff.operators) {
        printLine(each.inB.valid() ? (each.inA.valid() ? "~ " : "+ ") + operatorLine(b, each.inB)
                                   : "- " + operatorLine(a, each.inA));
        printChanges(each.changes);
    }
    printLine(diff.summary());
}

void printComparisons(const Model& b, const std::vector<const TensorComparison*>& list, bool own) {
    std::vector<std::vector<std::string>> rows{{"", "type", "max error", "cosine", "SNR dB", "name"}};
    for (const TensorComparison* each : list) {
        const Deviation& deviation = own ? *each->own : each->total;
        rows.push_back({objectName(b, each->op.valid() ? Object::of(each->op) : Object::of(each->inB)),
                        each->op.valid() ? printable(b.typeName(each->op)) : "input",
                        deviation.sizesDiffer() ? "other size" : fmt::format("{:.3g}", deviation.maxError()),
                        fmt::format("{:.6f}", deviation.cosine()),
                        fmt::format("{:.1f}", deviation.signalToNoise()),
                        elided(printable(b.tensor(each->inB).name), 60)});
    }
    printTable(rows, "  ");
}

std::vector<const TensorComparison*> pointersTo(const std::vector<TensorComparison>& list) {
    std::vector<const TensorComparison*> pointers;
    pointers.reserve(list.size());
    for (const TensorComparison& each : list) {
        pointers.push_back(&each);
    }
    return pointers;
}

void printValues(const Model& b, const ValueComparison& values) {
    printLine(fmt::format("Tensors, over {}:", counted(values.samples, "sample")));
    printComparisons(b, pointersTo(values.tensors), false);
    if (auto ranked = values.rankedByOwnError(); !ranked.empty()) {
        ranked.resize(std::min(ranked.size(), worstShown));
        printLine("\nLargest own errors, each operator fed the first model's tensors:");
        printComparisons(b, ranked, true);
    }
    printLine("\nOutputs:");
    printComparisons(b, pointersTo(values.outputs), false);
    printLine();
    if (const TensorComparison* first = values.firstDivergence()) {
        printLine("first divergence: " + (first->op.valid()
                                              ? operatorLine(b, first->op)
                                              : "input " + inQuotes(b.tensor(first->inB).name)));
    }
    printLine(values.outputsAgree() ? "the outputs agree" : "the outputs differ");
}

void writeOperator(JsonWriter& json, const Model& model, OpId id) {
    if (!id.valid()) {
        json.null();
        return;
    }
    json.beginObject().field("subgraph", model.subgraphOf(id)).field("operator", model.indexOf(id));
    json.field("type", model.typeName(id)).field("name", model.name(id)).endObject();
}

void writeChanges(JsonWriter& json, const std::vector<FieldChange>& changes) {
    json.beginArray();
    for (const FieldChange& change : changes) {
        json.beginObject().field("kind", nameOf(change.kind)).field("field", change.field);
        json.field("before", change.before).field("after", change.after).endObject();
    }
    json.endArray();
}

void writeDiff(JsonWriter& json, const Model& a, const Model& b, const ModelDiff& diff) {
    json.field("equal", diff.empty());
    writeChanges(json.key("model"), diff.model);
    json.key("operators").beginArray();
    for (const OperatorDifference& each : diff.operators) {
        json.beginObject().field("kind", nameOf(each.kind));
        writeOperator(json.key("a"), a, each.inA);
        writeOperator(json.key("b"), b, each.inB);
        writeChanges(json.key("changes"), each.changes);
        json.endObject();
    }
    json.endArray();
}

void writeComparison(JsonWriter& json, const Model& b, const TensorComparison& each, bool own) {
    const Deviation& deviation = own ? *each.own : each.total;
    json.beginObject().field("tensor", b.indexOf(each.inB)).field("name", b.tensor(each.inB).name);
    json.field("operator", each.op.valid() ? std::optional(b.indexOf(each.op)) : std::nullopt);
    json.field("max_error", deviation.maxError()).field("cosine", deviation.cosine());
    json.field("snr_db", deviation.signalToNoise()).field("diverges", each.diverges).endObject();
}

void writeValues(JsonWriter& json, const Model& b, const ValueComparison& values) {
    const auto writeList = [&](std::string_view key, const std::vector<const TensorComparison*>& list,
                               bool own) {
        json.key(key).beginArray();
        for (const TensorComparison* each : list) {
            writeComparison(json, b, *each, own);
        }
        json.endArray();
    };
    json.beginObject().field("samples", values.samples).field("outputs_agree", values.outputsAgree());
    if (const TensorComparison* first = values.firstDivergence()) {
        writeComparison(json.key("first_divergence"), b, *first, false);
    } else {
        json.key("first_divergence").null();
    }
    writeList("outputs", pointersTo(values.outputs), false);
    writeList("tensors", pointersTo(values.tensors), false);
    writeList("own_errors", values.rankedByOwnError(), true);
    json.endObject();
}

class Diff : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("A", first_.path, "The model before, or the float one");
        arguments.required("B", second_.path, "The model after, or the quantised one");
        arguments.flag("--json", json_, "Write JSON");
        arguments.flag("--values", values_,
                       "Run both and compare what they compute; the status tells whether the outputs agree");
        arguments.optional("--inputs", inputs_,
                           "Inputs of A: a file, an .h5 of many samples, or a folder of files");
        arguments.optional("--samples", samples_, "How many random samples to compare on (default 1)");
        arguments.flag("--rank", ranks_,
                       "Rank the operators by their own error (default if the quantisation differs)");
        run_.declare(arguments);
    }

    Status run() override {
        checkUsage();
        const Model a = first_.open();
        const Model b = second_.open();
        const std::optional<ValueComparison> values = values_ ? std::optional(compare(a, b)) : std::nullopt;
        const ModelDiff diff = diffModels(a, b);
        if (json_) {
            JsonWriter json;
            writeDiff(json.beginObject(), a, b, diff);
            if (values) {
                writeValues(json.key("values"), b, *values);
            }
            print(json.endObject().take());
        } else if (values) {
            printLine("Structure: " + diff.summary() + "\n");
            printValues(b, *values);
        } else {
            printDiff(a, b, diff);
        }
        return (values ? values->outputsAgree() : diff.empty()) ? Status::Success : Status::Failure;
    }

private:
    void checkUsage() const {
        checkRange("--samples", samples_, 1, 1'000'000);
        if (!values_ &&
            (!inputs_.empty() || samples_ || ranks_ || run_.seed || run_.tolerance || run_.subgraph)) {
            fail<UsageError>("--inputs, --seed, --samples, --tolerance, --subgraph and --rank need --values");
        }
        if (!inputs_.empty() && (run_.seed || samples_)) {
            fail<UsageError>("--inputs does not go with --seed or --samples");
        }
    }

    ValueComparison compare(const Model& a, const Model& b) const {
        CompareOptions options{.seed = run_.seedOrDefault(),
                               .randomSamples = static_cast<int>(samples_.value_or(1)),
                               .subgraph = run_.subgraphOrDefault(),
                               .ownErrors = ranks_ || differInQuantization(a, b),
                               .run = run_.options()};
        options.tolerance = run_.tolerance.value_or(options.tolerance);
        if (!inputs_.empty()) {
            options.samples = readSamples(a, EntryPoint::ofSubgraph(a, options.subgraph), inputs_);
        }
        return checkedComparison(a, b, options);
    }

    ModelInput first_;
    ModelInput second_;
    bool json_ = false;
    bool values_ = false;
    bool ranks_ = false;
    std::string inputs_;
    std::optional<std::int64_t> samples_;
    RunArguments run_;
};

const Registration<Diff> diffRegistration("diff", "Compare two models, by structure or by what they compute");

} // namespace
} // namespace circlet::cli
