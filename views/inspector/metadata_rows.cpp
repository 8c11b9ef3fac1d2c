// The model's metadata: the entries themselves, and what TFLITE_METADATA says about an input or an output.
#include "core/base/text.h"
#include "core/formats/metadata.h"
#include "core/formats/tflite_metadata.h"
#include "views/inspector/pages.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

/// Its content if that is short text, with the zeros that pad it left off.
std::optional<std::string> metadataText(const Model& model, const Metadata& entry) {
    constexpr std::uint64_t mostBytes = 4096;
    if (!model.contains(entry.buffer) || model.buffer(entry.buffer).data.size() > mostBytes) {
        return std::nullopt;
    }
    const Block block = model.buffer(entry.buffer).data.load();
    std::string text(asText(block.bytes()));
    text.erase(text.find_last_not_of('\0') + 1);
    return printable(text) == text ? std::optional(text) : std::nullopt;
}

Rows itemRows(Session& session, const QString& list, const std::vector<std::string>& items) {
    return session.listRows(list, items.size(), [&](Rows& rows, std::size_t i) {
        rows.push_back(factRow(QString::number(i), items[i]));
    });
}

/// `list` names these rows among the session's switches. The first `always` are shown without being asked
/// for.
Rows factRows(Session& session, const QString& list, const std::vector<MetadataRow>& facts,
              std::size_t always) {
    const std::size_t hidden = facts.size() - std::min(always, facts.size());
    const std::size_t shown = facts.size() - hidden + session.shownOf(list, hidden);
    Rows rows;
    for (std::size_t i = 0; i < shown; ++i) {
        const QString key = QString::number(i);
        const QString openKey = list + ':' + key;
        Row row = factRow(displayText(facts[i].label), facts[i].value);
        row.key = key;
        row.indent = facts[i].depth;
        row.emphasized = facts[i].depth == 0 && i + 1 < facts.size() && facts[i + 1].depth > 0;
        if (!facts[i].items.empty()) {
            row.actions.push_back(session.expander(openKey));
        }
        rows.push_back(std::move(row));
        if (session.isOn(openKey)) {
            appendNested(rows, key, itemRows(session, openKey, facts[i].items));
        }
    }
    session.addMoreRow(rows, list, hidden);
    return rows;
}

void addEntry(Session& session, Rows& rows, std::size_t index) {
    constexpr std::size_t mostProse = 48;
    const Model& model = session.model();
    const Metadata& entry = model.info().metadata[index];
    const std::string path = fmt::format("model.metadata[{}]", index);
    const QString key = QString("metadata%1").arg(index);
    const bool isOpen = session.isOn(key);
    DecodedMetadata decoded = decodeMetadata(model, entry, 0);
    if (isOpen || decoded.isProse) {
        decoded = decodeMetadata(model, entry);
    }
    rows.push_back({.key = key,
                    .value = displayText(entry.name),
                    .facts = displayText(decoded.damage ? "damaged: " + *decoded.damage : decoded.summary),
                    .emphasized = true,
                    .tone = decoded.damage ? Tone::Error : Tone::Info,
                    .actions = {session.expander(key),
                                {tr("Remove the entry"), session.run("unset " + path), "close"}}});
    Rows details;
    if (isOpen) {
        details.push_back(stringRow(session, "name", entry.name, path + ".name"));
        if (const std::optional<std::string> text = metadataText(model, entry)) {
            details.push_back(stringRow(session, tr("text"), *text, path));
        }
    }
    std::ranges::move(factRows(session, key, decoded.rows, decoded.isProse ? mostProse : 0),
                      std::back_inserter(details));
    appendNested(rows, key, std::move(details));
}

/// The author's description first, since it says most.
std::vector<std::size_t> readingOrder(const Model& model) {
    const std::vector<Metadata>& entries = model.info().metadata;
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        order.insert(entries[i].name == "TFLITE_METADATA" ? order.begin() : order.end(), i);
    }
    return order;
}

} // namespace

Rows metadataRows(Session& session) {
    const std::vector<std::size_t> order = readingOrder(session.model());
    Rows rows;
    for (const std::size_t index : std::span(order).first(session.shownOf("metadata", order.size()))) {
        try {
            addEntry(session, rows, index);
        } catch (const FileError& error) {
            rows.push_back(paragraphRow(QString("unreadable%1").arg(index), displayLines(error.what())));
        }
    }
    session.addMoreRow(rows, "metadata", order.size());
    const auto line = [](const std::string& text) {
        const auto [name, value] = splitAssignment(text);
        return fmt::format("set model.metadata[{}] {}", inQuotes(name), inQuotes(value));
    };
    rows.push_back(newEntryRow(tr("name = text"), session.edit(line)));
    return rows;
}

Row metadataLink(Session& session) {
    const std::optional<meta::ModelMetadata> described = meta::read(session.model());
    const auto count = std::ssize(session.model().info().metadata);
    Row row =
        actionRow("metadata",
                  displayText(described && !described->name.empty() ? described->name
                                                                    : counted(count, "entry", "entries")),
                  [&session] { emit session.sectionRequested("metadata"); });
    row.label = tr("metadata");
    row.toolTip = tr("Go to what the metadata says");
    return row;
}

Rows describedRows(Session& session, TensorId id) {
    const Model& model = session.model();
    const meta::End end = model.isInput(id) ? meta::End::Inputs : meta::End::Outputs;
    const std::optional<meta::ModelMetadata> metadata =
        model.isInput(id) || model.isOutput(id) ? meta::read(model) : std::nullopt;
    const meta::TensorMetadata* tensor = metadata ? meta::find(*metadata, model, end, id) : nullptr;
    if (tensor == nullptr) {
        return {};
    }
    std::vector<MetadataRow> facts = describeTensor(model, *tensor);
    if (!tensor->name.empty()) {
        facts.insert(facts.begin(), {"name", tensor->name});
    }
    return factRows(session, "described", facts, 0);
}

} // namespace circlet::inspector
