#pragma once

#include "core/findings/survey.h"
#include "core/importer/simulation.h"
#include "core/verify/verify.h"

namespace circlet::verifier {

/// Something that the importer would print on the way to a diagnostic.
struct PredictedMessage {
    std::size_t diagnostic = 0;
    importer::Failure failure = importer::Failure::Exception;
    std::string text;
};

struct State {
    Model model;
    Target target = Target::Luci;
    std::vector<Diagnostic> diagnostics;
    ProblemCounts counts;
    ImporterVerdict verdict;
    /// In the order in which the importer meets them.
    std::vector<PredictedMessage> messages;

    // For the next verification. The survey's scope holds the objects that had findings.
    Survey survey;
    importer::Divergences divergences;
};

} // namespace circlet::verifier
