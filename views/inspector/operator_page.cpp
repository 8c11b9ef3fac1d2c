#include "core/base/text.h"
#include "core/ops/definition.h"
#include "views/inspector/pages.h"
#include "views/object_text.h"
#include "views/text.h"

#include <map>

namespace circlet::inspector {
namespace {

class OperatorPage {
public:
    OperatorPage(Session& session, OpId id)
        : session_(session), model_(session.model()), id_(id), op_(model_.op(id)),
          definition_(findDefinition(model_, id)), path_(objectName(model_, Object::of(id))),
          errors_(errorPlaces(session, Object::of(id))) {}

    Page page() {
        return {.title = displayText(model_.typeName(id_)),
                .reference = displayText(path_),
                .icon = objectIcon(model_, Object::of(id_)),
                .sections = {{"summary", {}, summaryRows()},
                             {"options", tr("Options"), options()},
                             {"custom", tr("Custom options"), custom()},
                             {"inputs", tr("Inputs"), inputRows()},
                             {"outputs", tr("Outputs"), outputRows()},
                             {"origin", tr("Made from"), originRows()},
                             {"details", tr("Details"), detailRows(), true}}};
    }

private:
    Rows summaryRows() {
        Rows rows = helpRows();
        std::ranges::move(problemRows(session_, Object::of(id_)), std::back_inserter(rows));
        if (model_.contains(op_.output())) {
            const std::string output = objectName(model_, Object::of(op_.output()));
            rows.push_back(stringRow(session_, "name", model_.tensor(op_.output()).name, output + ".name"));
        }
        return rows;
    }

    Rows helpRows() {
        if (definition_ == nullptr || definition_->help.empty()) {
            return {};
        }
        const QString help = displayLines(definition_->help);
        const qsizetype firstEnd = help.indexOf(". ");
        Row row =
            paragraphRow("help", firstEnd < 0 || session_.isOn("help") ? help : help.left(firstEnd + 1));
        if (firstEnd >= 0) {
            row.actions.push_back(session_.expander("help"));
        }
        return {row};
    }

    Rows options() {
        const schema::Table* expected = definition_ == nullptr ? nullptr : definition_->optionsTable;
        const schema::Table* stored = op_.options.table();
        Rows rows;
        if (stored != nullptr && stored != expected) {
            rows.push_back(textRow(tr("table"), stored->name));
        }
        for (const schema::Table* table :
             {stored != nullptr ? stored : expected, op_.extras().secondOptions.table()}) {
            if (table != nullptr) {
                std::ranges::move(optionRows(session_, *table, {id_}), std::back_inserter(rows));
            }
        }
        for (Row& row : rows) {
            markIf(row, [&row](const Place& place) { return displayText(place.field) == row.key; });
        }
        foldDefaults(rows);
        if (stored == nullptr && !rows.empty()) {
            rows.insert(rows.begin(),
                        paragraphRow("missing", tr("The file has no options table here. These are "
                                                   "the defaults; changing one adds the table.")));
        }
        return rows;
    }

    /// Several options at their defaults become one line, which opens them.
    void foldDefaults(Rows& rows) {
        constexpr qsizetype fewestFolded = 3;
        const auto isFolded = [this](const Row& row) {
            return !session_.staysShown(row.key, row.emphasized || row.tone == Tone::Error ||
                                                     row.kind == Row::Kind::Text);
        };
        QStringList folded;
        for (const Row& row : rows) {
            if (isFolded(row)) {
                folded.push_back(row.label + ' ' + row.value);
            }
        }
        if (folded.size() < fewestFolded) {
            for (const Row& row : rows) {
                session_.staysShown(row.key, true);
            }
            return;
        }
        const bool isOpen = session_.isOn("defaults");
        if (!isOpen) {
            std::erase_if(rows, isFolded);
        }
        Row line = actionRow(
            "defaults", isOpen ? tr("Hide the defaults") : tr("%1 at their defaults…").arg(folded.size()),
            session_.expander("defaults").run);
        line.toolTip = folded.join('\n');
        rows.push_back(std::move(line));
    }

    Rows custom() {
        const bool has = model_.opcode(id_) == Opcode::CUSTOM || !op_.extras().customOptions.data.empty();
        try {
            return has ? customOptionRows(session_, id_) : Rows();
        } catch (const FileError& error) {
            return {paragraphRow("unreadable", displayLines(error.what()))};
        }
    }

    Rows inputRows() {
        // Optional inputs that are left off the end are listed too, and a place to add a variadic one.
        std::size_t count = op_.inputs.size();
        if (definition_ != nullptr) {
            const bool variadic = definition_->maxInputs() == SIZE_MAX;
            count = std::max(count, definition_->inputs.size() - (variadic ? 1 : 0));
        }
        Rows rows;
        for (std::size_t slot = 0; slot < session_.shownOf("inputs", count); ++slot) {
            addInput(rows, slot);
        }
        session_.addMoreRow(rows, "inputs", count);
        if (definition_ == nullptr || definition_->maxInputs() > count) {
            rows.push_back(actionRow("add", tr("Add an input…"), connect(count)));
        }
        return rows;
    }

    void addInput(Rows& rows, std::size_t slot) {
        const TensorId tensor = op_.input(slot);
        const QString key = QString::number(slot);
        const std::string name =
            definition_ == nullptr ? fmt::format("input {}", slot) : definition_->inputName(slot);
        Row row = tensorLink(session_, key, displayText(name), tensor);
        markIf(row, [slot](const Place& place) { return place.input == static_cast<int>(slot); });
        if (const OpId producer = model_.producer(tensor); producer.valid()) {
            row.follow = session_.reveal(Object::of(producer));
            row.toolTip += tr("\nFrom %1").arg(operatorLink(session_, {}, {}, producer).value);
        }
        addInputMenu(row, slot);
        const bool constant = model_.isConstant(tensor);
        const QString openKey = "input" + key;
        if (constant) {
            row.actions.push_back(session_.expander(openKey));
        }
        rows.push_back(std::move(row));
        if (constant) {
            appendNested(rows, key,
                         constantRows(session_, {tensor, inputPath(slot), true}, session_.isOn(openKey)));
        }
    }

    void addInputMenu(Row& row, std::size_t slot) {
        const Operand* operand = definition_ == nullptr ? nullptr : definition_->input(slot);
        std::vector<RowAction> menu{{tr("Connect To…"), connect(slot)}};
        if (op_.input(slot).isNone() && operand != nullptr) {
            row.actions.push_back(
                {tr("Add a default %1").arg(row.label), session_.run("add-input " + inputPath(slot)), "add"});
        } else if (operand == nullptr || operand->optional || operand->variadic) {
            menu.push_back({tr("Remove This Input"), session_.run("remove-input " + inputPath(slot))});
        }
        row.menu.insert(row.menu.begin(), menu.begin(), menu.end());
    }

    Rows outputRows() {
        return session_.listRows("outputs", op_.outputs.size(), [&](Rows& rows, std::size_t slot) {
            const TensorId tensor = op_.outputs[slot];
            const QString key = QString::number(slot);
            const std::string name =
                definition_ == nullptr ? fmt::format("output {}", slot) : definition_->outputName(slot);
            rows.push_back(tensorLink(session_, key, displayText(name), tensor));
            markIf(rows.back(),
                   [slot](const Place& place) { return place.output == static_cast<int>(slot); });
            appendNested(rows, key, readerRows(session_, "readers" + key, tensor));
        });
    }

    Rows originRows() {
        return session_.listRows("origins", op_.origins.size(), [&](Rows& rows, std::size_t i) {
            const Origin& origin = *op_.origins[i];
            rows.push_back(textRow(tr("node"), origin.node));
            rows.back().key = QString::number(i);
            Rows facts{textRow(tr("kind"), origin.kind), textRow(tr("module"), origin.modulePath),
                       textRow(tr("location"), origin.location), textRow(tr("source"), origin.sourceLine)};
            std::erase_if(facts, [](const Row& row) { return row.value.isEmpty(); });
            appendNested(rows, QString::number(i), std::move(facts));
        });
    }

    Rows detailRows() {
        Rows rows;
        if (model_.contains(op_.code)) {
            const OperatorCode& code = model_.code(op_.code);
            rows.push_back(
                fieldRow("version", std::to_string(code.version), session_.set(path_ + ".version")));
            if (model_.opcode(id_) == Opcode::CUSTOM) {
                rows.push_back(stringRow(session_, "custom_code", code.customCode, path_ + ".custom_code"));
            }
        }
        rows.push_back(fieldRow(tr("options table"), op_.options ? op_.options.table()->name : "none",
                                session_.set(path_ + ".options")));
        rows.back().toolTip = tr("The name of a table, default or none");
        if (const Cost cost = costOf(model_, id_); cost.multiplyAccumulates > 0) {
            rows.push_back(textRow(tr("multiply-adds"), formatCount(cost.multiplyAccumulates)));
        }
        const std::vector<TensorId>& intermediates = op_.extras().intermediates;
        for (std::size_t i = 0; i < session_.shownOf("intermediates", intermediates.size()); ++i) {
            const QString label = tr("intermediate %1").arg(i);
            rows.push_back(tensorLink(session_, label, label, intermediates[i]));
        }
        session_.addMoreRow(rows, "intermediates", intermediates.size());
        return rows;
    }

    std::string inputPath(std::size_t slot) const { return inputName(model_, {id_, static_cast<int>(slot)}); }

    Callback connect(std::size_t slot) {
        return session_.pickTensor(model_.subgraphOf(id_), "connect " + inputPath(slot));
    }

    void markIf(Row& row, const std::function<bool(const Place&)>& isHere) const {
        if (std::ranges::any_of(errors_, isHere)) {
            row.tone = Tone::Error;
        }
    }

    Session& session_;
    const Model& model_;
    OpId id_;
    const Operator& op_;
    const OperatorDefinition* definition_;
    std::string path_;
    std::vector<Place> errors_;
};

Row narrowingRow(Session& session, const std::string& kind, std::vector<Object> objects) {
    const QString count = displayText(formatCount(static_cast<std::int64_t>(objects.size())));
    const auto narrow = [document = QPointer(&session.document()), objects = std::move(objects)] {
        if (document) {
            document->select(objects);
        }
    };
    Row row = actionRow(displayText(kind), count + " × " + displayText(kind), narrow);
    row.toolTip = tr("Select only these");
    return row;
}

} // namespace

Page operatorPage(Session& session, OpId id) {
    return OperatorPage(session, id).page();
}

Page selectionPage(Session& session) {
    const Model& model = session.model();
    const std::vector<Object>& selection = session.document().selection();
    std::map<std::string, std::vector<Object>> byKind;
    std::map<std::string_view, std::vector<OpId>> byTable;
    for (const Object& object : selection) {
        if (object.kind != Object::Kind::Operator) {
            byKind[object.kind == Object::Kind::Tensor ? "tensor" : "subgraph"].push_back(object);
            continue;
        }
        byKind[model.typeName(object.op)].push_back(object);
        const OperatorDefinition* definition = findDefinition(model, object.op);
        if (definition != nullptr && definition->optionsTable != nullptr) {
            byTable[definition->optionsTable->name].push_back(object.op);
        }
    }
    Page page{.title = tr("%L1 selected").arg(selection.size()),
              .icon = theme::icon("group", Color::MutedText)};
    for (const auto& [name, operators] : byTable) {
        const QString title =
            displayText(fmt::format("{}  ·  {}", name, counted(std::ssize(operators), "operator")));
        page.sections.push_back(
            {displayText(name), title, optionRows(session, schema::table(name), operators)});
    }
    Section kinds{"kinds", tr("Selection")};
    for (auto& [kind, objects] : byKind) {
        kinds.rows.push_back(narrowingRow(session, kind, std::move(objects)));
    }
    page.sections.insert(page.sections.begin(), std::move(kinds));
    return page;
}

} // namespace circlet::inspector
