#include "app/cli/data_arguments.h"
#include "app/cli/model_arguments.h"
#include "app/cli/run_arguments.h"
#include "app/cli/terminal.h"
#include "core/base/json_writer.h"
#include "core/data/evaluation_text.h"

namespace circlet::cli {
namespace {

void writeAccuracy(JsonWriter& json, const std::string& prefix, const std::optional<Accuracy>& accuracy) {
    json.field(prefix + "top1", accuracy ? std::optional(accuracy->top1) : std::nullopt);
    json.field(prefix + "top5", accuracy ? accuracy->top5 : std::nullopt);
}

void writeTexts(JsonWriter& json, const std::vector<std::string>& texts) {
    json.beginArray();
    for (const std::string& text : texts) {
        json.value(text);
    }
    json.endArray();
}

std::string jsonOf(const Evaluation& evaluation) {
    JsonWriter json;
    json.beginObject().field("samples", static_cast<std::int64_t>(evaluation.samples));
    writeAccuracy(json, "", evaluation.accuracy);
    writeAccuracy(json, "float_", evaluation.floatAccuracy);
    json.field("agreement", evaluation.agreement).field("snr_db", evaluation.signalToNoise);
    json.key("outputs").beginArray();
    for (const OutputQuality& output : evaluation.outputs) {
        json.beginObject().field("name", output.name).field("snr_db", output.deviation.signalToNoise());
        json.field("max_error", output.deviation.maxError())
            .field("cosine", output.deviation.cosine())
            .endObject();
    }
    json.endArray().key("worst").beginArray();
    for (const SampleResult& sample : evaluation.worst) {
        json.beginObject()
            .field("sample", static_cast<std::int64_t>(sample.index))
            .field("name", sample.name);
        json.field("label", sample.label)
            .field("answer", sample.answer)
            .field("float_answer", sample.floatAnswer);
        json.field("snr_db", sample.signalToNoise).endObject();
    }
    writeTexts(json.endArray().key("classes"), evaluation.classNames);
    writeTexts(json.key("notes"), evaluation.notes);
    return json.endObject().take();
}

class Evaluate : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        data_.declare(arguments, "The samples", true);
        arguments.optional("--against", against_.path, "The float model, for agreement and signal to noise");
        arguments.flag("--json", json_, "Write JSON");
        arguments.optional("--worst", worst_, "How many of the worst samples to list (default 10)");
        arguments.optional("--min-top1", limits_.top1, "Fail if top-1 is below so many percent");
        arguments.optional("--min-snr", limits_.signalToNoise,
                           "Fail if the signal to noise is below so many dB");
        arguments.optional("--signature", signature_, "Run this signature");
        run_.declareEngine(arguments);
    }

    Status run() override {
        checkRange("--worst", worst_, 0, 100'000);
        if (!signature_.empty() && run_.subgraph) {
            fail<UsageError>("give --signature or --subgraph, not both");
        }
        if (limits_.signalToNoise && against_.path.empty()) {
            fail<UsageError>("--min-snr needs --against");
        }
        const DataChoice data = data_.choice();
        EvaluationOptions options{
            .signature = signature_, .subgraph = run_.subgraphOrDefault(), .run = run_.options()};
        options.worstKept = worst_ ? static_cast<std::size_t>(*worst_) : options.worstKept;
        const Model model = input_.open();
        if (!against_.path.empty()) {
            options.against = against_.open();
        }
        const Evaluation evaluation = evaluateModel(model, data.path, data.options, options);
        json_ ? print(jsonOf(evaluation)) : printReport(evaluation);
        limits_.check(evaluation);
        return Status::Success;
    }

private:
    static void printReport(const Evaluation& evaluation) {
        printNotes(evaluation.notes);
        printLine(evaluation.data + '\n');
        printTable(figuresTable(evaluation));
        if (!evaluation.worst.empty()) {
            printLine();
            printTable(worstSamplesTable(evaluation));
        }
    }

    ModelInput input_;
    ModelInput against_;
    DataArguments data_;
    bool json_ = false;
    std::optional<std::int64_t> worst_;
    EvaluationLimits limits_;
    std::string signature_;
    RunArguments run_;
};

const Registration<Evaluate>
    evaluateRegistration("evaluate",
                         "Measure a model's accuracy on a data set, and its noise against the float model");

} // namespace
} // namespace circlet::cli
