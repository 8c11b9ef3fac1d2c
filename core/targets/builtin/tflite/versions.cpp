// A runtime loads a range of versions of each operator, and then goes by the tensors and not by the number.
// So there are two ways to fail: a number outside that range, and a feature that came with a later release.
// The kernels' limits decide about features in the judged release; the table of versions does in the others.
#include "core/targets/builtin/tflite/versions.h"

#include "core/formats/versions/follow.h"

namespace circlet::targets::lite {
namespace {

using namespace formats::versions;
using namespace verifier;

struct VersionRange {
    int lowest = 1;
    int highest = 0;

    bool holds(int version) const { return version >= lowest && version <= highest; }
    std::string text() const {
        return lowest == highest ? std::to_string(lowest) : fmt::format("{} to {}", lowest, highest);
    }
};

/// The converter names an earlier release for TRANSPOSE of INT4 than the first that has the kernel.
Runtime firstToLoad(Opcode opcode, const Feature& feature) {
    return opcode == Opcode::TRANSPOSE && feature.version == 7 ? Runtime{2, 20, 0} : feature.runtime;
}

VersionRange versionsLoaded(const Runtime& runtime, Opcode opcode) {
    VersionRange range;
    for (const Feature& feature : featuresOf(opcode)) {
        range.lowest = feature.version; // The plain form comes last.
        range.highest =
            std::max(range.highest, firstToLoad(opcode, feature) <= runtime ? feature.version : 0);
    }
    return range;
}

/// "GELU", "ADD with INT64"
std::string usage(const Candidate& candidate, const Feature& feature) {
    const std::string& text = feature.condition.text;
    return candidate.definition.name + (text.empty() ? "" : " with " + text);
}

void refuseFeature(Candidate& candidate, const Feature& feature) {
    const std::string needed = shortName(feature.runtime);
    Diagnostic& problem = candidate.problems.error(
        Code::TARGET_VERSION, placeOfOption(candidate.model, candidate.id, "version"),
        "{} needs TFLite {} or later; the target is {}", usage(candidate, feature), needed, candidate.who);
    setValues(problem, std::string(candidate.who), "TFLite " + needed);
    problem.notes = {
        fmt::format("update the runtime, or convert the model with the converter of {}", candidate.who)};
}

void checkNumber(const Runtime& runtime, Candidate& candidate, const Feature& feature) {
    const Model& model = candidate.model;
    const Opcode opcode = candidate.definition.opcode;
    const int version = followedVersion(model, candidate.id).value_or(model.code(candidate.op.code).version);
    const VersionRange range = versionsLoaded(runtime, opcode);
    if (range.holds(version)) {
        return;
    }
    Diagnostic& problem =
        candidate.problems.error(Code::TARGET_VERSION, placeOfOption(model, candidate.id, "version"),
                                 "the version of {} is {}; {} loads {}", candidate.definition.name, version,
                                 candidate.who, range.text());
    setValues(problem, std::to_string(version), range.text());
    problem.remedy.value = FieldValue(std::min(feature.version, range.highest));
    if (const std::optional<Runtime> first = runtimeOf(opcode, version); first > runtime) {
        problem.notes = {fmt::format("version {} came with TFLite {}", version, shortName(*first))};
    }
    if (range.holds(feature.version)) {
        problem.notes.push_back(
            fmt::format("as far as Circlet knows, this operator needs only version {}", feature.version));
    }
}

} // namespace

std::string shortName(const Runtime& runtime) {
    return runtime[2] == 0 ? fmt::format("{}.{}", runtime[0], runtime[1]) : formatRuntime(runtime);
}

Limit inRuntime(const Runtime& runtime, Limit kernel) {
    return [runtime, kernel](Candidate& candidate) {
        const Opcode opcode = candidate.definition.opcode;
        const Feature& feature = *neededFeature(candidate.model, opcode, candidate.op);
        const Runtime since = firstToLoad(opcode, feature);
        const bool isNewerThanJudged = since > judgedRuntime;
        const std::size_t first = candidate.problems.list().size();
        if (!isNewerThanJudged || since > runtime) {
            kernel.check(candidate);
        }
        const std::span<Diagnostic> found = std::span(candidate.problems.list()).subspan(first);
        if (const auto error = std::ranges::find(found, Severity::Error, &Diagnostic::severity);
            error != found.end()) {
            if (isNewerThanJudged) {
                error->notes.push_back(
                    fmt::format("{} came with TFLite {}", usage(candidate, feature), shortName(since)));
            }
        } else if (since > runtime && !isNewerThanJudged) {
            refuseFeature(candidate, feature);
        } else if (!candidate.isProposed) {
            checkNumber(runtime, candidate, feature);
        }
    };
}

void checkUnusedCodes(const Runtime& runtime, const Model& model, Problems& problems) {
    for (const CodeId id : model.codes()) {
        const OperatorCode& code = model.code(id);
        const Opcode opcode = code.resolve(model.format());
        // A save as TFLite puts right the versions of a Circle model.
        if (model.useCount(id) == 0 && model.format() == Format::Tflite && opcode != Opcode::CUSTOM &&
            !versionsLoaded(runtime, opcode).holds(code.version)) {
            problems.error(Code::TARGET_VERSION, {.field = "operator_codes"},
                           "operator code {} is version {} of {}, which TFLite {} lacks; it refuses the file "
                           "although no operator has that code",
                           model.indexOf(id), code.version, nameOf(opcode), shortName(runtime));
        }
    }
}

} // namespace circlet::targets::lite
