#include "app/gui/surgery/prompts.h"

#include "core/analysis/size.h"
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/recipes/line.h"
#include "core/search/query.h"
#include "core/targets/record.h"
#include "views/search/picker.h"
#include "views/text.h"

#include <QMainWindow>
#include <QPointer>

namespace circlet::surgery {
namespace {

/// Lines name objects by index, so a choice counts only for the model that it was offered for.
void openPicker(Workbench& workbench, Document& document, const QString& prompt,
                const Picker::Source& source) {
    const auto guarded = [&workbench, source, open = QPointer(&document),
                          model = document.model()](const QString& typed) {
        if (open.isNull() || !open->model().isSameValue(model)) {
            fail("the model has changed meanwhile; start again");
        }
        Picker::Choices choices = source(typed);
        choices.choose = [&workbench, open, model, choose = choices.choose](int row) {
            if (!open.isNull() && open->model().isSameValue(model)) {
                choose(row);
            } else {
                workbench.showStatus(Text::tr("The model has changed meanwhile; nothing was done."));
            }
        };
        return choices;
    };
    Picker::open(workbench.window(), prompt, guarded);
}

bool isQuickToTry(const Model& model) {
    constexpr std::size_t mostOperators = 3000;
    constexpr std::uint64_t mostBytes = 16 << 20;
    return isAtMost(model, mostOperators, mostBytes);
}

ListEntry tryLine(const Document& document, const std::string& line) {
    // These may take long or write files, so they are only described.
    for (const RecipeLine* each : RecipeLine::all()) {
        if (const EditCommand& command = each->command;
            equalsIgnoringCase(command.name, line.substr(0, line.find_first_of(" \t")))) {
            return {.icon = theme::icon("edit"), .title = displayText(command.summary)};
        }
    }
    const EditResult result =
        Recipe{document.model()}.run(line, {.followShapes = document.shapesFollow(), .source = ""});
    const std::int64_t tensors = std::ssize(result.changes.tensors.changed);
    const std::string effect = tensors == 0 ? "" : "changes " + counted(tensors, "tensor");
    return {.icon = theme::icon("edit"),
            .title = displayText(result.label),
            .trailing = result.changes.empty() ? Text::tr("changes nothing") : displayText(effect)};
}

std::string squeezed(std::string_view text) {
    std::string plain = lowercased(text);
    std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' '; });
    return plain;
}

/// Lower is better; nothing if it does not match.
std::optional<int> paletteRank(const OperatorDefinition& definition, const std::string& typed) {
    const std::string name = squeezed(definition.name);
    const std::string wanted = squeezed(typed);
    if (name.starts_with(wanted)) {
        return name == wanted ? 0 : 1;
    }
    if (name.find(wanted) != std::string::npos || squeezed(nameOf(definition.family)).starts_with(wanted)) {
        return 2;
    }
    return lowercased(definition.help).find(lowercased(typed)) != std::string::npos ? std::optional(3)
                                                                                    : std::nullopt;
}

std::vector<const OperatorDefinition*> paletteMatches(Format format, const std::string& typed) {
    std::vector<const OperatorDefinition*> found;
    for (const OperatorDefinition& definition : definitions()) {
        if (existsIn(format, definition.opcode) && definition.isChecked() && paletteRank(definition, typed)) {
            found.push_back(&definition);
        }
    }
    std::ranges::stable_sort(found, {},
                             [&](const OperatorDefinition* each) { return paletteRank(*each, typed); });
    return found;
}

/// The first sentence, cut after a word to fit beside the name.
std::string openingOfHelp(const OperatorDefinition& definition) {
    constexpr std::size_t lettersInRow = 68;
    const std::string_view sentence = definition.help.substr(0, definition.help.find(". "));
    const std::size_t room = lettersInRow - std::min(definition.name.size() * 3 / 2, lettersInRow);
    const std::size_t end = sentence.rfind(' ', room);
    if (sentence.size() <= room) {
        return std::string(sentence);
    }
    return end == std::string_view::npos ? std::string() : fmt::format("{}…", sentence.substr(0, end));
}

ListEntry paletteEntry(const OperatorDefinition& definition, Target target) {
    const bool isTaken = recordOf(target).has(definition.opcode);
    return {.icon = theme::icon(isTaken ? "operator" : "warning"),
            .title = displayText(definition.name),
            .detail = displayText(openingOfHelp(definition)),
            .trailing = displayText(isTaken ? nameOf(definition.family) : "not in " + nameOf(target))};
}

ListEntry inputEntry(const Model& model, Use input) {
    const auto slot = static_cast<std::size_t>(input.slot);
    const OperatorDefinition* definition = findDefinition(model, input.op);
    const Tensor* tensor = model.findTensor(model.op(input.op).input(slot));
    return {.icon = theme::icon("input"),
            .title = displayText(definition != nullptr ? definition->inputName(slot)
                                                       : fmt::format("input {}", slot)),
            .detail = tensor != nullptr ? displayText(elided(tensor->name, 80)) : Text::tr("omitted"),
            .trailing = tensor != nullptr ? displayText(formatShape(tensor->dims())) : QString()};
}

} // namespace

void promptForEdit(Workbench& workbench, Document& document, const QString& prompt, const QString& help,
                   const LineMaker& makeLine) {
    const bool tries = isQuickToTry(document.model());
    openPicker(
        workbench, document, prompt, [=, &workbench, &document](const QString& typed) -> Picker::Choices {
            if (typed.trimmed().isEmpty()) {
                return {.entries = {.footer = help}};
            }
            const std::string line = makeLine(typed.trimmed().toStdString());
            ListEntry entry =
                tries ? tryLine(document, line)
                      : ListEntry{.icon = theme::icon("edit"), .title = displayText(elided(line, 120))};
            return {{1, [entry](int) { return entry; }, help},
                    [=, &workbench, &document](int) { runEdit(workbench, document, line); }};
        });
}

void promptForOperator(Workbench& workbench, Document& document, const QString& prompt,
                       const std::string& before, const std::string& after) {
    openPicker(
        workbench, document, prompt, [=, &workbench, &document](const QString& typed) -> Picker::Choices {
            const std::string text = typed.trimmed().toStdString();
            const std::size_t split = text.find('=') == std::string::npos
                                          ? text.size()
                                          : std::min(text.rfind(' ', text.find('=')), text.size());
            const auto matches = paletteMatches(document.model().format(), text.substr(0, split));
            const auto entryAt = [matches, target = document.target()](int row) {
                return paletteEntry(*matches[static_cast<std::size_t>(row)], target);
            };
            const auto choose = [=, &workbench, &document](int row) {
                runEdit(workbench, document,
                        before + matches[static_cast<std::size_t>(row)]->name + after + text.substr(split));
            };
            const QString footer = matches.empty() ? Text::tr("No operator matches.")
                                                   : Text::tr("Options may follow: conv2d stride_w=2");
            return {{static_cast<int>(matches.size()), entryAt, footer}, choose};
        });
}

void promptForTensor(Workbench& workbench, Document& document, const QString& prompt, int subgraph,
                     const std::function<void(TensorId)>& chosen) {
    openPicker(
        workbench, document, prompt, [=, model = document.model()](const QString& typed) -> Picker::Choices {
            std::vector<Object> found = Query(typed.toStdString()).find(model, Query::Scope::Tensors);
            std::erase_if(found,
                          [&](const Object& object) { return model.subgraphOf(object.tensor) != subgraph; });
            std::ranges::stable_partition(
                found, [&model, name = typed.trimmed().toStdString()](const Object& object) {
                    return !name.empty() && model.tensor(object.tensor).name == name;
                });
            return {entriesFor(model, found, displayText(counted(std::ssize(found), "tensor"))),
                    [=](int row) { chosen(found[static_cast<std::size_t>(row)].tensor); }};
        });
}

void promptForInput(Workbench& workbench, Document& document, const QString& prompt,
                    const std::vector<Use>& inputs, const std::function<void(Use)>& chosen) {
    if (inputs.size() == 1) {
        chosen(inputs[0]);
        return;
    }
    openPicker(workbench, document, prompt,
               [=, model = document.model()](const QString& typed) -> Picker::Choices {
                   std::vector<Use> found = inputs;
                   std::erase_if(found, [&](Use input) {
                       return !inputEntry(model, input).title.contains(typed.trimmed(), Qt::CaseInsensitive);
                   });
                   const auto entryAt = [=](int row) {
                       return inputEntry(model, found[static_cast<std::size_t>(row)]);
                   };
                   return {{static_cast<int>(found.size()), entryAt,
                            found.empty() ? Text::tr("No input matches.") : QString()},
                           [=](int row) { chosen(found[static_cast<std::size_t>(row)]); }};
               });
}

} // namespace circlet::surgery
