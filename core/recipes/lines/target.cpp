#include "core/base/text.h"
#include "core/recipes/line.h"
#include "core/syntax/values.h"
#include "core/targets/profile.h"

namespace circlet {
namespace {

void chooseTarget(EditCall& call, Recipe& recipe) {
    recipe.target =
        findTarget(call.text("the name of a target, or the file of a device profile"), call.folder());
}

const RecipeLine targetLine({.name = "target",
                             .usage = "NAME | \"PROFILE\"",
                             .summary = "Says who is to take the model",
                             .isRecorded = false},
                            chooseTarget);

} // namespace

Target targetOf(EditCall& call, const Recipe& recipe) {
    const auto name = call.named("target");
    const Target target =
        name ? findTarget(script::parseText(*name), call.folder())
             : recipe.target.value_or(recipe.defaultTarget.value_or(readerOf(call.model().format())));
    const std::string address = addressOf(target);
    call.recordNamed("target", recordOf(target).path.empty() ? address : inQuotes(address));
    return target;
}

} // namespace circlet
