#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/model/quantization_text.h"
#include "core/search/query.h"
#include "core/verify/verify.h"

namespace circlet::cli {
namespace {

/// The tensor itself, or an operator's first output.
const Tensor* resultOf(const Model& model, const Object& object) {
    return model.findTensor(object.op.valid() ? model.op(object.op).output() : object.tensor);
}

void printMatches(const Model& model, const std::vector<Object>& matches) {
    std::vector<std::vector<std::string>> rows;
    for (const Object& object : matches) {
        const Tensor* tensor = resultOf(model, object);
        const char* sort = model.isConstant(object.tensor) ? "constant" : "tensor";
        rows.push_back({objectName(model, object),
                        object.op.valid() ? printable(model.typeName(object.op)) : sort,
                        tensor != nullptr ? nameOf(tensor->type) : "",
                        tensor != nullptr ? formatShape(tensor->dims()) : "",
                        tensor != nullptr ? printable(tensor->name) : "",
                        tensor != nullptr ? briefQuantization(*tensor) : ""});
    }
    printTable(rows);
}

void printMatchesAsJson(const Model& model, const std::vector<Object>& matches) {
    JsonWriter json;
    json.beginObject().key("matches").beginArray();
    for (const Object& object : matches) {
        const bool isOperator = object.op.valid();
        const Tensor* tensor = resultOf(model, object);
        json.beginObject()
            .field("object", objectName(model, object))
            .field("kind", isOperator ? "operator" : "tensor");
        json.field("subgraph", subgraphOf(model, object));
        json.field("index", isOperator ? model.indexOf(object.op) : model.indexOf(object.tensor));
        json.field("type", isOperator ? std::optional(model.typeName(object.op)) : std::nullopt);
        json.field("name", tensor != nullptr ? std::optional(tensor->name) : std::nullopt);
        json.field("dtype", tensor != nullptr ? std::optional(nameOf(tensor->type)) : std::nullopt);
        json.field("shape", tensor != nullptr ? std::optional(tensor->dims()) : std::nullopt).endObject();
    }
    print(json.endArray().endObject().take());
}

class Find : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required(
            "QUERY", words_,
            "Such as: float32, 1x16x32, is:error, scale>0.1, type:CONV_2D stride_w=2 or /block_\\d+/");
        target_.declare(arguments);
        arguments.flag("--json", json_, "Print JSON");
    }

    Status run() override {
        Query query = parsedArgument([&] { return Query(joined(words_, " ")); });
        const Model model = input_.open();
        if (const Target target = target_.get(); query.asksForProblems()) {
            query.setProblems(verify(model, target).diagnostics());
        }
        const std::vector<Object> matches = query.find(model);
        (json_ ? printMatchesAsJson : printMatches)(model, matches);
        if (matches.empty()) {
            printMessage("nothing matches");
        }
        return matches.empty() ? Status::Failure : Status::Success;
    }

private:
    ModelInput input_;
    std::vector<std::string> words_;
    TargetArgument target_;
    bool json_ = false;
};

const Registration<Find> findRegistration("find", "Search for operators and tensors");

} // namespace
} // namespace circlet::cli
