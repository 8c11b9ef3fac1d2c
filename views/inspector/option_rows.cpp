#include "core/base/text.h"
#include "core/edit/custom_options.h"
#include "core/ops/definition.h"
#include "views/inspector/pages.h"
#include "views/object_text.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

/// What the operator holds of this table, or else what a missing one stands for.
const FieldValue& optionValue(const Model& model, OpId id, const schema::Table& table,
                              const schema::Field& field) {
    const Operator& op = model.op(id);
    if (op.options.table() == &table) {
        return op.options.value(field);
    }
    return op.extras().secondOptions.table() == &table ? op.extras().secondOptions.value(field)
                                                       : effectiveOptions(model, id).value(field);
}

/// What a new operator of this type has, such as a stride of 1, or else the schema's default.
FieldValue defaultValue(const OperatorDefinition* definition, const schema::Table& table,
                        const schema::Field& field) {
    return definition != nullptr && definition->initialOptions.table() == &table
               ? definition->initialOptions.value(field)
               : Options(table).value(field);
}

QString rangeHint(const schema::Field& field, const OperatorDefinition* definition) {
    if (const OptionRange* range = definition == nullptr ? nullptr : definition->rangeOf(field.name)) {
        const QString from = displayText(formatNumber(range->minimum));
        return range->maximum >= INT32_MAX
                   ? tr("At least %1").arg(from)
                   : tr("From %1 to %2").arg(from, displayText(formatNumber(range->maximum)));
    }
    return field.isVector ? tr("A list such as [1, 2], or none") : QString();
}

Row optionRow(const schema::Field& field, const std::string& value, Commit commit) {
    const QString label = displayText(field.name);
    if (!field.isVector && field.kind == schema::Kind::Enum) {
        return enumRow(label, *field.enumeration, value, std::move(commit));
    }
    Row row = fieldRow(label, value, std::move(commit));
    if (!field.isVector && field.kind == schema::Kind::Bool) {
        row.kind = Row::Kind::Flag;
    }
    return row;
}

void addBodyLink(Session& session, Row& row, const FieldValue& value) {
    const auto* index = value.get<std::int64_t>();
    if (index != nullptr && session.model().hasSubgraph(*index)) {
        const auto subgraph = static_cast<int>(*index);
        row.actions.push_back({tr("Go to %1").arg(subgraphTitle(session.model(), subgraph)),
                               session.reveal(Object::ofSubgraph(subgraph)), "forward"});
    }
}

Row newOptionRow(const Session& session, const OptionNode& parent, const std::string& path) {
    const bool isMap = parent.kind == OptionNode::Kind::Map;
    const auto line = [path, isMap, count = parent.children.size()](const std::string& text) {
        if (!isMap) {
            return fmt::format("set {}[{}] {}", path, count, text);
        }
        const auto [key, value] = splitAssignment(text);
        return fmt::format("set {}[{}] {}", path, inQuotes(key), value);
    };
    return newEntryRow(isMap ? tr("key = value") : tr("value"), session.edit(line));
}

/// `place` is the path within the options, which is the same for every operator.
Rows optionTreeRows(Session& session, const OptionNode& node, const std::string& root,
                    const std::string& place) {
    const QString list = "custom" + displayText(place);
    Rows rows;
    for (std::size_t i = 0; i < session.shownOf(list, node.children.size()); ++i) {
        const OptionNode& child = node.children[i];
        const std::string childPlace = place + optionPathStep(node, i);
        const QString label =
            node.kind == OptionNode::Kind::Map ? displayText(child.key) : QString("[%1]").arg(i);
        Row row = fieldRow(label, formatOption(child), session.set(root + childPlace));
        const QString openKey = "custom" + displayText(childPlace);
        const bool branches = child.kind == OptionNode::Kind::Map || child.kind == OptionNode::Kind::Vector;
        if (branches) {
            row.actions.push_back(session.expander(openKey));
        }
        row.actions.push_back(
            {tr("Remove %1").arg(label), session.run(fmt::format("unset {}{}", root, childPlace)), "close"});
        rows.push_back(std::move(row));
        if (branches && session.isOn(openKey)) {
            appendNested(rows, label, optionTreeRows(session, child, root, childPlace));
        }
    }
    session.addMoreRow(rows, list, node.children.size());
    rows.push_back(newOptionRow(session, node, root + place));
    return rows;
}

std::string hexOf(const Bytes& bytes) {
    const Block block = bytes.load();
    return "hex:" + QByteArray::fromStdString(std::string(asText(block.bytes()))).toHex().toStdString();
}

} // namespace

Rows optionRows(Session& session, const schema::Table& table, const std::vector<OpId>& operators) {
    const Model& model = session.model();
    const auto shared = std::make_shared<const std::vector<OpId>>(operators);
    constexpr std::size_t many = 2000;
    Rows rows;
    for (const schema::Field& field : table.fields) {
        if (field.deprecated) {
            continue;
        }
        const FieldValue& value = optionValue(model, operators.front(), table, field);
        const bool same = std::ranges::all_of(
            operators, [&](OpId id) { return optionValue(model, id, table, field) == value; });
        const auto line = [model, shared, name = field.name](const std::string& text) {
            return fmt::format("set {}.{} {}", objectNames(model, *shared), name, text);
        };
        Row row = optionRow(field, same ? formatField(field, value) : "",
                            session.edit(line, operators.size() > many));
        row.placeholder = same ? QString() : tr("mixed");
        const OperatorDefinition* definition = findDefinition(model, operators.front());
        const FieldValue usual = defaultValue(definition, table, field);
        row.emphasized = !same || value != usual || field.refersTo == schema::Reference::Subgraph;
        row.toolTip = (rangeHint(field, definition) + '\n' +
                       tr("The default is %1").arg(displayText(formatField(field, usual))))
                          .trimmed();
        if (same && field.refersTo == schema::Reference::Subgraph) {
            addBodyLink(session, row, value);
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

Rows customOptionRows(Session& session, OpId id) {
    constexpr std::uint64_t mostBytes = 1 << 16;
    const Operator& op = session.model().op(id);
    const Bytes& bytes = op.extras().customOptions.data;
    const std::string root = objectName(session.model(), Object::of(id)) + ".custom_options";
    if (bytes.size() > mostBytes) {
        return {textRow(tr("size"), formatBytes(bytes.size()))};
    }
    const std::optional<OptionNode> tree = readCustomOptions(op);
    if (!tree) {
        return {paragraphRow("raw", tr("These bytes are not a FlexBuffer.")),
                fieldRow(tr("bytes"), hexOf(bytes), session.set(root))};
    }
    if (tree->kind != OptionNode::Kind::Map && tree->kind != OptionNode::Kind::Vector) {
        return {fieldRow(tr("value"), formatOption(*tree), session.set(root))};
    }
    return optionTreeRows(session, *tree, root, {});
}

} // namespace circlet::inspector
