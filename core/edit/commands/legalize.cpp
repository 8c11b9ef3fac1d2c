#include "core/edit/legalize.h"

#include "core/edit/call.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

template <void (*Rewrite)(Editor&, OpId)>
void each(Editor& editor, const std::vector<OpId>& ids) {
    for (const OpId id : ids) {
        Rewrite(editor, id);
    }
}

void legalize(EditCall& call, void (*rewrite)(Editor&, const std::vector<OpId>&), std::string_view verb) {
    const std::vector<OpId> operators = call.operators();
    rewrite(call.editor(), operators);
    call.keepShapes();
    call.setLabel(std::string(verb) + " " + script::summarize(call.before(), operators));
}

void computeInType(EditCall& call) {
    const std::vector<OpId> operators = call.operators();
    const TensorType type = call.type();
    if (elementSize(type) == 0 || (!isInteger(type) && !isFloat(type))) {
        fail("{} is no type to compute in", nameOf(type));
    }
    for (const OpId id : operators) {
        computeIn(call.editor(), id, type);
    }
    call.keepShapes();
    call.setLabel("Compute " + script::summarize(call.before(), operators) + " in " + nameOf(type));
}

} // namespace

void addLegalizeCommands(std::vector<EditCommand>& commands) {
    commands.push_back({"decompose", "OPERATORS", "Writes an operator out in simpler ones",
                        [](EditCall& call) { legalize(call, decompose, "Decompose"); }});
    commands.push_back(
        {"compute-in", "OPERATORS TYPE", "Runs operators in another type, between CASTs", computeInType});
    commands.push_back({"lower-rank", "OPERATORS",
                        "Runs an operator at a rank that ONE takes, between RESHAPEs",
                        [](EditCall& call) { legalize(call, each<lowerRank>, "Change the rank of"); }});
    commands.push_back({"widen-weights", "OPERATORS", "Stores an operator's FLOAT16 weights as FLOAT32",
                        [](EditCall& call) { legalize(call, each<widenWeights>, "Widen the weights of"); }});
}

} // namespace circlet
