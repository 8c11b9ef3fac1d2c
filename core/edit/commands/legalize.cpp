#include "core/edit/legalize.h"

#include "core/base/text.h"
#include "core/edit/call.h"

namespace circlet {
namespace {

void legalizeEach(EditCall& call, void (*rewrite)(Editor&, OpId), std::string_view verb) {
    const std::vector<OpId> operators = call.operators();
    for (const OpId id : operators) {
        rewrite(call.editor(), id);
    }
    call.keepShapes();
    const std::string subject = operators.size() == 1 ? objectName(call.before(), Object::of(operators[0]))
                                                      : counted(std::ssize(operators), "operator");
    call.setLabel(std::string(verb) + " " + subject);
}

} // namespace

void addLegalizeCommands(std::vector<EditCommand>& commands) {
    commands.push_back({"decompose", "OPERATORS", "Writes an operator out in simpler ones",
                        [](EditCall& call) { legalizeEach(call, decompose, "Decompose"); }});
    commands.push_back({"lower-rank", "OPERATORS",
                        "Runs an operator at a rank that ONE takes, between RESHAPEs",
                        [](EditCall& call) { legalizeEach(call, lowerRank, "Change the rank of"); }});
    commands.push_back({"widen-weights", "OPERATORS", "Stores an operator's FLOAT16 weights as FLOAT32",
                        [](EditCall& call) { legalizeEach(call, widenWeights, "Widen the weights of"); }});
}

} // namespace circlet
