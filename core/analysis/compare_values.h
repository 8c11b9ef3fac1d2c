// Whether two models compute the same values, and where they begin to differ.
#pragma once

#include "core/analysis/agreement.h"
#include "core/analysis/deviation.h"
#include "core/analysis/diff.h"
#include "core/run/interpreter.h"

namespace circlet {

/// A tensor that both models compute.
struct TensorComparison {
    TensorId inA;
    TensorId inB;
    /// Its producer in B; none for an input.
    OpId op;
    /// The key of the signature that was run, if there is one.
    std::string signature;
    /// With each model run from its inputs.
    Deviation total;
    /// With B's operator alone, fed A's tensors. Nothing unless asked for and it can run alone.
    std::optional<Deviation> own;
    /// The worst over the samples.
    Judgement judgement;

    bool diverges() const { return !judgement.agrees(); }
};

/// Samples that are read one at a time.
struct SampleStream {
    std::size_t size = 0;
    std::function<std::vector<Array>(std::size_t index)> inputs;
    /// For messages; may be left out.
    std::function<std::string(std::size_t index)> name;

    static SampleStream of(std::vector<std::vector<Array>> samples);
};

struct CompareOptions {
    /// Each sample holds the inputs of A's first subgraph, or of the chosen one; they are quantised or
    /// dequantised for B as needed. Otherwise `randomSamples` are drawn from `seed`, each at two sizes of the
    /// dynamic dimensions.
    SampleStream samples;
    std::uint64_t seed = 0;
    int randomSamples = 1;
    /// As `judgeValues` takes it.
    std::optional<double> tolerance;
    /// With neither, every signature is compared, and every subgraph that nothing calls.
    std::optional<int> subgraph;
    std::string signature;
    bool ownErrors = false;
    /// Its threads, kernels, memory limit and progress count.
    RunOptions run;
};

struct ValueComparison {
    /// One signature after the other, in B's order.
    std::vector<TensorComparison> outputs;
    /// The matched tensors, in B's order of execution.
    std::vector<TensorComparison> tensors;
    /// Of B, if own errors were asked for: those that have no counterpart, or cannot run alone.
    std::vector<OpId> unranked;
    int samples = 0;
    /// On all outputs together, and on those that B lacks.
    Judgement judgement;
    /// What the person should know about how they were compared, as sentences.
    std::vector<std::string> notes;

    bool outputsAgree() const { return judgement.agrees(); }
    /// "the outputs agree", "the outputs differ" or "cannot tell whether the two compute the same".
    std::string verdict() const;
    /// Null if none diverges.
    const TensorComparison* firstDivergence() const;
    /// Those with an own error, the worst signal-to-noise ratio first.
    std::vector<const TensorComparison*> rankedByOwnError() const;
};

/// Runs both on the same inputs. Throws if either cannot run its first subgraph, or the chosen one, or if the
/// inputs or outputs there do not pair up.
ValueComparison compareValues(const Model& a, const Model& b, const CompareOptions& options = {});

} // namespace circlet
