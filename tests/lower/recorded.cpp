#include "tests/lower/recorded.h"

#include "core/analysis/agreement.h"
#include "core/formats/npy.h"
#include "core/run/interpreter.h"
#include "core/verify/verify.h"

#include <algorithm>

namespace circlet::test {
namespace {

/// Models of 16-bit floats become FLOAT32.
std::vector<Array> numberedArrays(const std::vector<NamedArray>& arrays, std::string_view stem) {
    std::vector<Array> found;
    while (true) {
        const auto next =
            std::ranges::find(arrays, fmt::format("{}_{}", stem, found.size()), &NamedArray::name);
        if (next == arrays.end()) {
            return found;
        }
        const bool narrow = next->array.type() == TensorType::FLOAT16;
        found.push_back(narrow ? next->array.converted(TensorType::FLOAT32) : next->array);
    }
}

} // namespace

std::optional<double> toleranceFor(TensorType source) {
    if (source == TensorType::BFLOAT16 || source == TensorType::FLOAT16) {
        return source == TensorType::BFLOAT16 ? 2e-2 : 2e-3;
    }
    return std::nullopt;
}

std::optional<double> toleranceFor(const LoweringReport& report) {
    const auto mentions = [&](const char* type) {
        return std::ranges::any_of(report.notes,
                                   [type](const std::string& note) { return note.starts_with(type); });
    };
    return toleranceFor(mentions("BFLOAT16")  ? TensorType::BFLOAT16
                        : mentions("FLOAT16") ? TensorType::FLOAT16
                                              : TensorType::FLOAT32);
}

std::string mismatchOf(const Array& expected, const Array& actual, std::optional<double> tolerance) {
    if (expected.type() != actual.type() || expected.shape() != actual.shape()) {
        return fmt::format("is {} {}, not {} {}", nameOf(actual.type()), formatShape(actual.shape()),
                           nameOf(expected.type()), formatShape(expected.shape()));
    }
    const Judgement judgement = judgeValues({expected}, {actual}, tolerance);
    return judgement.agrees() ? "" : "differs: " + judgement.reason;
}

std::string luciErrors(const Model& model, const std::vector<Opcode>& lacking) {
    const Verification verification = verify(model, Target::Luci);
    std::string errors;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        const bool expected = diagnostic.target == Target::Luci && diagnostic.place.op.valid() &&
                              std::ranges::count(lacking, model.opcode(diagnostic.place.op)) > 0;
        if (diagnostic.severity == Severity::Error && !expected) {
            errors += fmt::format("\n{} at {}", diagnostic.message, describePlace(model, diagnostic.place));
        }
    }
    return errors;
}

std::string outputMismatches(const Model& model, const std::string& npzPath, std::optional<double> tolerance,
                             const std::vector<std::string_view>& labels) {
    const std::vector<NamedArray> recorded = readNpz(npzPath);
    const std::vector<Array> expected = numberedArrays(recorded, "output");
    const std::vector<Array> actual =
        runModel(model, numberedArrays(recorded, "input"), {.threads = 1, .referenceKernels = true});
    if (expected.empty() || expected.size() != actual.size()) {
        return fmt::format("{} outputs, not {}", actual.size(), expected.size());
    }
    std::string mismatches;
    for (std::size_t index = 0; index < expected.size(); ++index) {
        if (const std::string mismatch = mismatchOf(expected[index], actual[index], tolerance);
            !mismatch.empty()) {
            mismatches +=
                fmt::format("\noutput {} {} {}", index, index < labels.size() ? labels[index] : "", mismatch);
        }
    }
    return mismatches;
}

} // namespace circlet::test
