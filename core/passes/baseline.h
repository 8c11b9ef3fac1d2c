#pragma once

#include "core/analysis/agreement.h"
#include "core/passes/passes.h"
#include "core/run/interpreter.h"

namespace circlet::passes {

/// What the original model computes from seeded inputs. Every step is compared with that, not with the
/// step before, so that small differences cannot add up unseen.
class Baseline {
public:
    struct Verdict {
        /// Nothing if there was no comparison.
        std::optional<double> deviation;
        /// Empty unless an output has moved, or the model no longer runs.
        std::string failure;
    };

    /// Runs nothing yet.
    Baseline(Model original, const OptimizeOptions& options);

    /// `channelsLast` lists the inputs and outputs that are NHWC now and were NCHW.
    Verdict compare(const Model& model, const std::vector<TensorId>& channelsLast);
    /// Known after the first `compare`; empty if the original runs.
    const std::string& whyNot() const { return whyNot_; }
    /// What the comparisons so far have left open, or had to judge in another way, as sentences.
    const std::vector<std::string>& notes() const { return notes_; }

private:
    /// One way in, at one size.
    struct Trial {
        EntryPoint point;
        std::vector<Array> inputs;
        /// With variables, those of a second call follow those of the first.
        std::vector<Array> expected;
        /// To follow a failure, unless the inputs are the first for their subgraph.
        std::string sizes;
    };
    struct Measure {
        double deviation = 0;
        Judgement judgement;
    };

    void prepare();
    void addTrials(int subgraph);
    void note(std::string text);
    RunOptions runOptions() const;
    std::vector<Array> outputsOf(const Model& model, const EntryPoint& point,
                                 const std::vector<Array>& inputs) const;
    Measure measure(const Model& model, const Trial& trial, const std::vector<TensorId>& channelsLast) const;
    Measure measureClosely(const Model& model, const Trial& trial, const std::vector<TensorId>& channelsLast);

    Model original_;
    const OptimizeOptions& options_;
    bool prepared_ = false;
    bool referenceKernels_ = false;
    bool callsTwice_ = false;
    std::string whyNot_;
    std::vector<std::string> notes_;
    std::vector<Trial> trials_;
};

} // namespace circlet::passes
