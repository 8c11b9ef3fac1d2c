// Holds versions of a model against the float one, on a bounded choice of the samples.
#pragma once

#include "core/quantize/calibration.h"

namespace circlet::quantizer {

/// The noise's energy over the signal's, in decibels with the sign turned: more is better.
double decibelsOf(double noise);

class Trials {
public:
    /// Runs the float model on the samples that it keeps.
    Trials(const Model& floats, std::span<const Calibration> data, const Progress& progress);

    /// What was chosen on one half is checked on the other.
    enum class Part : std::uint8_t { All, Even, Odd };

    std::size_t size(Part part = Part::All) const;
    /// Without any, there is nothing to hold noise against.
    bool hasSignal() const;
    /// How many samples this many trials can take each, if all are to end in about these seconds on a laptop.
    /// It goes by the model's arithmetic and not by the clock, so that a line gives the same model each time.
    std::size_t affordable(std::size_t trialCount, double seconds) const;

    /// The energy of an output's error over that of the output, averaged over the outputs.
    double noiseOf(const Model& model, const Progress& progress, Part part = Part::All,
                   std::size_t most = SIZE_MAX) const;
    /// The signal to noise of the output that has the least.
    double worstDecibels(const Model& model, const Progress& progress) const;
    /// Runs them one after another.
    void watch(const Model& model, std::size_t most, const RunOptions& options) const;

private:
    struct Sample {
        bool isOdd = false;
        std::vector<Array> inputs;
        std::vector<Array> outputs;

        bool isIn(Part part) const { return part == Part::All || isOdd == (part == Part::Odd); }
    };
    struct Set {
        std::string signature;
        /// In such an order that the first few are spread over all.
        std::vector<Sample> samples;
    };

    /// Of each output that has a signal.
    std::vector<double> noisesOf(const Model& model, const Progress& progress, Part part,
                                 std::size_t most) const;

    std::vector<Set> sets_;
    double secondsOfRun_ = 0;
};

} // namespace circlet::quantizer
