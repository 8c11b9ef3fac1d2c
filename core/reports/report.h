// One self-contained HTML page about a model, to hand to a colleague (docs/report.md).
#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/ops/diagnostic.h"

namespace circlet {

struct LoweringReport;

struct ReportedModel {
    Model model;
    /// What the page calls it: the file's name.
    std::string name;
    /// Null unless it was lowered.
    std::shared_ptr<const LoweringReport> lowering;
    /// It is no longer what its file holds.
    bool edited = false;
    /// Set by the report itself, where it hides names.
    bool isNameless = false;
};

struct ReportOptions {
    /// Whose problems are listed.
    Target target = Target::Luci;
    /// The page lists what changed from this model.
    std::optional<ReportedModel> against;
    /// It also runs both, and compares their values.
    bool comparesValues = false;
    /// The output of a tool that refused the model, if there is any.
    std::string log;
    /// Names get stand-ins. What cannot be cleared of them is left out: the log's text, the lowering and the
    /// metadata.
    bool hidesNames = false;
    Progress progress;
};

/// The page has no scripts and loads nothing. It reads the model's file, to hash it.
std::string htmlReport(const ReportedModel& real, const ReportOptions& options = {});

} // namespace circlet
