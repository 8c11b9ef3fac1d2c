#include "core/files/format_change.h"

#include "core/base/text.h"
#include "core/edit/legalize.h"
#include "core/formats/conversion.h"
#include "core/formats/model_file.h"
#include "core/model/object.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

Model withoutCirclesOperators(const Model& model, std::vector<std::string>& notes) {
    std::vector<OpId> chosen;
    std::map<std::string, std::int64_t> counts;
    std::map<std::string, std::string> refusals;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            if (existsIn(Format::Tflite, model.opcode(id)) || !existsIn(Format::Circle, model.opcode(id))) {
                continue;
            }
            if (const std::optional<std::string> reason = whyNotDecomposable(model, id)) {
                refusals.try_emplace(
                    model.typeName(id) + *reason,
                    fmt::format("the operator {} ({}), which cannot be written out in simpler ones: {}",
                                model.typeName(id), objectName(model, Object::of(id)), *reason));
            } else {
                chosen.push_back(id);
                ++counts[model.typeName(id)];
            }
        }
    }
    if (!refusals.empty()) {
        std::vector<std::string> lines;
        lines.reserve(refusals.size());
        for (const auto& refusal : refusals) {
            lines.push_back(refusal.second);
        }
        formats::failWithObstacles(Format::Tflite, lines);
    }
    Editor editor(model);
    decompose(editor, chosen);
    for (const auto& [type, count] : counts) {
        notes.push_back(
            fmt::format("TFLite has no {}, so {} written out in simpler ones.", type,
                        count == 1 ? "that operator was" : formatCount(count) + " such operators were"));
    }
    return editor.model();
}

/// ONE's converter sorts inputs and outputs by their names in the subgraph's signature.
void noteOrderOfOnesConverter(const Model& model, std::vector<std::string>& notes) {
    const auto check = [&](const Signature& signature, std::vector<SignatureEntry> entries,
                           const std::vector<TensorId>& ours, std::string_view side) {
        std::ranges::sort(entries, {}, &SignatureEntry::alias);
        if (entries.size() != ours.size() || std::ranges::equal(entries, ours, {}, &SignatureEntry::tensor)) {
            return;
        }
        std::vector<std::string> names(entries.size());
        std::ranges::transform(entries, names.begin(),
                               [](const SignatureEntry& entry) { return inQuotes(entry.alias); });
        notes.push_back(
            fmt::format("The {} of sg:{} keep their order. ONE's tflite2circle would order them by their "
                        "names in the signature {}: {}.",
                        side, signature.subgraph, inQuotes(signature.key), elided(joined(names, ", "), 200)));
    };
    for (const Signature& signature : model.info().signatures) {
        if (model.hasSubgraph(signature.subgraph)) {
            const Subgraph& subgraph = model.subgraph(static_cast<int>(signature.subgraph));
            check(signature, signature.inputs, subgraph.inputs, "inputs");
            check(signature, signature.outputs, subgraph.outputs, "outputs");
        }
    }
}

} // namespace

Model inFormat(const Model& model, Format format, std::vector<std::string>& notes) {
    if (format == model.format()) {
        return model;
    }
    if (format == Format::Circle) {
        noteOrderOfOnesConverter(model, notes);
        return convertModel(model, format);
    }
    return convertModel(withoutCirclesOperators(model, notes), format);
}

} // namespace circlet
