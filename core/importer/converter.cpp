#include "core/importer/converter.h"

#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/formats/codec/dialect.h"
#include "core/importer/node.h"
#include "core/model/editor.h"

#include <algorithm>
#include <map>

namespace circlet::verifier::importer {
namespace {

namespace slots = formats::slots;

/// Whether that changes more than the order.
bool overwrite(const Model& model, int subgraph, const std::vector<SignatureEntry>& entries,
               std::vector<TensorId>& ends) {
    std::map<std::string_view, TensorId> byName;
    for (const SignatureEntry& entry : entries) {
        const bool isHere = model.contains(entry.tensor) && model.subgraphOf(entry.tensor) == subgraph;
        byName[entry.alias] = isHere ? entry.tensor : TensorId();
    }
    const std::multiset<TensorId> before(ends.begin(), ends.end());
    auto named = byName.begin();
    for (auto end = ends.begin(); end != ends.end() && named != byName.end(); ++end, ++named) {
        *end = named->second;
    }
    return before != std::multiset<TensorId>(ends.begin(), ends.end());
}

Place placeOfSignatures(int subgraph) {
    return {.subgraph = subgraph, .field = std::string(signaturesField)};
}

void requireVector(bool isThere, int subgraph, std::string_view field, std::vector<Stop>& into) {
    if (!isThere) {
        into.push_back(
            stopAt(Phase::Convert, Failure::Crash, "SIGSEGV", Code::TARGET_DATA,
                   {.subgraph = subgraph, .field = std::string(field)},
                   fmt::format("{} has no {} vector; ONE's converter needs one, even if it is empty",
                               subgraph < 0 ? "the model" : fmt::format("sg:{}", subgraph), field)));
    }
}

void convertSide(const Signature& signature, bool inputs, std::size_t count, std::vector<Stop>& into) {
    const std::vector<SignatureEntry>& entries = inputs ? signature.inputs : signature.outputs;
    const std::string_view side = inputs ? "input" : "output";
    const Place place = placeOfSignatures(static_cast<int>(signature.subgraph));
    const auto crash = [&](std::string_view message, std::string_view what) {
        into.push_back(stopAt(Phase::Convert, Failure::Crash, message, Code::TARGET_INPUTS, place,
                              fmt::format("signature {} has {}, on which ONE's converter crashes",
                                          inQuotes(signature.key), what)));
    };
    const auto isNameless = [](const SignatureEntry& entry) {
        return entry.alias.empty() && !entry.emptySlots.has(0);
    };
    if (entries.empty() && !signature.emptySlots.has(inputs ? 0 : 1)) {
        crash("SIGSEGV", fmt::format("no {}s vector", side));
        return;
    }
    if (entries.size() != count) {
        into.push_back(stopAt(
            Phase::Convert, Failure::Assertion,
            assertionMessage(fmt::format("{0}s->size() == {0}_vec.size()", side)), Code::TARGET_INPUTS, place,
            fmt::format("signature {} has {} and sg:{} has {}; ONE's converter needs equal numbers",
                        inQuotes(signature.key), counted(std::ssize(entries), side), signature.subgraph,
                        count)));
    }
    if (std::ranges::any_of(entries, isNameless)) {
        crash("SIGSEGV", fmt::format("an {} without a name", side));
    } else if (entries.size() > count) {
        // It writes past the end of its list, so anything may happen.
        crash("", fmt::format("more {}s than its subgraph", side));
    }
}

} // namespace

std::optional<Model> withEndsOfSignatures(const Model& model) {
    std::optional<Editor> editor;
    for (const Signature& signature : model.info().signatures) {
        if (model.format() != Format::Tflite || !model.hasSubgraph(signature.subgraph)) {
            continue;
        }
        const auto index = static_cast<int>(signature.subgraph);
        Subgraph subgraph = (editor ? editor->model() : model).subgraph(index);
        const bool inputsChange = overwrite(model, index, signature.inputs, subgraph.inputs);
        if (overwrite(model, index, signature.outputs, subgraph.outputs) || inputsChange) {
            (editor ? *editor : editor.emplace(model)).setSubgraph(index, std::move(subgraph));
        }
    }
    return editor ? std::optional(editor->model()) : std::nullopt;
}

void blameSignatures(const Model& original, const Model& converted, Stops& stops) {
    const auto blame = [](Diagnostic& diagnostic, std::string_view what) {
        const int subgraph = diagnostic.place.subgraph;
        diagnostic = {
            .code = nameOf(Code::TARGET_INPUTS),
            .target = Target::Luci,
            .place = placeOfSignatures(subgraph),
            .message = fmt::format(
                "ONE's converter takes the inputs and outputs of sg:{} from its signature, which {}",
                subgraph, what)};
    };
    for (auto& flagged : stops.operators) {
        for (Stop& stop : flagged.items) {
            const TensorId id = stop.diagnostic.place.tensor;
            if (stop.diagnostic.code == Code::TARGET_INPUTS && original.isInput(id) &&
                !converted.isInput(id)) {
                blame(stop.diagnostic, "leaves out " + labelOf(original, id));
                stop.cause = {};
            }
        }
    }
    const auto isThere = [&](TensorId id) { return original.contains(id); };
    for (Stop& stop : stops.model) {
        const Place& place = stop.diagnostic.place;
        if (place.field == "inputs" || place.field == "outputs") {
            const Subgraph& subgraph = original.subgraph(place.subgraph);
            if (std::ranges::all_of(place.field == "inputs" ? subgraph.inputs : subgraph.outputs, isThere)) {
                blame(stop.diagnostic, "names a tensor that it does not have");
            }
        }
    }
}

void convertContainer(const Model& model, std::vector<Stop>& into) {
    const EmptySlots& written = model.info().emptySlots;
    requireVector(!model.codes().empty() || written.has(slots::model::codes), -1, "operator_codes", into);
    requireVector(model.subgraphCount() > 0 || written.has(slots::model::subgraphs), -1, "subgraphs", into);
    for (int index = 0; index < model.subgraphCount(); ++index) {
        namespace slot = slots::subgraph;
        const Subgraph& subgraph = model.subgraph(index);
        const EmptySlots& kept = subgraph.emptySlots;
        requireVector(kept.has(slot::tensors) || !model.tensors(index).empty(), index, "tensors", into);
        requireVector(kept.has(slot::inputs) || !subgraph.inputs.empty(), index, "inputs", into);
        requireVector(kept.has(slot::outputs) || !subgraph.outputs.empty(), index, "outputs", into);
    }
    for (const Signature& signature : model.info().signatures) {
        if (model.hasSubgraph(signature.subgraph)) {
            const Subgraph& subgraph = model.subgraph(static_cast<int>(signature.subgraph));
            convertSide(signature, true, subgraph.inputs.size(), into);
            convertSide(signature, false, subgraph.outputs.size(), into);
        }
    }
    requireVector(!model.buffers().empty() || written.has(slots::model::buffers), -1, "buffers", into);
}

} // namespace circlet::verifier::importer
