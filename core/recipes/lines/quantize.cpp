#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/quantize/one_config.h"
#include "core/quantize/requantize.h"
#include "core/recipes/line.h"
#include "core/recipes/quantize_request.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

using namespace quantizer;

void quantizeModel(EditCall& call, Recipe& recipe) {
    const Model model = call.model();
    const Target target = targetOf(call, recipe);
    QuantizeRequest request = QuantizeRequest::takeFrom(call);
    std::vector<OpId> wide;
    std::vector<OpId> floats;
    std::string configToWrite;
    while (!call.atEnd()) {
        const std::string word = lowercased(call.word("a scheme"));
        if (word == "16-bits" || word == "float") {
            std::ranges::copy(call.operators(), std::back_inserter(word == "float" ? floats : wide));
        } else if (word == "write-config") {
            configToWrite = call.path();
            if (!lowercased(configToWrite).ends_with(".json")) {
                fail("the configuration file's name must end in .json, so that it cannot replace a model");
            }
        } else if (request.scheme.empty() && word.find('=') == std::string::npos) {
            request.scheme = schemeNamed(word).name;
        } else {
            fail("quantize does not take {}", script::shown(word));
        }
    }
    auto [options, wishes] = request.open(model, target);
    options.progress = call.progress();
    wishes.wide = std::move(wide);
    wishes.floats = std::move(floats);
    const Study studied = study(model, options);
    const Outcome outcome = outcomeOf(studied, wishes, call.progress());
    if (!configToWrite.empty()) {
        recipe.writes.emplace_back(
            [configToWrite, text = oneConfigText(studied.floats, outcome.plan)](const Progress&) {
                writeFile(configToWrite, text);
                return std::vector<std::string>();
            });
    }
    call.editor().restore(outcome.model);
    call.setLabel(fmt::format("Quantise: {}", options.scheme->name));
    for (const std::string& note : notesOf(model, options, studied, outcome)) {
        call.addNote(note);
    }
    for (const std::string& warning : outcome.warnings) {
        recipe.remarks.push_back({warning, true});
    }
    recipe.remarks.push_back({summaryOf(model, outcome)});
}

void requantizeModel(EditCall& call, Recipe& recipe) {
    const Target target = targetOf(call, recipe);
    const std::string to = lowercased(call.text("int8, uint8 or float"));
    const bool isFloat = to == "float" || to == "float32";
    if (!isFloat && to != "int8" && to != "uint8") {
        fail("expected int8, uint8 or float, but found {}", script::shown(to));
    }
    std::vector<std::string> notes;
    call.editor().restore(
        isFloat ? inFloat(call.model(), notes)
                : requantized(call.model(), script::parseType(to), target, notes, call.progress()));
    call.setLabel(isFloat ? "Take the model back to float" : "Requantise to " + to);
    for (const std::string& note : notes) {
        call.addNote(note);
    }
}

const RecipeLine quantizeLine({"quantize",
                               "[SCHEME] [data=\"PATH\"] [method=NAME] [goal=35dB] [input-type=TYPE] "
                               "[output-type=TYPE] [16-bits OPERATORS] [float OPERATORS]",
                               "Quantises a float model"},
                              quantizeModel);

const RecipeLine
    requantizeLine({"requantize-model", "int8|uint8|float",
                    "Gives a quantised model the other type of 8 bits, or takes it back to float"},
                   requantizeModel);

} // namespace
} // namespace circlet
