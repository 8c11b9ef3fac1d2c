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

} // namespace

void addLegalizeCommands(std::vector<EditCommand>& commands) {
    commands.push_back({"decompose", "OPERATORS", "Writes an operator out in simpler ones",
                        [](EditCall& call) { legalize(call, decompose, "Decompose"); }});
    commands.push_back({"lower-rank", "OPERATORS",
                        "Runs an operator at a rank that ONE takes, between RESHAPEs",
                        [](EditCall& call) { legalize(call, each<lowerRank>, "Change the rank of"); }});
    commands.push_back({"widen-weights", "OPERATORS", "Stores an operator's FLOAT16 weights as FLOAT32",
                        [](EditCall& call) { legalize(call, each<widenWeights>, "Widen the weights of"); }});
}

} // namespace circlet
