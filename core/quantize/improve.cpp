#include "core/quantize/improve.h"

#include "core/base/text.h"
#include "core/quantize/equalizer.h"
#include "core/quantize/rewriting.h"

namespace circlet::quantizer {
namespace {

using Part = Trials::Part;

class Improver {
public:
    Improver(Study& study, const Progress& progress) : study_(study), progress_(progress) {}

    /// Each balance is set up on the even samples and tried on the odd ones, since tight ranges flatter the
    /// samples that they came from.
    void equalize(const Observation& ofEven, Observation& ofAll) {
        const ChannelLinks links = linkChannels(study_.floats);
        const auto noiseWith = [&](const Model& floats, const Observation& observation) {
            Plan plan = study_.plan;
            for (const auto& [id, range] : rangesOf(observation)) {
                plan.ranges[id] = range;
            }
            return noiseOf(floats, plan, Part::Odd);
        };
        const double before = noiseWith(study_.floats, ofEven);
        // Half a decibel can be the luck of rounding, and is not worth other weights.
        double least = before * 0.9;
        std::optional<double> best;
        for (const double balance : {0.25, 0.5, 0.75}) {
            progress_.report("Evening out channels", balance);
            const Equalized tried = equalized(study_.floats, links, ofEven, balance);
            if (const double noise =
                    tried.tensorCount > 0 ? noiseWith(tried.model, tried.observation) : before;
                noise < least) {
                least = noise;
                best = balance;
            }
        }
        if (best) {
            Equalized result = equalized(study_.floats, links, ofAll, *best);
            study_.floats = std::move(result.model);
            ofAll = std::move(result.observation);
            study_.plan.ranges = rangesOf(ofAll);
            note("Evening out the channels of " +
                     counted(static_cast<std::int64_t>(result.tensorCount), "tensor"),
                 before, least);
        }
    }

    void correctBiases(const Observation& observation) {
        progress_.report("Correcting biases", 0);
        Plan plan = study_.plan;
        plan.biasCorrections = biasCorrections(study_.floats, plan, observation, progress_);
        if (!plan.biasCorrections.empty()) {
            keepIfBetter(plan, Part::All,
                         "Correcting " + counted(std::ssize(plan.biasCorrections), "bias", "biases"));
        }
    }

    void clip() {
        Plan plan = study_.plan;
        plan.clipped = clippedRanges(study_.floats, plan, *study_.trials, progress_);
        if (!plan.clipped.empty()) {
            keepIfBetter(plan, Part::Odd,
                         "Narrowing the ranges of " + counted(std::ssize(plan.clipped), "tensor"));
        }
    }

private:
    double noiseOf(const Model& floats, const Plan& plan, Part part) const {
        return study_.trials->noiseOf(rewritten(floats, plan), progress_, part);
    }

    void keepIfBetter(const Plan& plan, Part part, const std::string& step) {
        const double before = noiseOf(study_.floats, study_.plan, part);
        if (const double after = noiseOf(study_.floats, plan, part); after < before) {
            study_.plan = plan;
            note(step, before, after);
        }
    }

    void note(const std::string& step, double before, double after) {
        study_.notes.push_back(
            fmt::format("{} gained {:.1f} dB.", step, decibelsOf(after) - decibelsOf(before)));
    }

    Study& study_;
    const Progress& progress_;
};

/// A classifier is sure of most samples, so the few doubtful ones would decide each trial by luck. With a
/// flatter SOFTMAX, in float, all have a say. Returns the operators that it changed.
std::vector<OpId> flattenFinalSoftmaxes(Study& study) {
    constexpr double flatSpan = 12;
    Editor editor(study.floats);
    std::vector<OpId> flattened;
    for (const OpId id : allOperators(study.floats)) {
        const Operator& op = study.floats.op(id);
        if (study.floats.opcode(id) != Opcode::SOFTMAX || !study.floats.consumers(op.output()).empty() ||
            !study.plan.ranges.contains(op.input(0))) {
            continue;
        }
        const double beta = flatSpan / study.plan.ranges.at(op.input(0)).width();
        if (beta < effectiveOptions(study.floats, id).real("beta")) {
            setOption(editor, id, "beta", beta);
            study.plan.keepFloat(id, {});
            flattened.push_back(id);
        }
    }
    study.floats = editor.model();
    return flattened;
}

} // namespace

void improve(Study& study, const StudyOptions& options, const Observation& ofEven, Observation ofAll) {
    Study probe = study;
    const std::vector<OpId> flattened = flattenFinalSoftmaxes(probe);
    if (!flattened.empty()) {
        probe.trials.emplace(probe.floats, options.data, options.progress);
    }
    Improver improver(probe, options.progress);
    improver.equalize(ofEven, ofAll);
    improver.correctBiases(ofAll);
    improver.clip();

    Editor editor(probe.floats);
    for (const OpId id : flattened) {
        editor.setOperator(id, study.floats.op(id));
    }
    probe.plan.choices = std::move(study.plan.choices);
    study.floats = editor.model();
    study.plan = std::move(probe.plan);
    study.notes = std::move(probe.notes);
}

} // namespace circlet::quantizer
