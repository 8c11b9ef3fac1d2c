#pragma once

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

private:
    struct Entry {
        EntryPoint point;
        std::vector<Array> inputs;
        std::vector<Array> expected;
    };

    void prepare();
    void runOriginal();
    RunOptions runOptions() const;
    Verdict measure(const Model& model, const std::vector<TensorId>& channelsLast) const;

    Model original_;
    const OptimizeOptions& options_;
    bool prepared_ = false;
    bool referenceKernels_ = false;
    std::string whyNot_;
    std::vector<Entry> entries_;
};

} // namespace circlet::passes
