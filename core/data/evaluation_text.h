// An evaluation as the tables that the command line and scripts print, and the figures that it must reach.
#pragma once

#include "core/data/evaluation.h"

namespace circlet {

/// Each begins with its headings, and is empty if there is nothing to show. All of it is `printable`.
using TextTable = std::vector<std::vector<std::string>>;
TextTable figuresTable(const Evaluation& evaluation);
TextTable worstSamplesTable(const Evaluation& evaluation);

struct EvaluationLimits {
    /// In percent.
    std::optional<double> top1;
    /// In decibels.
    std::optional<double> signalToNoise;

    /// Throws if a figure is below its limit, or was not measured.
    void check(const Evaluation& evaluation) const;
};

} // namespace circlet
