// Diagnostics and verdicts as text.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/targets/record.h"
#include "core/verify/verify.h"

namespace circlet {
namespace {

std::string painted(const std::string& text, Severity severity, bool color) {
    constexpr std::array<int, 3> colors{36, 33, 31};
    return color ? fmt::format("\x1b[1;{}m{}\x1b[0m", colors[static_cast<std::size_t>(severity)], text)
                 : text;
}

std::string tally(const ProblemCounts& counts) {
    std::vector<std::string> parts;
    if (counts.errors > 0) {
        parts.push_back(counted(std::int64_t(counts.errors), "error"));
    }
    if (counts.warnings > 0) {
        parts.push_back(counted(std::int64_t(counts.warnings), "warning"));
    }
    if (counts.unchecked > 0) {
        parts.push_back(counted(std::int64_t(counts.unchecked), "operator") + " unchecked");
    }
    return parts.empty() ? "" : ": " + joined(parts, ", ");
}

std::string importerStatus(const ImporterVerdict& verdict, bool isWrong) {
    if (!verdict.withAssertions) {
        return isWrong ? "This model is wrong, although ONE's importer will take it"
                       : "ONE's importer will take this model";
    }
    if (!verdict.release) {
        return "ONE's importer will refuse this model, unless it is built without assertions";
    }
    return verdict.release->crashes ? "ONE's importer will crash on this model"
                                    : "ONE's importer will refuse this model";
}

} // namespace

std::string nameOf(ImporterStage stage) {
    constexpr std::array names{"convert", "import", "shape", "type", "validate"};
    return names[static_cast<std::size_t>(stage)];
}

std::string Verification::status() const {
    const bool isWrong = counts().errorsForEverybody > 0;
    const std::string& who = recordOf(target()).label;
    std::string text;
    if (target() == Target::Luci) {
        text = importerStatus(importer(), isWrong);
    } else if (isWrong) {
        text = "This model is wrong";
    } else if (target() == Target::None) {
        text =
            counts().unchecked > 0 ? "Nothing is known to be wrong with this model" : "This model is right";
    } else {
        text = counts().errors > 0 ? who + " will refuse this model"
                                   : "This model is within the known limits of " + who;
    }
    return text + tally(counts());
}

std::string describePlace(const Model& model, const Place& place) {
    constexpr std::size_t longestName = 60;
    std::vector<std::string> parts;
    if (model.contains(place.op)) {
        parts.push_back(objectName(model, Object::of(place.op)));
        if (const std::string_view name = model.name(place.op); !name.empty()) {
            parts.back() += ' ' + inQuotes(elided(name, longestName));
        }
        if (place.input >= 0) {
            parts.push_back(fmt::format("input {}", place.input));
        } else if (place.output >= 0) {
            parts.push_back(fmt::format("output {}", place.output));
        }
    }
    if (model.contains(place.tensor)) {
        parts.push_back(verifier::labelOf(model, place.tensor));
    }
    if (parts.empty()) {
        parts.push_back(model.hasSubgraph(place.subgraph) ? fmt::format("sg:{}", place.subgraph) : "model");
    }
    if (!place.field.empty()) {
        parts.push_back(printable(place.field));
    }
    return joined(parts, ", ");
}

std::string formatDiagnostic(const Model& model, const Diagnostic& diagnostic, std::string_view file,
                             bool color) {
    constexpr std::size_t mostConsequences = 3;
    const std::string head = fmt::format("{}[{}]", nameOf(diagnostic.severity), diagnostic.code);
    std::string text =
        fmt::format("{}: {}\n  --> {}{}\n", painted(head, diagnostic.severity, color), diagnostic.message,
                    file.empty() ? "" : printable(file) + "  ", describePlace(model, diagnostic.place));
    for (const std::string& note : diagnostic.notes) {
        text += fmt::format("  note: {}\n", note);
    }
    const std::vector<Diagnostic>& consequences = diagnostic.consequences;
    for (std::size_t index = 0; index < std::min(consequences.size(), mostConsequences); ++index) {
        text += fmt::format("  then: {} ({})\n", consequences[index].message,
                            objectName(model, consequences[index].place.object()));
    }
    if (consequences.size() > mostConsequences) {
        text += fmt::format("  then: {} more\n", consequences.size() - mostConsequences);
    }
    for (const Fix& fix : diagnostic.fixes) {
        text += fmt::format("  fix:  {}{}  ({})\n", lowercased(fix.title.substr(0, 1)), fix.title.substr(1),
                            fix.safe ? "safe" : "a choice");
        for (const std::string& line : fix.commands) {
            text += fmt::format("          {}\n", line);
        }
    }
    return text;
}

} // namespace circlet
