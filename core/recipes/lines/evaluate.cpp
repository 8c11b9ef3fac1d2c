#include "core/base/text.h"
#include "core/data/evaluation_text.h"
#include "core/files/open.h"
#include "core/recipes/data_arguments.h"
#include "core/recipes/line.h"
#include "core/syntax/values.h"

#include <cmath>

namespace circlet {
namespace {

/// The number may be followed by its unit.
std::optional<double> limitOf(EditCall& call, std::string_view name, std::string_view unit) {
    const auto text = call.named(name);
    if (!text) {
        return std::nullopt;
    }
    const auto limit =
        parseDouble(text->substr(0, text->size() - (lowercased(*text).ends_with(unit) ? unit.size() : 0)));
    if (!limit || !std::isfinite(*limit)) {
        fail("{} must be a number, not {}", name, script::shown(*text));
    }
    return limit;
}

void evaluate(EditCall& call, Recipe& recipe) {
    const DataChoice data = takeDataChoice(call);
    if (data.path.empty()) {
        fail("expected data=\"PATH\"");
    }
    EvaluationOptions options{.signature = script::parseText(call.named("signature").value_or("")),
                              .run = {.progress = call.progress()}};
    const EvaluationLimits limits{limitOf(call, "min-top1", "%"), limitOf(call, "min-snr", "db")};
    if (call.flag("against=original")) {
        options.against = recipe.original;
    } else if (const auto file = call.namedPath("against")) {
        options.against = openModel(*file, {.progress = call.progress()}).model;
    }
    if (!call.atEnd()) {
        fail("evaluate does not take {}", script::shown(call.word("an argument")));
    }
    const Evaluation evaluation = evaluateModel(call.model(), data.path, data.options, options);
    limits.check(evaluation);
    for (const std::string& note : evaluation.notes) {
        recipe.remarks.push_back({note});
    }
    recipe.remarks.push_back(
        {fmt::format("on {}: {}", counted(static_cast<std::int64_t>(evaluation.samples), "sample"),
                     evaluation.figures())});
}

const RecipeLine
    evaluateLine({.name = "evaluate",
                  .usage = "data=\"PATH\" [SETTING=VALUE...] [against=original|\"FILE\"] [min-top1=PERCENT] "
                           "[min-snr=DB] [signature=KEY]",
                  .summary = "Measures the model on a data set, and stops if a figure is below its limit",
                  .isRecorded = false},
                 evaluate);

} // namespace
} // namespace circlet
