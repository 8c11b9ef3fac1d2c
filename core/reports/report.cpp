#include "core/reports/report.h"

#include "core/analysis/diff.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/edit/privacy.h"
#include "core/formats/model_file.h"
#include "core/lower/lowering.h"
#include "core/model/quantization_text.h"
#include "core/reports/html.h"
#include "core/reports/report_sections.h"
#include "core/reports/target_table.h"
#include "core/scene/reach.h"
#include "core/scene/render.h"
#include "core/verify/log_answer.h"

#include <fmt/format.h>
#include <nettle/sha2.h>

#include <algorithm>
#include <array>

namespace circlet {

namespace embedded {
std::string_view reportStyle();
}

namespace {

// A page that a browser still opens at once, whatever the model.
constexpr std::size_t maxListedProblems = 500;
constexpr std::size_t maxPictures = 50;
constexpr std::size_t maxPicturedOperators = 9;
constexpr std::size_t maxTableRows = 2000;
constexpr std::size_t maxListedTensors = 40;
constexpr std::size_t maxListedConsequences = 10;

using Rows = std::vector<std::vector<Html>>;

std::string sha256Of(const Bytes& content, const Progress& progress) {
    constexpr std::uint64_t chunk = 1 << 22;
    sha256_ctx state{};
    sha256_init(&state);
    for (std::uint64_t done = 0; done < content.size(); done += chunk) {
        progress.report("Hashing", static_cast<double>(done) / static_cast<double>(content.size()));
        const Block block = content.slice(done, std::min(chunk, content.size() - done)).load();
        sha256_update(&state, block.size(), block.data());
    }
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&state, digest.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

Html leftOut(std::size_t total, std::size_t shown, std::string_view noun) {
    return total > shown
               ? element("p.muted", fmt::format("And {}.", counted(static_cast<std::int64_t>(total - shown),
                                                                   "more " + std::string(noun))))
               : Html();
}

Html badge(std::string_view tone, std::string_view text) {
    return element(fmt::format("span.badge {}", tone), text);
}

Html section(std::string_view title, const Html& content) {
    return element("section", element("h2", title) + content);
}

Html tensorList(const Model& model, const std::vector<TensorId>& ids) {
    Html list;
    for (const TensorId id : std::span(ids).first(std::min(ids.size(), maxListedTensors))) {
        const Tensor* tensor = model.findTensor(id);
        list += element("div", tensor == nullptr
                                   ? Html("a tensor that is not there")
                                   : element("code", elided(printable(tensor->name), 100)) +
                                         element("span.muted", fmt::format(" {} {} {}", nameOf(tensor->type),
                                                                           formatShape(tensor->dims()),
                                                                           briefQuantization(*tensor))));
    }
    return list + leftOut(ids.size(), maxListedTensors, "tensor");
}

Rows fileFactRows(const ReportedModel& subject, const Progress& progress) {
    const FileFacts* facts = fileFacts(subject.model);
    const Bytes content = subject.lowering ? subject.lowering->sourceFile : sourceBytes(subject.model);
    if (content.empty()) {
        return {{"File", "None: the model was built in memory"}};
    }
    std::string kind =
        subject.lowering ? subject.lowering->sourceFormat + ", lowered to Circle" : nameOf(facts->kind);
    if (facts != nullptr && !facts->packageModels.empty() && !subject.isNameless) {
        kind += ", model " + facts->packageModels[facts->packageIndex];
    }
    Rows rows{{"File", fmt::format("{} ({}, {})", subject.name, kind, formatBytes(content.size()))},
              {"SHA-256", element("code", sha256Of(content, progress))}};
    if (subject.edited) {
        rows.push_back(
            {"Edits", "The model has been edited. The hash is that of the file as it was opened."});
    }
    return rows;
}

Html summarySection(const ReportedModel& subject, const Progress& progress) {
    const Model& model = subject.model;
    Rows rows = fileFactRows(subject, progress);
    if (!model.info().description.empty()) {
        rows.push_back({"Description", elided(printable(model.info().description), 300)});
    }
    rows.push_back(
        {"Contents", fmt::format("{}, {}, {}", counted(model.subgraphCount(), "subgraph"),
                                 counted(static_cast<std::int64_t>(model.operatorCount()), "operator"),
                                 counted(static_cast<std::int64_t>(model.tensorCount()), "tensor"))});
    if (model.hasSubgraph(0)) {
        rows.push_back({"Inputs", tensorList(model, model.subgraph(0).inputs)});
        rows.push_back({"Outputs", tensorList(model, model.subgraph(0).outputs)});
    }
    return section("Model", htmlTable({}, rows));
}

std::vector<Html> importerRow(std::string_view build, const std::optional<ImporterStop>& stop) {
    if (!stop) {
        return {build, badge("success", "accepts"), ""};
    }
    const Html message = stop->message.empty() ? Html() : Html(": ") + element("code", stop->message);
    return {build, badge("error", stop->crashes ? "crashes" : "refuses"),
            Html(fmt::format("at the {} stage", nameOf(stop->stage))) + message};
}

Html targetSection(const TargetTable& table) {
    std::vector<Html> headings{"Operator", "Count"};
    for (const TargetTable::Column& column : table.columns()) {
        headings.emplace_back(nameOf(column.target));
    }
    Rows rows;
    std::vector<Html> reasons;
    for (const TargetTable::Row& row :
         std::span(table.rows()).first(std::min(table.rows().size(), maxTableRows))) {
        rows.push_back({element("code", row.type), formatCount(std::ssize(row.operators))});
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const TargetTable::Cell& cell = row.cells[column];
            rows.back().push_back(badge(!cell.refused.empty() ? "error"
                                        : cell.warned.empty() ? "success"
                                                              : "warning",
                                        row.text(column)));
            if (!cell.lacks && !cell.reason.empty()) {
                reasons.emplace_back(cell.reason);
            }
        }
    }
    const Html why = reasons.empty()
                         ? Html()
                         : element("details", element("summary", "The first reason behind each cell") +
                                                  element("ul", elements("li", reasons)));
    return rows.empty() ? Html()
                        : section("Operators against targets",
                                  element("div.wide", htmlTable(headings, rows)) +
                                      leftOut(table.rows().size(), maxTableRows, "row") + why);
}

Html verdictSections(const Verification& chosen, const Progress& progress) {
    TargetTable table(chosen.model());
    Rows rows{importerRow("ONE's importer, with assertions", chosen.importer().withAssertions),
              importerRow("ONE's importer, release build", chosen.importer().release)};
    for (const Target target : allTargets()) {
        const Verification verification =
            target == chosen.target() ? chosen : verify(chosen.model(), target, progress);
        if (target != Target::None) {
            table.addColumn(verification);
        }
        const ProblemCounts& counts = verification.counts();
        const auto errors = static_cast<std::int64_t>(counts.errors);
        rows.push_back(
            {target == Target::None ? "The model itself" : "Target " + nameOf(target),
             badge(errors > 0 ? "error" : "success", errors > 0 ? counted(errors, "error") : "no errors"),
             counts.warnings > 0 ? counted(static_cast<std::int64_t>(counts.warnings), "warning") : ""});
    }
    return section("Verdicts", htmlTable({}, rows)) + targetSection(table);
}

Html neighbourhoodPicture(const Model& model, const Diagnostic& problem, const Progress& progress) {
    const Object object = problem.place.object();
    const std::vector<OpId> near = scene::neighbourhood(model, {object}, 1, maxPicturedOperators);
    if (near.empty()) {
        return {};
    }
    scene::PictureStyle style;
    if (problem.place.op.valid()) {
        (problem.severity == Severity::Error ? style.errors : style.outlined).push_back(problem.place.op);
    }
    const scene::Settings settings{
        .subgraph = model.subgraphOf(near.front()), .show = {.names = true}, .only = near};
    return element("figure", Html::trusted(scene::renderSvg(model, settings, style, progress).svg));
}

Html problemText(const Model& model, const Diagnostic& problem) {
    const std::string limit = problem.target == Target::None ? "" : " for " + nameOf(problem.target);
    Html text = element("div", badge(nameOf(problem.severity), nameOf(problem.severity) + limit) + " " +
                                   element("code.muted", problem.code));
    text +=
        element("h3", problem.message) + element("p", element("code", describePlace(model, problem.place)));
    if (model.contains(problem.place.op) && !model.op(problem.place.op).origins.empty()) {
        text += element("p", Html("From ") +
                                 element("code", placeOf(*model.op(problem.place.op).origins.front())));
    }
    for (const std::string& note : problem.notes) {
        text += element("p.muted", "Note: " + note);
    }
    for (const Fix& fix : problem.fixes) {
        const bool isFirst = &fix == problem.fixes.data();
        const char* label = !isFirst ? "Or instead: " : fix.safe ? "Safe fix: " : "Possible fix: ";
        text += element("p", element("b", label) + fix.title);
        text += element("div.script", elements("div", {fix.commands.begin(), fix.commands.end()}));
    }
    std::vector<Html> consequences;
    for (const Diagnostic& each : std::span(problem.consequences)
                                      .first(std::min(problem.consequences.size(), maxListedConsequences))) {
        consequences.push_back(Html(each.message + " ") +
                               element("code.muted", describePlace(model, each.place)));
    }
    if (!consequences.empty()) {
        text += element("details",
                        element("summary", counted(std::ssize(problem.consequences), "consequence")) +
                            element("ul", elements("li", consequences)) +
                            leftOut(problem.consequences.size(), maxListedConsequences, "consequence"));
    }
    return element("div.text", text);
}

Html problemSection(const Verification& verification, const Progress& progress) {
    const std::vector<Diagnostic>& problems = verification.diagnostics();
    const std::size_t listed = std::min(problems.size(), maxListedProblems);
    Html list = problems.empty() ? element("p", "None.") : Html();
    for (std::size_t index = 0; index < listed; ++index) {
        progress.report("Drawing", static_cast<double>(index) / static_cast<double>(listed));
        const Html picture = index < maxPictures
                                 ? neighbourhoodPicture(verification.model(), problems[index], progress)
                                 : Html();
        list += element("article", problemText(verification.model(), problems[index]) + picture);
    }
    if (listed > maxPictures) {
        list += element("p.muted", fmt::format("Only the first {} problems have a picture.", maxPictures));
    }
    return section("Problems for target " + nameOf(verification.target()),
                   list + leftOut(problems.size(), listed, "problem"));
}

Html loweringSection(const LoweringReport& lowering) {
    std::vector<Html> items;
    for (const UnsupportedOperator& unsupported : lowering.unsupported) {
        items.push_back(badge("error", "unsupported") + " " + summarize(unsupported) + " " +
                        element("code.muted", placeOf(*unsupported.nodes.front())));
    }
    items.insert(items.end(), lowering.notes.begin(), lowering.notes.end());
    return items.empty() ? Html() : section("Lowering", element("ul", elements("li", items)));
}

Html operatorLabel(const Model& model, OpId id) {
    return Html(fmt::format("{} {} ", objectName(model, Object::of(id)), model.typeName(id))) +
           element("code.muted", elided(printable(model.name(id)), 60));
}

void addChangeRows(Rows& rows, const Html& kind, const Html& where, const std::vector<FieldChange>& changes) {
    for (const FieldChange& change : changes) {
        const bool first = &change == changes.data();
        rows.push_back({first ? kind : Html(), first ? where : Html(), change.field,
                        element("code", change.before), element("code", change.after)});
    }
    if (changes.empty()) {
        rows.push_back({kind, where, "", "", ""});
    }
}

Html differenceSection(const Model& model, const ReportedModel& other, const Progress& progress) {
    const ModelDiff diff = other.isNameless
                               ? diffModels(withoutMetadata(other.model), withoutMetadata(model), progress)
                               : diffModels(other.model, model, progress);
    Rows rows;
    if (!diff.model.empty()) {
        addChangeRows(rows, badge("changed", "changed"), "The model", diff.model);
    }
    for (const OperatorDifference& each : diff.operators) {
        addChangeRows(rows, badge(nameOf(each.kind), nameOf(each.kind)),
                      each.inB.valid() ? operatorLabel(model, each.inB)
                                       : operatorLabel(other.model, each.inA),
                      each.changes);
    }
    const std::size_t total = rows.size();
    rows.resize(std::min(total, maxTableRows));
    Rows facts = fileFactRows(other, progress);
    facts.push_back({"Result", diff.summary()});
    const Html table = diff.empty() ? Html() : htmlTable({"", "Where", "Field", "Before", "After"}, rows);
    return section("Differences from " + other.name,
                   htmlTable({}, facts) + table + leftOut(total, maxTableRows, "row"));
}

/// The problems of the shown model that a log is about. The log has the real names, so it is read against the
/// real model, whose ids the shown one shares.
struct LogFindings {
    Html content;
    Target target = Target::None;
    std::optional<Diagnostic> problem;
};

LogFindings examineLog(const Model& real, const Model& shown, const ReportOptions& options) {
    constexpr std::size_t mostLines = 200;
    constexpr std::size_t mostAnswers = 5;
    const ToolLog log = readToolLog(options.log);
    LogFindings findings{.target = targetFor(log, options.target)};
    const LogAnswer answer = answerLog(verify(real, findings.target, options.progress), log);
    const Verification verification = verify(shown, findings.target, options.progress);
    std::vector<Html> items;
    for (const Diagnostic& each :
         std::span(answer.diagnostics).first(std::min(answer.diagnostics.size(), mostAnswers))) {
        const auto same = std::ranges::find_if(verification.diagnostics(), [&](const Diagnostic& other) {
            return other.code == each.code && other.place == each.place;
        });
        const bool isKnown = same != verification.diagnostics().end();
        items.push_back(Html(isKnown              ? same->message + " "
                             : options.hidesNames ? ""
                                                  : each.message + " ") +
                        element("code.muted", describePlace(shown, each.place)));
        if (isKnown && !findings.problem) {
            findings.problem = *same;
        }
    }
    const std::vector<std::string_view> lines = split(trimmed(log.text), '\n');
    std::vector<Html> last;
    for (const std::string_view line : std::span(lines).last(std::min(lines.size(), mostLines))) {
        last.emplace_back(elided(printable(line), 500));
    }
    findings.content =
        element("p", answer.summary) + element("ul", elements("li", items)) +
        (options.hidesNames
             ? element("p.muted", "Its text is left out, since it may hold names and paths.")
             : leftOut(lines.size(), mostLines, "line") + element("div.script", elements("div", last)));
    return findings;
}

/// The log, and the smallest model that shows its problem or else the first error.
Html failureSections(const Model& real, const Verification& verification, const ReportOptions& options) {
    const Model& shown = verification.model();
    const bool hasLog = !trimmed(options.log).empty();
    LogFindings findings = hasLog ? examineLog(real, shown, options) : LogFindings();
    if (!findings.problem && verification.counts().errors > 0) {
        findings.problem = verification.diagnostics().front();
        findings.target = verification.target();
    }
    return (hasLog ? section("The log", findings.content) : Html()) +
           (findings.problem ? section("Smallest failing model",
                                       report::smallestModelOf(shown, *findings.problem, findings.target,
                                                               options.progress))
                             : Html());
}

ReportedModel nameless(ReportedModel reported, std::string name, Pseudonyms& pseudonyms) {
    reported.model = pseudonyms.apply(reported.model);
    reported.name = std::move(name);
    reported.isNameless = true;
    return reported;
}

} // namespace

std::string htmlReport(const ReportedModel& real, const ReportOptions& options) {
    Pseudonyms pseudonyms;
    const ReportedModel subject = options.hidesNames ? nameless(real, "A model", pseudonyms) : real;
    const std::optional<ReportedModel> against = options.against && options.hidesNames
                                                     ? nameless(*options.against, "another model", pseudonyms)
                                                     : options.against;
    const Verification verification = verify(subject.model, options.target, options.progress);
    Html body = element("h1", subject.name);
    body += element(verification.counts().errors > 0 ? "p.status error" : "p.status success",
                    verification.status());
    body += summarySection(subject, options.progress);
    body += verdictSections(verification, options.progress);
    body += subject.lowering && !options.hidesNames ? loweringSection(*subject.lowering) : Html();
    body += problemSection(verification, options.progress);
    body += failureSections(real.model, verification, options);
    body += section("Cost", report::costOf(subject.model, options.progress));
    body += section("Memory", report::memoryOf(subject.model, options.progress));
    body += against ? differenceSection(subject.model, *against, options.progress) : Html();
    if (against && options.comparesValues) {
        body += section("Values", report::valuesOf(against->model, subject.model, options.progress));
    }
    body += element("footer", fmt::format("Written by Circlet {}", version()));
    return fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                       "'unsafe-inline'\">\n"
                       "{}<style>\n{}</style>\n</head>\n{}</html>\n",
                       element("title", subject.name + " – Circlet report").markup(), embedded::reportStyle(),
                       element("body", body).markup());
}

} // namespace circlet
