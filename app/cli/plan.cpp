#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/analysis/checked_run.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/memory/arena.h"

namespace circlet::cli {
namespace {

std::string planAsJson(const ArenaPlan& plan) {
    const Model& model = plan.model;
    JsonWriter json;
    json.beginObject().field("arena_bytes", plan.arenaBytes).field("live_peak_bytes", plan.livePeak);
    json.field("tflite_micro_bytes", plan.microBytes).field("variable_bytes", plan.variableBytes);
    json.field("alignment", arenaAlignment).field("notes", plan.notes).key("peak_operators").beginArray();
    for (const OpId id : plan.peakOperators) {
        json.beginObject().field("subgraph", model.subgraphOf(id)).field("operator", model.indexOf(id));
        json.field("type", model.typeName(id)).endObject();
    }
    json.endArray().key("tensors").beginArray();
    for (std::size_t index = 0; const TensorId id : plan.timeline.tensors) {
        const memory::Claim& claim = plan.timeline.claims[index];
        json.beginObject().field("subgraph", model.subgraphOf(id)).field("tensor", model.indexOf(id));
        json.field("name", model.tensor(id).name).field("offset", plan.offsets[index++]);
        json.field("bytes", tensorBytes(model.tensor(id)))
            .field("first", claim.first)
            .field("last", claim.last);
        json.endObject();
    }
    return json.endArray().endObject().take();
}

void printTensors(const ArenaPlan& plan) {
    std::vector<std::vector<std::string>> rows{{"tensor", "offset", "bytes", "alive", "name"}};
    for (std::size_t index = 0; const TensorId id : plan.timeline.tensors) {
        const Tensor& tensor = plan.model.tensor(id);
        rows.push_back({objectName(plan.model, Object::of(id)), formatCount(plan.offsets[index]),
                        formatCount(tensorBytes(tensor)), plan.lifeOf(index),
                        elided(printable(tensor.name), 60)});
        ++index;
    }
    printTable(rows);
    printLine();
}

class Plan : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.flag("--json", json_, "Print the plan, with every tensor, as JSON");
        arguments.flag("--tensors", listsTensors_, "List each tensor with its offset");
        arguments.flag("--reorder", reorders_, "First reorder the operators to lower the peak");
        arguments.optional("--store", store_,
                           "Whose form of plan -o stores: tflite-micro, which is the default, or one");
        arguments.optional("-o,--output", output_.path, "Write the model with the plan in it");
        output_.declareFlags(arguments);
        target_.declare(arguments, "none; with a profile, going over its RAM or flash fails the command");
    }

    Status run() override {
        if (!store_.empty() && (output_.path.empty() || (store_ != "one" && store_ != "tflite-micro"))) {
            fail<UsageError>("--store takes tflite-micro or one, and goes with -o");
        }
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        requireRunnable(recipe.model);
        if (!output_.path.empty()) {
            // A conversion may write operators out, so the plan must come after it.
            const CheckedSave saved =
                checkSave(recipe.original, recipe.model, kindToSave(recipe.model, output_.path));
            printNotes(saved.notes);
            recipe.model = saved.converted;
        }
        runLines(recipe, reorders_ ? "reorder" : "");
        const ArenaPlan plan = planArena(recipe.model);
        if (!output_.path.empty()) {
            printNotes({recipe.run("plan " + store_, {.source = ""}).notes.front()});
            output_.finish(recipe);
        }
        json_ ? print(planAsJson(plan)) : printFigures(plan);
        return target ? checkFit(recipe.model, *target) : Status::Success;
    }

private:
    void printFigures(const ArenaPlan& plan) const {
        if (listsTensors_) {
            printTensors(plan);
        }
        printTable(plan.figures());
        for (const std::string& note : plan.notes) {
            printLine(note);
        }
    }

    static Status checkFit(const Model& model, Target target) {
        Status status = Status::Success;
        const Verification verification = verify(model, target);
        for (const Diagnostic& problem : verification.diagnostics()) {
            if (problem.code == Code::TARGET_MEMORY) {
                printMessage(trimmed(formatDiagnostic(model, problem)));
                status = Status::Failure;
            }
        }
        return status;
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    std::string store_;
    bool json_ = false;
    bool listsTensors_ = false;
    bool reorders_ = false;
};

const Registration<Plan> planRegistration("plan",
                                          "Place every activation in one arena, and say how large it is");

} // namespace
} // namespace circlet::cli
