#include "core/base/text.h"
#include "core/recipes/line.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

void chooseTarget(EditCall& call, Recipe& recipe) {
    recipe.target = parseTarget(call.text("the name of a target"));
}

const RecipeLine targetLine(
    {.name = "target", .usage = "NAME", .summary = "Says who is to take the model", .isRecorded = false},
    chooseTarget);

} // namespace

std::string targetNames() {
    std::vector<std::string> names;
    for (const Target target : allTargets()) {
        names.push_back(nameOf(target));
    }
    return joined(names, ", ") + ", or a release of TFLite such as tflite:2.14";
}

Target parseTarget(std::string_view name) {
    if (const std::optional<Target> target = targetNamed(lowercased(name))) {
        return *target;
    }
    fail("{} is not a target; the targets are {}", inQuotes(name), targetNames());
}

Target targetOf(EditCall& call, const Recipe& recipe) {
    if (const auto name = call.named("target")) {
        return parseTarget(script::parseText(*name));
    }
    const Target target =
        recipe.target.value_or(recipe.defaultTarget.value_or(readerOf(call.model().format())));
    call.record("target=" + nameOf(target));
    return target;
}

} // namespace circlet
