#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/data/tensor_files.h"
#include "core/recipes/line.h"
#include "core/recipes/test_vectors.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

void expectOutputs(EditCall& call, Recipe& recipe) {
    const auto share = call.named("tolerance");
    const std::optional<double> tolerance = share ? parseDouble(*share) : std::nullopt;
    if (share && !(tolerance >= 0.0)) {
        fail("the tolerance must be a number, 0 or more");
    }
    const Model& model = call.model();
    const EntryPoint entry = chosenEntry(model, script::parseText(call.named("signature").value_or("")));
    std::string recording = call.path();
    std::vector<std::string> inputFiles;
    std::optional<UnpackedVectors> vectors;
    if (isPackage(recording) && call.atEnd()) {
        inputFiles = {vectors.emplace(recording).inputs()};
        recording = vectors->expected();
    }
    while (!call.atEnd()) {
        inputFiles.push_back(call.path());
    }
    if (inputFiles.empty() && !entry.inputs.empty() && !holdsInputs(recording)) {
        fail("{} holds no inputs under input_0, input_1, …; name their files after it", printable(recording));
    }
    std::vector<std::string> notes;
    const std::vector<Array> inputs =
        readInputs(model, entry, inputFiles.empty() ? std::vector{recording} : inputFiles, &notes);
    for (const std::string& note : notes) {
        recipe.remarks.push_back({note});
    }
    const RunOptions options{.referenceKernels = vectors.has_value(), .progress = call.progress()};
    const std::vector<Array> outputs = checkedRun(model, entry, inputs, options).outputs;
    for (std::size_t index = 0; const OutputCheck& check : checkAgainstFile(recording, model, entry, inputs,
                                                                            outputs, options, tolerance)) {
        const std::string verdict =
            fmt::format("output {} {}", inQuotes(entry.outputNames[index++]), check.verdict);
        if (!check.matches) {
            fail("{}", verdict);
        }
        recipe.remarks.push_back({verdict});
    }
}

const RecipeLine expectLine({.name = "expect",
                             .usage = "\"FILE\" [\"INPUTS\"...] [tolerance=X] [signature=KEY]",
                             .summary = "Runs the model, and stops unless it gives the recorded outputs",
                             .isRecorded = false},
                            expectOutputs);

} // namespace
} // namespace circlet
