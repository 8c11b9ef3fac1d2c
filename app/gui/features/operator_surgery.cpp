// Adds, removes and rewires operators.
#include "app/gui/surgery/prompts.h"
#include "core/ops/definition.h"
#include "views/canvas/graph_view.h"

#include <QCursor>
#include <QMenu>

namespace circlet::surgery {
namespace {

bool hasOneOperator(const Document& document) {
    return document.selection().size() == 1 && document.current().op.valid();
}

void insertAt(Workbench& workbench, Document& document, const std::string& place) {
    promptForOperator(workbench, document, Text::tr("Operator to insert"), "insert ", " " + place);
}

void insertAfterSelection(Workbench& workbench, Document& document) {
    insertAt(workbench, document, objectName(document.model(), document.current()));
}

void addFromPalette(Workbench& workbench, Document& document) {
    const std::vector<TensorId> inputs = selectedResults(document);
    const std::string place =
        inputs.empty() ? fmt::format("sg:{}", document.subgraph()) : argumentOf(document, inputs);
    promptForOperator(workbench, document, Text::tr("Operator to add"), "add ", " " + place);
}

void replaceSelection(Workbench& workbench, Document& document) {
    const std::string operators = argumentOf(document, document.selectedOperators());
    promptForOperator(workbench, document, Text::tr("Operator to put in its place"),
                      "replace " + operators + " ", "");
}

EditActions::Run onOperators(const std::string& command) {
    return [command](Workbench& workbench, Document& document) {
        runEdit(workbench, document,
                fmt::format("{} {}", command, argumentOf(document, document.selectedOperators())));
    };
}

void setOptionOfSelection(Workbench& workbench, Document& document) {
    const std::string operators = argumentOf(document, document.selectedOperators());
    promptForEdit(workbench, document, Text::tr("Option and value, for all selected operators"),
                  Text::tr("For example: fused_activation_function RELU6"), [operators](std::string typed) {
                      if (const std::size_t end = typed.find_first_of(" ="); end != std::string::npos) {
                          typed.replace(end, typed.find_first_not_of(" =", end) - end, " ");
                      }
                      return fmt::format("set {}.{}", operators, typed);
                  });
}

enum class Slots : std::uint8_t { All, Connected, Addable, Removable };

bool isSlotOfSort(Slots sort, const Operand* operand, bool connected) {
    const bool mayBeAbsent = operand == nullptr || operand->optional || operand->variadic;
    switch (sort) {
    case Slots::All: return connected || (operand != nullptr && !operand->variadic);
    case Slots::Connected: return connected;
    case Slots::Addable: return !connected && operand != nullptr;
    case Slots::Removable: return connected && mayBeAbsent;
    }
    return false;
}

std::vector<Use> inputsOfSelection(const Document& document, Slots sort) {
    if (!hasOneOperator(document)) {
        return {};
    }
    const OpId id = document.current().op;
    const Operator& op = document.model().op(id);
    const OperatorDefinition* definition = findDefinition(document.model(), op);
    const std::size_t count =
        std::max(op.inputs.size() + 1, definition != nullptr ? definition->inputs.size() : 0);
    std::vector<Use> inputs;
    for (std::size_t slot = 0; slot < count; ++slot) {
        if (isSlotOfSort(sort, definition != nullptr ? definition->input(slot) : nullptr,
                         !op.input(slot).isNone())) {
            inputs.push_back({id, static_cast<int>(slot)});
        }
    }
    return inputs;
}

void connectTo(Workbench& workbench, Document& document, Use input, TensorId tensor) {
    runEdit(workbench, document,
            fmt::format("connect {} {}", inputName(document.model(), input), argumentOf(document, {tensor})));
}

void reconnectByPicking(Workbench& workbench, Document& document, Use input) {
    promptForTensor(
        workbench, document, Text::tr("Tensor to read"), document.model().subgraphOf(input.op),
        [&workbench, &document, input](TensorId tensor) { connectTo(workbench, document, input, tensor); });
}

using InputEdit = std::function<void(Workbench&, Document&, Use)>;

InputEdit onInput(const std::string& command) {
    return [command](Workbench& workbench, Document& document, Use input) {
        runEdit(workbench, document, fmt::format("{} {}", command, inputName(document.model(), input)));
    };
}

void insertOnInput(Workbench& workbench, Document& document, Use input) {
    insertAt(workbench, document, inputName(document.model(), input));
}

void addInputAction(EditActions& actions, const QString& id, const QString& text, Slots sort,
                    const InputEdit& edit) {
    actions.add(
        {.id = id, .text = text},
        [sort](const Document& document) { return !inputsOfSelection(document, sort).empty(); },
        [sort, edit](Workbench& workbench, Document& document) {
            promptForInput(workbench, document, Text::tr("Which input?"), inputsOfSelection(document, sort),
                           [&workbench, &document, edit](Use input) { edit(workbench, document, input); });
        });
}

/// A selected tensor stands for all its edges; the one under the pointer can be meant alone.
void offerEdge(Workbench& workbench, QMenu* menu) {
    const GraphView* view = workbench.graphView();
    Document& document = view->document();
    const GraphHit hit = view->hitAt(view->viewport()->mapFromGlobal(QCursor::pos()));
    if (hit.op.valid() && hit.slot >= 0 && hit.tensor == document.current().tensor &&
        document.model().consumers(hit.tensor).size() > 1) {
        menu->addAction(Text::tr("Insert on This Edge Only…"), &document, [&workbench, &document, hit] {
            insertOnInput(workbench, document, {hit.op, hit.slot});
        });
    }
}

bool computesQuantized(const Document& document) {
    const Model& model = document.model();
    const auto isQuantized = [&](TensorId id) {
        return model.contains(id) && model.tensor(id).isQuantized();
    };
    return std::ranges::any_of(document.selection(), [&](const Object& object) {
        return object.op.valid() && std::ranges::any_of(model.op(object.op).inputs, isQuantized);
    });
}

void installOperatorSurgery(Workbench& workbench) {
    const auto hasOneResult = [](const Document& document) {
        return document.selection().size() == 1 && !selectedResults(document).empty();
    };
    auto& actions = *new EditActions(workbench);
    actions.add({.id = "add-operator",
                 .text = Text::tr("&Add Operator…"),
                 .shortcut = QKeySequence("Shift+A"),
                 .icon = "add",
                 .onCanvas = true},
                always, addFromPalette);
    actions.add({.id = "insert-operator",
                 .text = Text::tr("&Insert After…"),
                 .shortcut = QKeySequence("Shift+I"),
                 .onCanvas = true},
                hasOneResult, insertAfterSelection);
    QObject::connect(&workbench, &Workbench::contextMenuOpening, &actions,
                     [&workbench](QMenu* menu) { offerEdge(workbench, menu); });

    auto& more = *new EditActions(workbench, Text::tr("&Operator"));
    more.add({.id = "bypass",
              .text = Text::tr("&Bypass"),
              .shortcut = QKeySequence("Shift+Del"),
              .onCanvas = true},
             hasOperators, onOperators("bypass"));
    more.add({.id = "replace-operator",
              .text = Text::tr("&Replace By…"),
              .shortcut = QKeySequence("Shift+R"),
              .onCanvas = true},
             hasOperators, replaceSelection);
    more.add({.id = "duplicate",
              .text = Text::tr("&Duplicate"),
              .shortcut = QKeySequence("Shift+D"),
              .onCanvas = true},
             hasOperators, onOperators("duplicate"));
    more.add({.id = "set-option", .text = Text::tr("&Set Option…")}, hasOperators, setOptionOfSelection);
    more.add({.id = "run-in-float", .text = Text::tr("Compute in &Float")}, computesQuantized,
             onOperators("float"));
    addInputAction(more, "insert-before", Text::tr("&Insert Before…"), Slots::Connected, insertOnInput);
    addInputAction(more, "reconnect", Text::tr("Re&connect Input…"), Slots::All, reconnectByPicking);
    addInputAction(more, "add-input", Text::tr("&Add Optional Input…"), Slots::Addable, onInput("add-input"));
    addInputAction(more, "remove-input", Text::tr("Re&move Optional Input…"), Slots::Removable,
                   onInput("remove-input"));
}

const Feature operatorSurgeryFeature(Feature::Surgery + 1, installOperatorSurgery);

} // namespace
} // namespace circlet::surgery
