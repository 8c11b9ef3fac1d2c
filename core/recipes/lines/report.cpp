#include "core/reports/report.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/recipes/line.h"
#include "core/syntax/values.h"

#include <filesystem>

namespace circlet {
namespace {

namespace fs = std::filesystem;

void writeReport(EditCall& call, Recipe& recipe) {
    const auto fileOf = [&](std::string_view text) {
        return fs::path(call.folder()) / script::parseText(text);
    };
    const FileFacts* facts = fileFacts(recipe.original);
    const ReportedModel subject{call.model(),
                                facts != nullptr ? fs::path(facts->path).filename().string() : "A model",
                                nullptr, !call.model().isSameValue(recipe.original)};
    ReportOptions options{.target = targetOf(call, recipe),
                          .comparesValues = call.flag("values"),
                          .hidesNames = call.flag("no-names"),
                          .progress = call.progress()};
    if (const auto other = call.named("against")) {
        const OpenedModel opened =
            openModel(fileOf(*other), {.progress = call.progress(), .forViewing = true});
        options.against = {opened.model, fileOf(*other).filename(), opened.lowering};
    } else if (subject.edited || options.comparesValues) {
        options.against = {recipe.original, "the model as it was opened"};
    }
    if (const auto log = call.named("log")) {
        options.log = readFile(fileOf(*log));
    }
    const std::string path = call.path();
    requireFolderOf(path);
    if (const std::string ending = lowercased(fs::path(path).extension().string());
        ending != ".html" && ending != ".htm") {
        fail("a report's name ends in .html");
    }
    recipe.writes.emplace_back([path, page = htmlReport(subject, options)](const Progress&) {
        writeFile(path, page);
        return std::vector<std::string>();
    });
    recipe.remarks.push_back({(recipe.dryRun ? "would write " : "wrote ") + printable(path)});
}

const RecipeLine
    reportLine({.name = "report",
                .usage = R"("FILE.html" [against="MODEL"] [values] [log="FILE"] [no-names] [target=NAME])",
                .summary = "Writes one HTML page about the model as it is now",
                .isRecorded = false},
               writeReport);

} // namespace
} // namespace circlet
