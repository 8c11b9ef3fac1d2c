// The sections of the report that help to judge or to reproduce a problem.
#pragma once

#include "core/base/progress.h"
#include "core/ops/diagnostic.h"
#include "core/reports/html.h"

namespace circlet::report {

// Each gives the content of its section, or a sentence that says why there is none.
Html costOf(const Model& model, const Progress& progress);
Html memoryOf(const Model& model, const Progress& progress);
Html valuesOf(const Model& before, const Model& after, const Progress& progress);
/// The model is embedded in a link, without its weights and metadata.
Html smallestModelOf(const Model& model, const Diagnostic& problem, Target target, const Progress& progress);

} // namespace circlet::report
