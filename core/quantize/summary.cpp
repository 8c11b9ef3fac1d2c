// An outcome in words.
#include "core/base/text.h"
#include "core/data/evaluation.h"
#include "core/model/object.h"
#include "core/quantize/outcome.h"

#include <unordered_set>

namespace circlet::quantizer {

bool hasSeveralOutputs(const Model& model) {
    return model.subgraph(0).outputs.size() > 1 || model.info().signatures.size() > 1;
}

std::uint64_t weightBytes(const Model& model) {
    std::unordered_set<BufferId> seen;
    std::uint64_t bytes = 0;
    for (const OpId id : allOperators(model)) {
        for (const TensorId input : model.op(id).inputs) {
            if (model.isConstant(input) && seen.insert(model.tensor(input).buffer).second) {
                bytes += model.data(input).size();
            }
        }
    }
    return bytes;
}

std::string summaryOf(const Model& original, const Outcome& outcome) {
    const Scheme& scheme = *outcome.plan.scheme;
    std::map<Precision, std::int64_t> counts;
    for (const auto& [id, choice] : outcome.plan.choices) {
        ++counts[choice.precision];
    }
    std::vector<std::string> parts;
    for (const auto& [precision, count] : counts) {
        const bool computes = scheme.needsRanges() || precision == Precision::Float;
        parts.push_back(fmt::format("{} {}", parts.empty() ? counted(count, "operator") : formatCount(count),
                                    computes ? "in " + nameOf(precision)
                                             : "with " + nameOf(scheme.storedAs) + " weights"));
    }
    std::string text = fmt::format(
        "{}: {}; weights from {} to {}", scheme.name, parts.empty() ? "no operator" : joined(parts, ", "),
        formatBytes(weightBytes(original)), formatBytes(weightBytes(outcome.model)));
    if (outcome.decibels) {
        text += fmt::format("; {}{}{} on {}", std::isinf(*outcome.decibels) ? "" : "signal to noise ",
                            formatDecibels(*outcome.decibels),
                            hasSeveralOutputs(original) ? " in the worst output" : "",
                            counted(static_cast<std::int64_t>(outcome.sampleCount), "calibration sample"));
    }
    return text;
}

std::vector<std::string> floatOperatorNotes(const Model& original, const Outcome& outcome) {
    constexpr std::size_t mostNamed = 8;
    const Model& model = outcome.model;
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> places;
    for (const OpId id : allOperators(model)) {
        const auto choice = outcome.plan.choices.find(id);
        if (choice != outcome.plan.choices.end() && choice->second.precision == Precision::Float) {
            places[{model.typeName(id), choice->second.reason}].push_back(
                original.contains(id) ? objectName(original, Object::of(id)) : inQuotes(model.name(id)));
        }
    }
    std::vector<std::string> notes;
    for (auto& [cause, names] : places) {
        if (const std::size_t count = names.size(); count > mostNamed) {
            names.resize(mostNamed);
            names.push_back(fmt::format("and {} more", count - mostNamed));
        }
        notes.push_back(fmt::format("{} stays float ({}): {}.", printable(cause.first), joined(names, ", "),
                                    cause.second));
    }
    return notes;
}

std::vector<std::string> notesOf(const Model& original, const StudyOptions& options, const Study& study,
                                 const Outcome& outcome) {
    std::vector<std::string> notes;
    for (const Calibration& calibration : options.data) {
        std::ranges::copy(calibration.samples.notes(), std::back_inserter(notes));
    }
    std::ranges::copy(study.notes, std::back_inserter(notes));
    std::ranges::copy(floatOperatorNotes(original, outcome), std::back_inserter(notes));
    return notes;
}

} // namespace circlet::quantizer
