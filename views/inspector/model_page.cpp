#include "core/analysis/cost.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/quantization_text.h"
#include "views/inspector/pages.h"
#include "views/object_text.h"
#include "views/text.h"

#include <map>

namespace circlet::inspector {
namespace {

std::string countText(std::size_t count) {
    return formatCount(static_cast<std::int64_t>(count));
}

/// The command that puts the tensor at `index` one place earlier.
std::string movedUp(const Model& model, const std::string& path, std::vector<TensorId> tensors,
                    std::size_t index) {
    std::swap(tensors[index - 1], tensors[index]);
    return fmt::format("set {} [{}]", path, objectNames(model, tensors));
}

/// For a float end of a quantised graph: how the operator next to it quantises.
QString quantizationInside(const Model& model, TensorId id, bool isInput) {
    const std::span<const Use> readers = model.consumers(id);
    const OpId next = !isInput ? model.producer(id) : readers.size() == 1 ? readers[0].op : OpId();
    if (!next.valid() || model.opcode(next) != (isInput ? Opcode::QUANTIZE : Opcode::DEQUANTIZE)) {
        return {};
    }
    const Tensor* inside = model.findTensor(isInput ? model.op(next).output() : model.op(next).input(0));
    if (inside == nullptr || !inside->isQuantized()) {
        return {};
    }
    const QuantizationText text = describeQuantization(*inside);
    return displayLines(fmt::format("{} {} with\n{}\n{}", isInput ? "then quantised to" : "dequantised from",
                                    nameOf(inside->type), text.parameters, text.range))
        .trimmed();
}

/// `side` is "input" or "output".
Rows boundaryRows(Session& session, int subgraph, const std::string& side) {
    const Model& model = session.model();
    if (!model.hasSubgraph(subgraph)) {
        return {};
    }
    const std::vector<TensorId>& tensors =
        side == "input" ? model.subgraph(subgraph).inputs : model.subgraph(subgraph).outputs;
    const bool whole = std::ranges::all_of(tensors, [&model](TensorId id) { return model.contains(id); });
    const QString list = displayText(side);
    return session.listRows(list, tensors.size(), [&](Rows& rows, std::size_t i) {
        Row row = tensorLink(session, QString::number(i), QString("%1 %2").arg(list).arg(i), tensors[i]);
        if (row.facts.isEmpty()) {
            row.facts = quantizationInside(model, tensors[i], side == "input");
        }
        if (whole && i > 0) {
            const auto line = [model, subgraph, side, i](const std::string& /*text*/) {
                const Subgraph& owner = model.subgraph(subgraph);
                return movedUp(model, fmt::format("sg:{}.{}s", subgraph, side),
                               side == "input" ? owner.inputs : owner.outputs, i);
            };
            row.menu.push_back({tr("Move Up"), [commit = session.edit(line)] { commit({}); }});
        }
        if (model.contains(tensors[i])) {
            row.menu.push_back(
                {tr("Remove from the List"),
                 session.run(fmt::format("unmark-{} {}", side, objectName(model, Object::of(tensors[i]))))});
        }
        rows.push_back(std::move(row));
    });
}

Row subgraphLink(Session& session, int index, const QString& label) {
    const Object object = Object::ofSubgraph(index);
    return {.kind = Row::Kind::Link,
            .key = QString("sg%1").arg(index),
            .label = label,
            .value = objectTitle(session.model(), object),
            .follow = session.reveal(object),
            .toolTip = objectDetail(session.model(), object)};
}

Rows summaryRows(Session& session) {
    const Model& model = session.model();
    Rows rows = problemRows(session, {});
    // Notes wait in the Problems panel: the first screen is for what the model is.
    std::erase_if(rows, [](const Row& row) { return row.kind == Row::Kind::Note && row.tone == Tone::Info; });
    if (const FileFacts* facts = fileFacts(model); facts != nullptr && !facts->unknownFields.empty()) {
        rows.push_back({.kind = Row::Kind::Note,
                        .key = "unknown",
                        .value = tr("Fields that Circlet does not know: %1")
                                     .arg(displayText(elided(joined(facts->unknownFields, "; "), 600))),
                        .tone = Tone::Warning});
    }
    const OperatorCost* cost = session.cost();
    rows.push_back(factRow(tr("parameters"),
                           cost == nullptr
                               ? "…"
                               : fmt::format("{}, in {}", formatMagnitude(cost->parameters),
                                             formatBytes(static_cast<std::uint64_t>(cost->weightBytes)))));
    rows.push_back(factRow(tr("multiply-adds"), cost == nullptr ? "…" : formatMagnitude(cost->multiplyAdds)));
    rows.push_back(
        factRow(tr("graph"), counted(static_cast<std::int64_t>(model.operatorCount()), "operator") + ", " +
                                 counted(static_cast<std::int64_t>(model.tensorCount()), "tensor")));
    if (!model.info().metadata.empty()) {
        rows.push_back(metadataLink(session));
    }
    return rows;
}

Rows fileRows(Session& session) {
    const Model& model = session.model();
    Rows rows;
    rows.push_back(stringRow(session, "description", model.info().description, "model.description"));
    rows.push_back(
        textRow(tr("format"), fmt::format("{}, version {}", nameOf(model.format()), model.info().version)));
    if (!session.document().path().isEmpty()) {
        rows.push_back(textRow(tr("file"), toPath(session.document().path())));
    }
    return rows;
}

Rows subgraphListRows(Session& session) {
    const auto count = static_cast<std::size_t>(session.model().subgraphCount());
    return session.listRows("subgraphs", count, [&](Rows& rows, std::size_t i) {
        rows.push_back(subgraphLink(session, static_cast<int>(i), QString("sg:%1").arg(i)));
    });
}

void addSignatureEntries(Session& session, Rows& rows, const Signature& signature,
                         const std::string& signaturePath, const std::string& side) {
    const std::vector<SignatureEntry>& entries = side == "input" ? signature.inputs : signature.outputs;
    const std::string listPath = fmt::format("{}.{}s", signaturePath, side);
    for (std::size_t i = 0; i < session.shownOf(displayText(listPath), entries.size()); ++i) {
        const std::string path = fmt::format("{}[{}]", listPath, i);
        const QString label = displayText(fmt::format("{} {}", side, i));
        rows.push_back(stringRow(session, label, entries[i].alias, path + ".name"));
        Row tensor = tensorLink(session, label + ".tensor", " ", entries[i].tensor);
        tensor.menu.push_back(
            {tr("Choose Another Tensor…"),
             session.pickTensor(static_cast<int>(signature.subgraph), "set " + path + ".tensor")});
        tensor.menu.push_back({tr("Remove from the Signature"), session.run("unset " + path)});
        rows.push_back(std::move(tensor));
    }
    session.addMoreRow(rows, displayText(listPath), entries.size());
}

Rows signatureRows(Session& session) {
    const std::vector<Signature>& signatures = session.model().info().signatures;
    Rows rows;
    for (std::size_t i = 0; i < session.shownOf("signatures", signatures.size()); ++i) {
        const std::string path = fmt::format("model.signatures[{}]", i);
        const QString key = QString("signature%1").arg(i);
        Row row = stringRow(session, "key", signatures[i].key, path + ".key");
        row.key = key;
        row.actions = {session.expander(key),
                       {tr("Remove the signature"), session.run("unset " + path), "close"}};
        rows.push_back(std::move(row));
        if (session.isOn(key)) {
            Rows details{fieldRow("subgraph", std::to_string(signatures[i].subgraph),
                                  session.set(path + ".subgraph"))};
            addSignatureEntries(session, details, signatures[i], path, "input");
            addSignatureEntries(session, details, signatures[i], path, "output");
            appendNested(rows, key, std::move(details));
        }
    }
    session.addMoreRow(rows, "signatures", signatures.size());
    const auto line = [subgraph = session.document().subgraph()](const std::string& text) {
        return fmt::format("add-signature {} sg:{}", inQuotes(text), subgraph);
    };
    rows.push_back(newEntryRow(tr("key of a new signature"), session.edit(line)));
    return rows;
}

std::string codeName(const Model& model, CodeId id) {
    const OperatorCode& code = model.code(id);
    const Opcode opcode = code.resolve(model.format());
    return opcode == Opcode::CUSTOM ? code.customCode : nameOf(opcode);
}

void selectByType(Document& document, const std::string& type) {
    const Model& model = document.model();
    document.revealOperatorsIf([&](OpId id) {
        return model.contains(model.op(id).code) && codeName(model, model.op(id).code) == type;
    });
}

Rows operatorTypeRows(Session& session) {
    const Model& model = session.model();
    std::map<std::string, std::size_t> counts;
    for (const CodeId id : model.codes()) {
        counts[codeName(model, id)] += model.useCount(id);
    }
    std::vector<std::pair<std::string, std::size_t>> types(counts.begin(), counts.end());
    std::erase_if(types, [](const auto& type) { return type.second == 0; });
    std::ranges::stable_sort(types, std::greater(), [](const auto& type) { return type.second; });
    return session.listRows("types", types.size(), [&](Rows& rows, std::size_t i) {
        const std::string& type = types[i].first;
        rows.push_back(actionRow(displayText(type), displayText(countText(types[i].second) + " × " + type),
                                 [&session, type] { selectByType(session.document(), type); }));
        rows.back().toolTip = tr("Select them all");
    });
}

Rows callerRows(Session& session, int index) {
    const Model& model = session.model();
    std::vector<OpId> callers;
    for (int subgraph = 0; model.subgraphCount() > 1 && subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::copy_if(model.operators(subgraph), std::back_inserter(callers), [&](OpId id) {
            return std::ranges::count(calledSubgraphs(model.op(id)), index) > 0;
        });
    }
    return session.listRows("callers", callers.size(), [&](Rows& rows, std::size_t i) {
        rows.push_back(operatorLink(session, QString::number(i), {}, callers[i]));
    });
}

} // namespace

Page modelPage(Session& session) {
    const int subgraph = session.document().subgraph();
    const QString of =
        session.model().subgraphCount() > 1 ? tr(" of %1").arg(subgraphTitle(session.model(), subgraph)) : "";
    return {.title = session.document().title(),
            .reference = "model",
            .icon = objectIcon(session.model(), {}),
            .sections = {{"summary", {}, summaryRows(session)},
                         {"model-inputs", tr("Inputs") + of, boundaryRows(session, subgraph, "input")},
                         {"model-outputs", tr("Outputs") + of, boundaryRows(session, subgraph, "output")},
                         {"types", tr("Operators"), operatorTypeRows(session)},
                         {"subgraphs", tr("Subgraphs"), subgraphListRows(session)},
                         {"signatures", tr("Signatures"), signatureRows(session)},
                         {"metadata", tr("Metadata"), metadataRows(session)},
                         {"file", tr("File"), fileRows(session)}}};
}

Page subgraphPage(Session& session, int index) {
    const Model& model = session.model();
    const Object object = Object::ofSubgraph(index);
    const std::string path = objectName(model, object);
    const schema::Enum& formats = schema::enumeration("DataFormat");
    Rows rows = problemRows(session, object);
    rows.push_back(stringRow(session, "name", model.subgraph(index).name, path + ".name"));
    rows.push_back(enumRow("data_format", formats,
                           formats.nameOf(static_cast<int>(model.subgraph(index).dataFormat)),
                           session.set(path + ".data_format")));
    rows.push_back(textRow(tr("operators"), countText(model.operators(index).size())));
    rows.push_back(textRow(tr("tensors"), countText(model.tensors(index).size())));
    return {.title = tr("Subgraph"),
            .reference = displayText(path),
            .icon = objectIcon(model, object),
            .sections = {{"summary", {}, std::move(rows)},
                         {"model-inputs", tr("Inputs"), boundaryRows(session, index, "input")},
                         {"model-outputs", tr("Outputs"), boundaryRows(session, index, "output")},
                         {"callers", tr("Called by"), callerRows(session, index)}}};
}

} // namespace circlet::inspector
