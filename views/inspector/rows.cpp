#include "views/inspector/rows.h"

#include "core/base/text.h"
#include "core/model/quantization_text.h"
#include "core/reports/summary.h"
#include "core/scene/names.h"
#include "views/object_text.h"
#include "views/text.h"

#include <QClipboard>
#include <QGuiApplication>

namespace circlet::inspector {
namespace {

RowAction copyAction(const QString& text, const std::string& content) {
    return {text, [content] { QGuiApplication::clipboard()->setText(QString::fromStdString(content)); }};
}

} // namespace

Row textRow(const QString& label, std::string_view value) {
    return {.key = label, .label = label, .value = displayText(value)};
}

Row factRow(const QString& label, std::string_view value) {
    return {.kind = Row::Kind::Paragraph, .key = label, .label = label, .value = displayLines(value)};
}

Row fieldRow(const QString& label, std::string_view value, Commit commit) {
    return {Row::Kind::Field, label, label, wholeText(value), std::move(commit)};
}

Row stringRow(const Session& session, const QString& label, const std::string& value, const std::string& path,
              const std::string& flags) {
    const bool quoted = printable(value) != value;
    const auto line = [path, flags, quoted](const std::string& text) {
        return fmt::format("set {} {}{}", path, quoted && text.starts_with('"') ? text : inQuotes(text),
                           flags);
    };
    return fieldRow(label, quoted ? inQuotes(value) : value, session.edit(line));
}

Row flagRow(const QString& label, bool value, Commit commit) {
    return {Row::Kind::Flag, label, label, value ? "true" : "false", std::move(commit)};
}

Row enumRow(const QString& label, const schema::Enum& enumeration, std::string_view value, Commit commit) {
    Row row{Row::Kind::Choice, label, label, displayText(value), std::move(commit)};
    for (const schema::Member& member : enumeration.members) {
        row.choices.push_back(displayText(member.name));
    }
    return row;
}

Row paragraphRow(const QString& key, const QString& text) {
    return {.kind = Row::Kind::Paragraph, .key = key, .value = text};
}

Row newEntryRow(const QString& placeholder, Commit commit) {
    return {.kind = Row::Kind::Field,
            .key = "+",
            .label = tr("add"),
            .commit = std::move(commit),
            .placeholder = placeholder};
}

std::pair<std::string, std::string> splitAssignment(std::string_view text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
        fail("type a name, an equals sign and a value");
    }
    return {std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))};
}

Row actionRow(const QString& key, const QString& text, Callback run) {
    return {.kind = Row::Kind::Link, .key = key, .value = text, .follow = std::move(run)};
}

Row operatorLink(const Session& session, const QString& key, const QString& label, OpId id) {
    const Model& model = session.model();
    return {.kind = Row::Kind::Link,
            .key = key,
            .label = label,
            .value = displayText(model.typeName(id) + "  " + objectName(model, Object::of(id))),
            .follow = session.reveal(Object::of(id)),
            .toolTip = displayText(model.name(id))};
}

Callback showTensor(Session& session, TensorId id, const QString& action) {
    return [&session, id, action] {
        session.document().select(Object::of(id));
        emit session.actionRequested(action);
    };
}

Row tensorLink(Session& session, const QString& key, const QString& label, TensorId id) {
    const Model& model = session.model();
    if (!model.contains(id)) {
        return {.key = key,
                .label = label,
                .value =
                    id.isNone() ? tr("omitted") : tr("index %1, which does not exist").arg(model.indexOf(id)),
                .tone = id.isNone() ? Tone::Info : Tone::Error};
    }
    const Tensor& tensor = model.tensor(id);
    const std::string reference = objectName(model, Object::of(id));
    const QuantizationText quantization = describeQuantization(tensor);
    const bool hasTable = tensor.quantization && tensor.quantization->scale.size() > 1;
    std::vector<std::string> facts{hasTable ? "" : quantization.layout, quantization.parameters,
                                   quantization.range};
    std::erase(facts, "");
    return {.kind = Row::Kind::Link,
            .key = key,
            .label = label,
            .value = displayText(tensor.name.empty() ? reference : scene::tellingName(tensor.name)),
            .follow = session.reveal(Object::of(id)),
            .detail = tensor.hasShape ? displayText(nameOf(tensor.type) + " " + shapeText(model, id))
                                      : typeAndShape(tensor),
            .followDetail = session.reveal(Object::of(id)),
            .factsLink = hasTable ? displayText(quantization.layout) : QString(),
            .followFacts = showTensor(session, id, "view-scales"),
            .facts = displayLines(joined(facts, "\n")),
            .toolTip = displayText(reference + "  " + tensor.name),
            .menu = {copyAction(tr("Copy Name"), tensor.name),
                     copyAction(tr("Copy Shape"), formatList(tensor.dims()))}};
}

Rows readerRows(Session& session, const QString& list, TensorId id) {
    const Model& model = session.model();
    std::vector<OpId> readers;
    for (const Use& use : model.consumers(id)) {
        readers.push_back(use.op);
    }
    std::ranges::sort(readers, {}, [&model](OpId op) { return model.indexOf(op); });
    readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
    return session.listRows(list, readers.size(), [&](Rows& rows, std::size_t i) {
        rows.push_back(
            operatorLink(session, QString("reader%1").arg(i), i == 0 ? tr("read by") : " ", readers[i]));
    });
}

void appendNested(Rows& rows, const QString& parentKey, Rows nested) {
    const QString prefix = parentKey + '.';
    for (Row& row : nested) {
        row.key.prepend(prefix);
        ++row.indent;
        rows.push_back(std::move(row));
    }
}

} // namespace circlet::inspector
