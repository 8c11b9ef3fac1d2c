// The quick half of quantising: a study and a choice of precisions become a model, with its figures.
#pragma once

#include "core/quantize/study.h"

namespace circlet::quantizer {

struct Wishes {
    /// These get 16 bits, and so do the operators that write what they read: a layer's error is mostly in the
    /// scale that its producer gave it.
    std::vector<OpId> wide;
    std::vector<OpId> floats;
    /// From ONE's configuration file, which means just the layers that it names.
    std::unordered_map<OpId, Choice> exact;
    /// In decibels. The study must explain.
    std::optional<double> goal;
    TensorType inputType = TensorType::FLOAT32;
    TensorType outputType = TensorType::FLOAT32;
    /// Inputs and outputs that stay float all the same.
    std::set<TensorId> floatEnds;
};

struct Outcome {
    Model model;
    /// As it was carried out.
    Plan plan;
    /// Of the worst output, on `sampleCount` of the calibration samples.
    std::optional<double> decibels;
    std::size_t sampleCount = 0;
    /// For each operator, the noise that rounding its weights and what it reads puts into the outputs. What
    /// is rounded for the model's outputs counts for the operator that writes it. Empty unless the study
    /// explains.
    std::unordered_map<OpId, double> noise;
    std::vector<std::string> warnings;
};

Outcome outcomeOf(const Study& study, const Wishes& wishes, const Progress& progress = {});

bool hasSeveralOutputs(const Model& model);
/// The bytes of the constants that operators read.
std::uint64_t weightBytes(const Model& model);
/// "int8: 12 operators in 8 bits and 1 in float; weights from 64 KiB to 17 KiB; 31.2 dB on 200 samples"
std::string summaryOf(const Model& original, const Outcome& outcome);
/// A sentence for each reason, which names the operators as the original numbers them.
std::vector<std::string> floatOperatorNotes(const Model& original, const Outcome& outcome);
/// Those of the data and of the study, and then those.
std::vector<std::string> notesOf(const Model& original, const StudyOptions& options, const Study& study,
                                 const Outcome& outcome);

} // namespace circlet::quantizer
