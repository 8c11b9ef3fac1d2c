#include "core/analysis/checked_run.h"

#include "core/base/text.h"
#include "core/formats/source.h"
#include "core/ops/codes.h"
#include "core/verify/verify.h"

#include <array>
#include <cmath>

namespace circlet {
namespace {

std::string verdictText(const RecordedOutput& output) {
    const Judgement& judgement = output.judgement;
    if (judgement.agreement == Agreement::Equal) {
        return "matches exactly";
    }
    std::vector<std::string> parts;
    if (const double error = output.deviation.maxError(); error > 0 && !output.deviation.sizesDiffer()) {
        parts.push_back(fmt::format("largest error {:.3g}", error));
        if (judgement.commonStep > 0) {
            parts.back() += fmt::format(" ({})", counted(std::llround(error / judgement.commonStep), "step"));
        }
    }
    if (!judgement.reason.empty()) {
        parts.push_back(judgement.reason);
    }
    constexpr std::array words{"matches", "matches", "matches operator by operator", "cannot tell",
                               "differs"};
    return fmt::format("{}: {}", words.at(static_cast<std::size_t>(judgement.agreement)),
                       joined(parts, "; "));
}

std::optional<RunError> whyNotRunnable(const Model& model, std::string_view subject,
                                       const Progress& progress) {
    checkSourceIsIntact(model);
    std::vector<Diagnostic> errors = blockingErrors(model, progress);
    // A signature only names things, and is checked when a run starts from it.
    std::erase_if(errors, [](const Diagnostic& error) { return error.code == Code::SIGNATURE; });
    if (errors.empty()) {
        return std::nullopt;
    }
    const Diagnostic& first = errors.front();
    return RunError(
        fmt::format("{} cannot run, since it has {}: {} [{}], at {}", subject,
                    errors.size() == 1 ? "an error" : counted(std::ssize(errors), "error") + ", first",
                    first.message, first.code, describePlace(model, first.place)),
        first.place.op);
}

} // namespace

void requireRunnable(const Model& model, const Progress& progress) {
    if (const auto error = whyNotRunnable(model, "the model", progress)) {
        throw RunError(*error);
    }
}

RunResult checkedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                     const RunOptions& options) {
    requireRunnable(model, options.progress);
    Interpreter interpreter(model, entry, options);
    if (RunResult first = interpreter.run(inputs); !options.profile || first.seconds > 0.5) {
        return first;
    }
    interpreter.resetVariables();
    return interpreter.run(inputs);
}

ValueComparison checkedComparison(const Model& a, const Model& b, const CompareOptions& options) {
    for (const auto& [model, subject] :
         {std::pair(&a, "the first model"), std::pair(&b, "the second model")}) {
        if (const auto error = whyNotRunnable(*model, subject, options.run.progress)) {
            fail("{}", error->what());
        }
    }
    return compareValues(a, b, options);
}

std::vector<OutputCheck> checkOutputs(const RecordedRun& run) {
    std::vector<OutputCheck> checks;
    for (const RecordedOutput& output : judgeAgainstRecording(run)) {
        checks.push_back({output.judgement.agreement, output.judgement.agrees(), verdictText(output)});
    }
    return checks;
}

} // namespace circlet
