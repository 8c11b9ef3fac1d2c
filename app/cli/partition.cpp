#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "app/cli/vector_arguments.h"
#include "core/analysis/checked_run.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/partition/part_file.h"
#include "core/recipes/hand_over.h"

namespace circlet::cli {
namespace {

std::string partitionAsJson(const Partition& partition) {
    const Model& model = partition.model;
    const auto indicesOf = [&](const std::vector<OpId>& operators) {
        std::vector<std::int64_t> indices(operators.size());
        std::ranges::transform(operators, indices.begin(), [&](OpId id) { return model.indexOf(id); });
        return indices;
    };
    JsonWriter json;
    json.beginObject().field("crossing_bytes", partition.crossingBytes()).key("parts").beginArray();
    for (std::size_t number = 0; const Partition::Part& part : partition.parts) {
        json.beginObject().field("part", ++number).field("backend", partition.backendOf(part).name);
        json.field("operators", indicesOf(part.operators)).endObject();
    }
    json.endArray().key("crossings").beginArray();
    for (const Partition::Crossing& crossing : partition.crossings) {
        json.beginObject().field("tensor", model.indexOf(crossing.tensor)).field("from", crossing.from + 1);
        json.field("to", crossing.to + 1).field("bytes", crossing.bytes).endObject();
    }
    json.endArray().key("causes").beginArray();
    for (const Partition::Cause& cause : partition.causes) {
        json.beginObject().field("type", cause.type).field("operators", indicesOf(cause.operators));
        json.field("cuts", cause.cuts).field("bytes", cause.bytes).field("reason", cause.reason).endObject();
    }
    return json.endArray().field("notes", partition.assignment.notes).endObject().take();
}

class PartitionCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.optional("--target", device_.name,
                           "The device, as a profile or a target; what it does not take falls to the CPU");
        arguments.optional("--part", partFile_, "Split by a .part file of ONE's instead");
        arguments.repeated("--move", moves_, "OPERATORS=BACKEND, as in op:12=cpu or 'ops(type:MEAN)=npu'");
        arguments.optional(
            "-o,--output", output_.path,
            "A folder for ONE's parts and connection files, or one package (.nnpackage or .zip)");
        output_.declareFlags(arguments);
        vectors_.declare(arguments);
        arguments.flag("--json", json_, "Print the parts, the cuts and their causes as JSON");
    }

    Status run() override {
        if (device_.name.empty() == partFile_.empty()) {
            fail<UsageError>("give --target PROFILE or --part FILE");
        }
        const std::optional<VectorSource> vectors = vectors_.given();
        if (vectors && output_.path.empty()) {
            fail<UsageError>("test vectors go into a package; name it with -o");
        }
        const Model opened = input_.open();
        Recipe recipe{.original = opened, .model = output_.toWrite(opened), .force = true};
        const Partition partition = partitionModel(recipe.model, assign(recipe.model));
        recipe.remarks = describePartition(partition);
        if (!output_.path.empty()) {
            planParts(recipe, partition, output_.path, vectors);
        }
        std::erase_if(recipe.remarks, [&](const Remark& remark) { return json_ && !remark.isWarning; });
        writeAndReport(recipe);
        print(json_ ? partitionAsJson(partition) : "");
        return Status::Success;
    }

private:
    Assignment assign(const Model& model) const {
        requireRunnable(model);
        Assignment assignment = partFile_.empty() ? assignToDevice(model, device_.get())
                                                  : assignByRules(model, readPartFile(partFile_));
        for (const Arguments::Occurrence& move : moves_) {
            parsedArgument([&] { apply(model, move.value, assignment); },
                           "--move " + printable(move.value) + ": ");
        }
        return assignment;
    }

    static void apply(const Model& model, const std::string& move, Assignment& assignment) {
        const std::size_t sign = move.rfind('=');
        if (sign == std::string::npos) {
            fail("expected OPERATORS=BACKEND");
        }
        std::vector<OpId> operators;
        for (const Object& object : resolveObjects(model, move.substr(0, sign))) {
            if (!object.op.valid()) {
                fail("{} is not an operator", objectName(model, object));
            }
            operators.push_back(object.op);
        }
        assignment.move(model, operators, move.substr(sign + 1));
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument device_;
    VectorArguments vectors_;
    std::string partFile_;
    std::vector<Arguments::Occurrence> moves_;
    bool json_ = false;
};

const Registration<PartitionCommand> partitionRegistration("partition",
                                                           "Split a model between a device and the CPU");

} // namespace
} // namespace circlet::cli
