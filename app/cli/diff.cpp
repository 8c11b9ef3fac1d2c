#include "app/cli/data_arguments.h"
#include "app/cli/model_arguments.h"
#include "app/cli/run_arguments.h"
#include "app/cli/terminal.h"
#include "core/analysis/checked_run.h"
#include "core/analysis/trials.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/data/comparison.h"
#include "core/model/object.h"

namespace circlet::cli {
namespace {

constexpr std::size_t worstShown = 10;
constexpr std::size_t consequencesShown = 3;

std::string operatorLine(const Model& model, OpId id) {
    return fmt::format("{} {} {}", objectName(model, Object::of(id)), printable(model.typeName(id)),
                       inQuotes(model.name(id)));
}

std::string changeLine(const FieldChange& change) {
    return fmt::format("{}: {} -> {}", change.field, change.before, change.after);
}

class DiffPrinter {
public:
    DiffPrinter(const Model& a, const Model& b, const ModelDiff& diff, bool all)
        : a_(a), b_(b), diff_(diff), all_(all) {}

    void print() const {
        bool hasHeading = false;
        for (const FoldedEntry& edit : diff_.folded()) {
            if (edit.entry.inModel && !std::exchange(hasHeading, true)) {
                printLine("~ model");
            }
            edit.entry.inModel ? printLine("    " + changeLine(diff_.model[edit.entry.index]))
                               : printOperator(edit.entry.index, "");
            printConsequences(edit.consequences);
        }
        printLine(diff_.summary());
    }

private:
    void printOperator(std::size_t index, const std::string& indent) const {
        const OperatorDifference& each = diff_.operators[index];
        printLine(indent + (each.inB.valid() ? (each.inA.valid() ? "~ " : "+ ") + operatorLine(b_, each.inB)
                                             : "- " + operatorLine(a_, each.inA)));
        for (const FieldChange& change : each.changes) {
            printLine(indent + "    " + changeLine(change));
        }
    }

    void printConsequences(std::span<const DiffEntry> entries) const {
        if (entries.empty()) {
            return;
        }
        const std::string indent(8, ' ');
        const bool folds = !all_ && entries.size() > consequencesShown;
        printLine(fmt::format("      {}{}:", counted(std::ssize(entries), "consequence"),
                              folds ? " (--all lists them), such as" : ""));
        for (const DiffEntry entry : entries.first(folds ? 1 : entries.size())) {
            entry.inModel ? printLine(indent + "~ model " + changeLine(diff_.model[entry.index]))
                          : printOperator(entry.index, indent);
        }
    }

    const Model& a_;
    const Model& b_;
    const ModelDiff& diff_;
    bool all_;
};

void printComparisons(const Model& b, const std::vector<const TensorComparison*>& list, bool own) {
    std::vector<std::vector<std::string>> rows{{"", "type", "max error", "cosine", "SNR dB", "name"}};
    const bool hasSeveral =
        std::ranges::any_of(list, [&](const auto* each) { return each->signature != list[0]->signature; });
    for (const TensorComparison* each : list) {
        const Deviation& deviation = own ? *each->own : each->total;
        rows.push_back({objectName(b, each->op.valid() ? Object::of(each->op) : Object::of(each->inB)),
                        each->op.valid() ? printable(b.typeName(each->op)) : "input",
                        deviation.sizesDiffer() ? "other size" : fmt::format("{:.3g}", deviation.maxError()),
                        fmt::format("{:.6f}", deviation.cosine()),
                        fmt::format("{:.1f}", deviation.signalToNoise()),
                        elided(printable(b.tensor(each->inB).name), 60) +
                            (hasSeveral ? " in " + inQuotes(each->signature) : "")});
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

void printValues(const Model& b, const ValueComparison& values, bool all) {
    printLine(fmt::format("Tensors, over {}:", counted(values.samples, "sample")));
    printComparisons(b, pointersTo(values.tensors), false);
    if (auto ranked = values.rankedByOwnError(); !ranked.empty()) {
        const std::size_t hidden = all ? 0 : ranked.size() - std::min(ranked.size(), worstShown);
        ranked.resize(ranked.size() - hidden);
        printLine("\nLargest own errors, each operator fed the first model's tensors:");
        printComparisons(b, ranked, true);
        if (hidden > 0) {
            printLine(fmt::format("  and {} smaller; --all lists them", hidden));
        }
    }
    if (!values.unranked.empty()) {
        printLine(fmt::format("No own error for {} without a counterpart or unable to run alone, first {}",
                              counted(std::ssize(values.unranked), "operator"),
                              operatorLine(b, values.unranked.front())));
    }
    printLine("\nOutputs:");
    printComparisons(b, pointersTo(values.outputs), false);
    printLine();
    if (const TensorComparison* first = values.firstDivergence()) {
        printLine("first divergence: " + (first->op.valid()
                                              ? operatorLine(b, first->op)
                                              : "input " + inQuotes(b.tensor(first->inB).name)));
    }
    printNotes(values.notes);
    if (!values.judgement.reason.empty()) {
        printLine(values.judgement.reason);
    }
    printLine(values.verdict());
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
    const auto writeEntry = [&](DiffEntry entry) {
        json.beginObject().field("list", std::string_view(entry.inModel ? "model" : "operators"));
        json.field("index", static_cast<std::int64_t>(entry.index));
    };
    json.key("edits").beginArray();
    for (const FoldedEntry& edit : diff.folded()) {
        writeEntry(edit.entry);
        json.key("consequences").beginArray();
        for (const DiffEntry entry : edit.consequences) {
            writeEntry(entry);
            json.endObject();
        }
        json.endArray().endObject();
    }
    json.endArray();
}

void writeComparison(JsonWriter& json, const Model& b, const TensorComparison& each, bool own) {
    const Deviation& deviation = own ? *each.own : each.total;
    json.beginObject().field("tensor", b.indexOf(each.inB)).field("name", b.tensor(each.inB).name);
    json.field("operator", each.op.valid() ? std::optional(b.indexOf(each.op)) : std::nullopt);
    json.field("max_error", deviation.maxError()).field("cosine", deviation.cosine());
    json.field("snr_db", deviation.signalToNoise()).field("diverges", each.diverges());
    json.field("subgraph", b.subgraphOf(each.inB)).field("signature", each.signature);
    json.field("agreement", nameOf(each.judgement.agreement))
        .field("reason", each.judgement.reason)
        .endObject();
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
    json.field("agreement", nameOf(values.judgement.agreement)).field("reason", values.judgement.reason);
    if (const TensorComparison* first = values.firstDivergence()) {
        writeComparison(json.key("first_divergence"), b, *first, false);
    } else {
        json.key("first_divergence").null();
    }
    writeList("outputs", pointersTo(values.outputs), false);
    writeList("tensors", pointersTo(values.tensors), false);
    writeList("own_errors", values.rankedByOwnError(), true);
    json.key("unranked").beginArray();
    for (const OpId id : values.unranked) {
        writeOperator(json, b, id);
    }
    json.endArray().key("notes").beginArray();
    for (const std::string& note : values.notes) {
        json.value(note);
    }
    json.endArray().endObject();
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
        data_.declare(arguments, "Compare the values on a data set of A");
        arguments.optional("--samples", samples_, "How many random samples to compare on (default 1)");
        arguments.flag("--rank", ranks_,
                       "Rank the operators by their own error (default if the quantisation differs)");
        arguments.optional("--signature", signature_, "Compare the values of this signature only");
        arguments.flag("--all", all_, "List every consequence of an edit, and every own error");
        run_.declare(arguments);
    }

    Status run() override {
        values_ = values_ || data_.isGiven();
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
            printValues(b, *values, all_);
        } else {
            DiffPrinter(a, b, diff, all_).print();
        }
        return (values ? values->outputsAgree() : diff.empty()) ? Status::Success : Status::Failure;
    }

private:
    void checkUsage() const {
        checkRange("--samples", samples_, 1, 1'000'000);
        if (!values_ && (!inputs_.empty() || samples_ || ranks_ || run_.seed || run_.tolerance ||
                         run_.subgraph || !signature_.empty())) {
            fail<UsageError>(
                "--inputs, --seed, --samples, --tolerance, --subgraph, --signature and --rank need --values");
        }
        if (!signature_.empty() && run_.subgraph) {
            fail<UsageError>("give --signature or --subgraph, not both");
        }
        if (!inputs_.empty() && (run_.seed || samples_)) {
            fail<UsageError>("--inputs does not go with --seed or --samples");
        }
        if (!data_.choice().path.empty() && (!inputs_.empty() || run_.seed || samples_)) {
            fail<UsageError>(
                "--data does not go with --inputs, --seed or --samples; --limit takes fewer of its samples");
        }
    }

    ValueComparison compare(const Model& a, const Model& b) const {
        const CompareOptions options{.seed = run_.seedOrDefault(),
                                     .randomSamples = static_cast<int>(samples_.value_or(1)),
                                     .tolerance = run_.tolerance,
                                     .subgraph = run_.subgraph ? std::optional(run_.subgraphOrDefault())
                                                               : std::nullopt,
                                     .signature = signature_,
                                     .ownErrors = ranks_ || differInQuantization(a, b),
                                     .run = run_.options()};
        const DataChoice data =
            inputs_.empty() ? data_.choice() : DataChoice{inputs_, {.keepsArraysWhole = true}};
        if (data.path.empty()) {
            return checkedComparison(a, b, options);
        }
        const EntryPoint entry = chosenEntry(a, signature_, run_.subgraphOrDefault());
        return compareOnSamples(a, b, entry, data, options);
    }

    ModelInput first_;
    ModelInput second_;
    bool json_ = false;
    bool values_ = false;
    bool ranks_ = false;
    bool all_ = false;
    std::string signature_;
    std::string inputs_;
    DataArguments data_;
    std::optional<std::int64_t> samples_;
    RunArguments run_;
};

const Registration<Diff> diffRegistration("diff", "Compare two models, by structure or by what they compute");

} // namespace
} // namespace circlet::cli
