// The slow half of quantising: what the samples tell about a float model. One study serves any choice of
// precisions (outcome.h).
#pragma once

#include "core/quantize/noise.h"

namespace circlet::quantizer {

enum class Method : std::uint8_t { Best, MinMax, Percentile };
/// "best", "minmax", "percentile"
std::string nameOf(Method method);
/// Throws an `Error` that lists the names.
Method methodNamed(std::string_view name);

struct StudyOptions {
    const Scheme* scheme = nullptr;
    Target target = Target::None;
    /// Without any, the ranges in the file are used.
    std::vector<Calibration> data;
    Method method = Method::Best;
    double percentile = 99;
    /// Whether weights get a scale for each channel.
    bool byChannel = true;
    /// Whether to go on when the inputs or a layer's result had one value in all samples.
    bool allowsConstant = false;
    /// Fills `noise` and `histograms`.
    bool explains = false;
    Progress progress;
};

struct Histogram {
    Range range;
    std::vector<std::int64_t> counts;
};

struct Study {
    Target target = Target::None;
    Method method = Method::Best;
    /// Computes what the given model does, and its operators have their ids from there.
    Model floats;
    /// With each operator at the scheme's precision, where the target takes that.
    Plan plan;
    /// Nothing without data.
    std::optional<Trials> trials;
    std::vector<NoiseSource> noise;
    /// Of the activations of `floats`.
    std::unordered_map<TensorId, Histogram> histograms;
    /// What was done, and what it gained.
    std::vector<std::string> notes;
};

/// Throws an `Error` that says why the model cannot be quantised like this.
Study study(const Model& model, const StudyOptions& options);

} // namespace circlet::quantizer
