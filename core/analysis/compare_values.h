// Whether two models compute the same values, and where they begin to differ.
#pragma once

#include "core/analysis/diff.h"
#include "core/run/interpreter.h"

namespace circlet {

/// How far some values lie from the expected ones. It adds up over several samples.
class Deviation {
public:
    /// Arrays of any types; quantised ones should be dequantised first. NaN equals NaN, and an infinity
    /// itself; against anything else they are an infinite error, and so is another number of elements.
    void add(const Array& expected, const Array& actual);

    double maxError() const { return maxError_; }
    /// The largest finite magnitude among the expected values.
    double magnitude() const { return magnitude_; }
    /// `maxError` over `magnitude`.
    double relativeError() const;
    /// 1 if both are all zeros, 0 if only one is.
    double cosine() const;
    /// In decibels; infinite for equal values.
    double signalToNoise() const;
    bool sizesDiffer() const { return sizesDiffer_; }

private:
    double maxError_ = 0;
    double magnitude_ = 0;
    double expectedSquares_ = 0;
    double actualSquares_ = 0;
    double products_ = 0;
    double errorSquares_ = 0;
    bool sizesDiffer_ = false;
};

/// A tensor that both models compute.
struct TensorComparison {
    TensorId inA;
    TensorId inB;
    /// Its producer in B; none for an input.
    OpId op;
    /// With each model run from its inputs.
    Deviation total;
    /// With B's operator alone, fed A's tensors. Nothing unless asked for and its inputs are matched.
    std::optional<Deviation> own;
    /// Beyond the tolerance. Tensors of integers or bool that are not quantised must be equal.
    bool diverges = false;
};

struct CompareOptions {
    /// Each sample holds the inputs of A; they are quantised or dequantised for B as needed. If there
    /// are none, `randomSamples` are drawn from `seed`.
    std::vector<std::vector<Array>> samples;
    std::uint64_t seed = 0;
    int randomSamples = 1;
    /// Of a tensor's largest magnitude.
    double tolerance = 1e-4;
    int subgraph = 0;
    /// Leaves `ValueComparison::tensors` empty, which saves keeping every tensor.
    bool outputsOnly = false;
    bool ownErrors = false;
    /// Its threads, kernels, memory limit and progress count.
    RunOptions run;
};

struct ValueComparison {
    /// By position.
    std::vector<TensorComparison> outputs;
    /// The matched tensors, in B's order of execution.
    std::vector<TensorComparison> tensors;
    int samples = 0;

    bool outputsAgree() const;
    /// Null if none diverges.
    const TensorComparison* firstDivergence() const;
    /// Those with an own error, the worst signal-to-noise ratio first.
    std::vector<const TensorComparison*> rankedByOwnError() const;
};

/// Runs both on the same inputs. Throws if either cannot run, or their inputs or outputs do not pair up.
ValueComparison compareValues(const Model& a, const Model& b, const CompareOptions& options = {});

} // namespace circlet
