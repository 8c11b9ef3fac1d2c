#include "core/data/evaluation_text.h"

#include "core/base/text.h"

namespace circlet {

TextTable figuresTable(const Evaluation& evaluation) {
    const auto& [accuracy, other] = std::tie(evaluation.accuracy, evaluation.floatAccuracy);
    TextTable rows{{"", "model", other ? "float" : ""}};
    if (accuracy) {
        rows.push_back({"top-1", formatShare(accuracy->top1), other ? formatShare(other->top1) : ""});
        if (const auto top5 = accuracy->top5) {
            rows.push_back({"top-5", formatShare(*top5), other ? formatShare(other->top5.value_or(0)) : ""});
        }
    }
    if (evaluation.agreement) {
        rows.push_back({"agreement", formatShare(*evaluation.agreement), ""});
    }
    if (evaluation.signalToNoise) {
        rows.push_back({"signal to noise", formatDecibels(*evaluation.signalToNoise), ""});
    }
    for (std::size_t index = 0; evaluation.outputs.size() > 1 && index < evaluation.outputs.size(); ++index) {
        const OutputQuality& output = evaluation.outputs[index];
        rows.push_back({"  of " + elided(inQuotes(output.name), 60),
                        formatDecibels(output.deviation.signalToNoise()), ""});
    }
    return rows;
}

TextTable worstSamplesTable(const Evaluation& evaluation) {
    if (evaluation.worst.empty()) {
        return {};
    }
    TextTable rows(evaluation.worst.size() + 1);
    const auto addColumn = [&](const char* heading, auto member, auto textOf) {
        if (std::ranges::any_of(evaluation.worst,
                                [&](const SampleResult& sample) { return (sample.*member).has_value(); })) {
            rows.front().emplace_back(heading);
            for (std::size_t row = 1; const SampleResult& sample : evaluation.worst) {
                const auto& value = sample.*member;
                rows[row++].push_back(value ? textOf(*value) : "");
            }
        }
    };
    rows.front().emplace_back("worst samples");
    for (std::size_t row = 1; const SampleResult& sample : evaluation.worst) {
        rows[row++].push_back(elided(sample.name, 80));
    }
    const auto named = [&](std::int64_t number) { return classText(number, evaluation.classNames); };
    addColumn("label", &SampleResult::label, named);
    addColumn("answer", &SampleResult::answer, named);
    addColumn("float answer", &SampleResult::floatAnswer, named);
    addColumn("signal to noise", &SampleResult::signalToNoise, formatDecibels);
    return rows;
}

void EvaluationLimits::check(const Evaluation& evaluation) const {
    if (top1) {
        if (!evaluation.accuracy) {
            fail(
                "top-1 has a limit, but cannot be measured without labels and an output that scores classes");
        }
        // 87.6% of 1,000 samples is 876 of them, whichever way the two are rounded.
        if (const double found = evaluation.accuracy->top1 * 100; !(found + 1e-9 >= *top1)) {
            fail("top-1 is {:g}%, which is below {:g}%", found, *top1);
        }
    }
    if (signalToNoise) {
        if (!evaluation.signalToNoise) {
            fail("the signal to noise has a limit, but cannot be measured without a float model");
        }
        if (!(*evaluation.signalToNoise >= *signalToNoise)) {
            fail("the signal to noise is {:.2f} dB, which is below {:g} dB", *evaluation.signalToNoise,
                 *signalToNoise);
        }
    }
}

} // namespace circlet
