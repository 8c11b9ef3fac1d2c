// How well a model does on a data set: against its labels, and against the float model that it was made from.
#pragma once

#include "core/data/data_set.h"

namespace circlet {

struct EvaluationOptions {
    /// The float model.
    std::optional<Model> against;
    /// A signature's key; if empty, `subgraph` counts.
    std::string signature;
    int subgraph = 0;
    std::size_t worstKept = 10;
    /// Fills `held` for the worst samples.
    bool keepsSamples = false;
    /// Its threads, kernels, limits and progress count.
    RunOptions run;
};

/// Shares, from 0 to 1.
struct Accuracy {
    double top1 = 0;
    /// Nothing for five classes or fewer.
    std::optional<double> top5;
};

struct SampleResult {
    std::size_t index = 0;
    std::string name;
    /// Classes. In a batch they are those of its worst row.
    std::optional<std::int64_t> label;
    std::optional<std::int64_t> answer;
    std::optional<std::int64_t> floatAnswer;
    /// By how much the answer's score exceeds the label's.
    double lead = 0;
    /// Of all its outputs together, in decibels.
    std::optional<double> signalToNoise;
    /// With the inputs as the model was given them.
    HeldSample held;
};

struct OutputQuality {
    std::string name;
    /// From the float model's, over all samples.
    Deviation deviation;
};

struct Evaluation {
    std::size_t samples = 0;
    /// `Samples::summary`
    std::string data;
    /// These two need labels, and an output that scores classes.
    std::optional<Accuracy> accuracy;
    std::optional<Accuracy> floatAccuracy;
    /// The share of samples for which both models give the same class.
    std::optional<double> agreement;
    /// Of all outputs of all samples together, in decibels. It and `outputs` need a float model.
    std::optional<double> signalToNoise;
    std::vector<OutputQuality> outputs;
    /// The worst first. Against a float model, those whose answer changed, then those with the most noise;
    /// otherwise the wrong answers with the largest lead.
    std::vector<SampleResult> worst;
    std::vector<std::string> classNames;
    std::vector<std::string> notes;

    /// "top-1 87.6%, top-5 99.7%, agreement 99.4%, signal to noise 35.1 dB"
    std::string figures() const;
};

/// Quantised inputs are given real values, and quantised outputs are read as real values. Throws if there is
/// nothing to measure, or a sample cannot be read or run; then the message names the sample.
Evaluation evaluateModel(const Model& model, const std::string& path, const DataOptions& data = {},
                         const EvaluationOptions& options = {});
/// The samples may have been opened for either model, if both take the same real values in the same order.
Evaluation evaluateModel(const Model& model, const Samples& samples, const EvaluationOptions& options = {});

/// "87.6%"
std::string formatShare(double share);
/// "35.1 dB", or "no noise".
std::string formatDecibels(double decibels);

} // namespace circlet
