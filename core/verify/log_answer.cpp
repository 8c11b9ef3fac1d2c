#include "core/verify/log_answer.h"

#include "core/base/text.h"
#include "core/targets/record.h"
#include "core/verify/log_places.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

using verifier::NamedPlace;

/// The objects that each root, or one of its consequences, speaks of.
class ProblemIndex {
public:
    explicit ProblemIndex(const Verification& verification) : verification_(verification) {
        const std::vector<Diagnostic>& roots = verification.diagnostics();
        for (std::size_t root = 0; root < roots.size(); ++root) {
            list(roots[root].place, root);
            for (const Diagnostic& consequence : roots[root].consequences) {
                list(consequence.place, root);
            }
        }
    }

    /// Indices of the roots of that severity, each once, in the order of the places.
    std::vector<std::size_t> at(const std::vector<Object>& objects, Severity severity) const {
        std::vector<std::size_t> found;
        std::vector<bool> isListed(verification_.diagnostics().size());
        for (const Object& object : objects) {
            for (auto [entry, end] = roots_.equal_range(object); entry != end; ++entry) {
                if (verification_.diagnostics()[entry->second].severity == severity &&
                    !isListed[entry->second]) {
                    isListed[entry->second] = true;
                    found.push_back(entry->second);
                }
            }
        }
        return found;
    }

private:
    void list(const Place& place, std::size_t root) {
        roots_.emplace(place.object(), root);
        if (place.op.valid() && place.tensor.valid()) {
            roots_.emplace(Object::of(place.tensor), root);
        }
    }

    const Verification& verification_;
    std::multimap<Object, std::size_t> roots_;
};

std::vector<Object> objectsOf(const std::vector<NamedPlace>& places) {
    std::vector<Object> objects(places.size());
    std::ranges::transform(places, objects.begin(),
                           [](const NamedPlace& each) { return each.place.object(); });
    return objects;
}

/// What is wrong with a constant or an input is said of the tensor, but a kernel complains of its node.
std::vector<Object> operandsOf(const Model& model, const std::vector<Object>& objects) {
    std::vector<Object> operands;
    for (const Object& object : objects) {
        if (object.kind == Object::Kind::Operator) {
            for (const TensorId id : model.op(object.op).inputs) {
                if (model.contains(id) && model.producers(id).empty()) {
                    operands.push_back(Object::of(id));
                }
            }
        }
    }
    return operands;
}

LogAnswer withProblems(const Verification& verification, const std::vector<std::size_t>& roots,
                       std::string summary) {
    LogAnswer answer{.summary = std::move(summary)};
    for (const std::size_t root : roots) {
        answer.diagnostics.push_back(verification.diagnostics()[root]);
    }
    return answer;
}

LogAnswer explained(const Verification& verification, const std::vector<std::size_t>& roots,
                    const Tool& tool) {
    return withProblems(
        verification, roots,
        roots.size() == 1
            ? fmt::format("This is what the message from {} is about.", tool.label)
            : fmt::format("The message from {} fits these problems, the likeliest first.", tool.label));
}

Diagnostic noteAt(const Model& model, const NamedPlace& named, const Tool& tool) {
    const Place& place = named.place;
    const std::string what = place.op.valid()       ? verifier::labelOf(model, place.op)
                             : place.tensor.valid() ? verifier::labelOf(model, place.tensor)
                                                    : "the model as a whole";
    return {.code = nameOf(Code::LOGGED),
            .severity = Severity::Note,
            .place = place,
            .message = fmt::format("{} reports on {}, where Circlet sees no error", tool.label, what),
            .notes = {"the log says: " + printable(named.clue->line)}};
}

LogAnswer answerAt(const Verification& verification, const std::vector<NamedPlace>& places,
                   const Tool& tool) {
    const ProblemIndex index(verification);
    const std::vector<Object> objects = objectsOf(places);
    for (const std::vector<Object>& suspects : {objects, operandsOf(verification.model(), objects)}) {
        if (const std::vector<std::size_t> errors = index.at(suspects, Severity::Error); !errors.empty()) {
            return explained(verification, errors, tool);
        }
    }
    LogAnswer answer = withProblems(
        verification,
        objects.front() == Object() ? std::vector<std::size_t>() : index.at(objects, Severity::Warning),
        objects.size() == 1
            ? fmt::format("The message from {} is about this, but Circlet sees no error there.", tool.label)
            : fmt::format("The message from {} is about one of these, but Circlet sees no error there.",
                          tool.label));
    // A warning is the likeliest cause, but must not lead away from the one place that the log names.
    const bool leadsAway = objects.size() == 1 && !answer.diagnostics.empty() &&
                           answer.diagnostics.front().place.object() != objects.front();
    std::vector<Diagnostic> notes;
    notes.reserve(places.size());
    for (const NamedPlace& named : places) {
        notes.push_back(noteAt(verification.model(), named, tool));
    }
    answer.diagnostics.insert(leadsAway ? answer.diagnostics.begin() : answer.diagnostics.end(),
                              notes.begin(), notes.end());
    return answer;
}

std::vector<std::size_t> problemsOfKind(const Verification& verification, std::optional<Code> code) {
    std::vector<std::size_t> roots;
    for (std::size_t root = 0; root < verification.diagnostics().size(); ++root) {
        const Diagnostic& problem = verification.diagnostics()[root];
        if (code ? problem.code == *code : problem.severity == Severity::Error) {
            roots.push_back(root);
        }
    }
    return roots;
}

/// The problems whose predicted message fits, first those at a place that the log names.
std::vector<std::size_t> predicted(const Verification& verification, const ToolLog& log) {
    std::vector<std::size_t> roots = matchImporterLog(verification, log.text);
    if (roots.size() > 1 && !log.messages.empty()) {
        std::vector<std::size_t> named =
            ProblemIndex(verification)
                .at(objectsOf(verifier::placesNamedBy(verification.model(), log.messages.front())),
                    Severity::Error);
        std::ranges::sort(named);
        std::ranges::stable_partition(
            roots, [&](std::size_t root) { return std::ranges::binary_search(named, root); });
    }
    return roots;
}

/// A delegate's node comes after the model's own, and is in no file.
bool namesDelegate(const LogClue& clue) {
    return clue.type.find("Delegate") != std::string::npos;
}

} // namespace

Target targetFor(const ToolLog& log, Target current) {
    const std::string name(log.tool().target);
    const bool isSameTool =
        log.isOfImporter() ? recordOf(current).usesImporter : nameOf(current).starts_with(name + ':');
    return isSameTool ? current : targetNamed(name).value_or(Target::None);
}

LogAnswer answerLog(const Verification& verification, const ToolLog& log) {
    const Tool& tool = log.tool();
    if (log.isOfImporter()) {
        if (const std::vector<std::size_t> roots = predicted(verification, log); !roots.empty()) {
            return explained(verification, roots, tool);
        }
    }
    for (const LogMessage& message : log.messages) {
        const LogClue& first = message.clues.front();
        if (message.topic == LogTopic::AnyError) {
            if (const auto roots = problemsOfKind(verification, message.code); !roots.empty()) {
                return withProblems(verification, roots,
                                    fmt::format("The message from {} names no place; these problems could "
                                                "cause it.",
                                                tool.label));
            }
        } else if (const auto places = verifier::placesNamedBy(verification.model(), message);
                   !places.empty()) {
            return answerAt(verification, places, tool);
        } else if (first.node >= 0 && !namesDelegate(first)) {
            return {.summary =
                        fmt::format("No problem of this model fits the log: operator {} is no {} here, "
                                    "so it is about another file.",
                                    first.node, printable(elided(first.type, 60)))};
        }
    }
    if (!log.messages.empty() && namesDelegate(log.messages.front().clues.front())) {
        return answerAt(verification, {{.clue = &log.messages.front().clues.front()}}, tool);
    }
    return {.summary = fmt::format(
                "No problem of this model fits the log{}; it may be about another file, or from {}.",
                verification.counts().errors > 0 ? ", although the model has errors" : "",
                looksLikeToolLog(log.text) ? fmt::format("another version of {}", tool.label)
                                           : "a tool that Circlet does not know")};
}

} // namespace circlet
