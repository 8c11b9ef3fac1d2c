#include "core/edit/legalize.h"

#include "core/edit/call.h"
#include "core/edit/legalize/calls.h"
#include "core/edit/legalize/erf_gelu.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

template <void (*Rewrite)(Editor&, OpId)>
void each(Editor& editor, const std::vector<OpId>& ids) {
    for (const OpId id : ids) {
        // An earlier one may have taken it along.
        if (editor.model().contains(id)) {
            Rewrite(editor, id);
        }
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

std::vector<EditCommand> legalizeCommands() {
    return {{"decompose", "OPERATORS", "Writes an operator out in simpler ones",
             [](EditCall& call) { legalize(call, decompose, "Decompose"); }},
            {"compute-in", "OPERATORS TYPE", "Runs operators in another type, between CASTs", computeInType},
            {"unroll", "OPERATORS", "Writes out the steps of a WHILE whose length is known",
             [](EditCall& call) { legalize(call, each<unroll>, "Unroll"); }},
            {"fold", "OPERATORS", "Stores what constants and static shapes decide",
             [](EditCall& call) { legalize(call, each<fold>, "Fold"); }},
            {"to-gelu", "OPERATORS", "Turns the formula around a custom Erf into GELU",
             [](EditCall& call) { legalize(call, each<erfToGelu>, "Make a GELU of"); }},
            {"wrap-indices", "OPERATORS", "Has a GATHER count negative indices from the end",
             [](EditCall& call) { legalize(call, each<wrapIndices>, "Wrap the indices of"); }},
            {"lower-rank", "OPERATORS", "Runs an operator at a rank that ONE takes, between RESHAPEs",
             [](EditCall& call) { legalize(call, each<lowerRank>, "Change the rank of"); }},
            {"widen-weights", "OPERATORS", "Stores an operator's FLOAT16 weights as FLOAT32",
             [](EditCall& call) { legalize(call, each<widenWeights>, "Widen the weights of"); }}};
}

} // namespace circlet
