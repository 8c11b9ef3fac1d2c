// Constants, the inputs and outputs of a subgraph, and names.
#include "app/gui/surgery/prompts.h"
#include "core/base/text.h"
#include "views/text.h"

namespace circlet::surgery {
namespace {

using TensorTest = std::function<bool(const Model&, TensorId)>;

/// A tensor that has lost its data can be given some too.
bool takesValues(const Model& model, TensorId id) {
    return !model.isInput(id) && !model.producer(id).valid();
}

EditActions::Applies allResults(const TensorTest& test) {
    return [test](const Document& document) {
        // A dozen actions ask at each change of the selection, so this stops at the first that fails.
        const Model& model = document.model();
        bool any = false;
        const auto passes = [&](TensorId id) {
            any = any || id.valid();
            return !id.valid() || test(model, id);
        };
        const auto resultsPass = [&](const Object& object) {
            return object.op.valid() ? std::ranges::all_of(model.op(object.op).outputs, passes)
                                     : passes(object.tensor);
        };
        return std::ranges::all_of(document.selection(), resultsPass) && any;
    };
}

EditActions::Applies oneResult(const TensorTest& test) {
    return [all = allResults(test)](const Document& document) {
        return all(document) && selectedResults(document).size() == 1;
    };
}

std::string lineOnResults(const std::string& command, const Document& document) {
    return fmt::format("{} {}", command, argumentOf(document, selectedResults(document)));
}

EditActions::Run onResults(const std::string& command) {
    return [command](Workbench& workbench, Document& document) {
        runEdit(workbench, document, lineOnResults(command, document));
    };
}

EditActions::Run askingFor(const std::string& command, const QString& prompt, const QString& help) {
    return [=](Workbench& workbench, Document& document) {
        promptForEdit(workbench, document, prompt, help,
                      [start = lineOnResults(command, document)](const std::string& typed) {
                          return fmt::format("{} {}", start, typed);
                      });
    };
}

void loadFromNpy(Workbench& workbench, Document& document) {
    const QString path =
        workbench.askOpenPath(Text::tr("Load Values"), Text::tr("NumPy arrays (*.npy);;All files (*)"));
    if (!path.isEmpty()) {
        runEdit(workbench, document,
                fmt::format("{} {}", lineOnResults("load", document), inQuotes(toPath(path))));
    }
}

/// The line that moves the selected input or output by one place; empty if it cannot go there.
std::string lineToMove(const Document& document, std::ptrdiff_t step) {
    const Model& model = document.model();
    const std::vector<TensorId> ids =
        document.selection().size() == 1 ? selectedResults(document) : std::vector<TensorId>();
    const TensorId id = ids.size() == 1 ? ids.front() : TensorId();
    if (!id.valid() || !(model.isInput(id) || model.isOutput(id))) {
        return {};
    }
    const Subgraph& subgraph = model.subgraph(model.subgraphOf(id));
    std::vector<TensorId> list = model.isInput(id) ? subgraph.inputs : subgraph.outputs;
    const std::ptrdiff_t from = std::ranges::find(list, id) - list.begin();
    if (from + step < 0 || from + step >= std::ssize(list) || !std::ranges::all_of(list, &TensorId::valid)) {
        return {};
    }
    std::iter_swap(list.begin() + from, list.begin() + from + step);
    return fmt::format("set sg:{}.{} [{}]", model.subgraphOf(id), model.isInput(id) ? "inputs" : "outputs",
                       argumentOf(document, list));
}

void addMoveAction(EditActions& actions, const QString& id, const QString& text, std::ptrdiff_t step) {
    actions.add(
        {.id = id, .text = text},
        [step](const Document& document) { return !lineToMove(document, step).empty(); },
        [step](Workbench& workbench, Document& document) {
            runEdit(workbench, document, lineToMove(document, step));
        });
}

void renameByPattern(Workbench& workbench, Document& document) {
    const std::vector<TensorId> ids = selectedResults(document);
    const std::string objects = ids.empty() ? "tensors(*)" : argumentOf(document, ids);
    const QString prompt = ids.empty() ? Text::tr("Rename all tensors: /pattern/ replacement")
                                       : Text::tr("Rename the selection: /pattern/ replacement");
    promptForEdit(
        workbench, document, prompt,
        Text::tr(R"(For example: /^model\/(.*);.*/ $1   An empty replacement is "".)"),
        [objects](const std::string& typed) { return fmt::format("rename {} {}", objects, typed); });
}

void addConstantActions(EditActions& actions) {
    actions.add({.id = "load-npy", .text = Text::tr("&Load from .npy…"), .icon = "import"},
                allResults(takesValues), loadFromNpy);
    actions.add({.id = "fill", .text = Text::tr("&Fill…")}, allResults(takesValues),
                askingFor("fill", Text::tr("Value for every element"),
                          Text::tr("A real value; it is quantised if the tensor is.")));
    actions.add({.id = "cast", .text = Text::tr("&Cast…")}, allResults(&Model::isConstant),
                askingFor("cast", Text::tr("Element type"),
                          Text::tr("Such as FLOAT16 or INT32. The values are kept.")));
    actions.add({.id = "to-input", .text = Text::tr("Turn into an I&nput")}, allResults(&Model::isConstant),
                onResults("to-input"));
    actions.add({.id = "to-constant", .text = Text::tr("&Turn into a Constant…")}, oneResult(&Model::isInput),
                askingFor("to-constant", Text::tr("Its values"),
                          Text::tr("One value for every element, or a list such as [1, 2, 3].")));
}

void addBoundaryActions(EditActions& actions) {
    const TensorTest isComputed = [](const Model& model, TensorId id) {
        return !model.isInput(id) && !model.isConstant(id);
    };
    const TensorTest isInner = [](const Model& model, TensorId id) { return !model.isOutput(id); };
    actions.add({.id = "mark-input", .text = Text::tr("Mark as &Input"), .icon = "input"},
                allResults(isComputed), onResults("mark-input"));
    actions.add({.id = "mark-output", .text = Text::tr("Mark as &Output"), .icon = "output"},
                allResults(isInner), onResults("mark-output"));
    actions.add({.id = "unmark-input", .text = Text::tr("&Unmark as Input")}, allResults(&Model::isInput),
                onResults("unmark-input"));
    actions.add({.id = "unmark-output", .text = Text::tr("Un&mark as Output")}, allResults(&Model::isOutput),
                onResults("unmark-output"));
    addMoveAction(actions, "move-earlier", Text::tr("Move &Earlier in Its List"), -1);
    addMoveAction(actions, "move-later", Text::tr("Move L&ater in Its List"), 1);
}

void installTensorSurgery(Workbench& workbench) {
    auto& tensor = *new EditActions(workbench, Text::tr("&Tensor"));
    addConstantActions(tensor);
    addBoundaryActions(tensor);
    auto& model = *new EditActions(workbench);
    model.add({.id = "rename-by-pattern", .text = Text::tr("Re&name by Pattern…")}, always, renameByPattern,
              false);
    model.add(
        {.id = "prune", .text = Text::tr("Remove What Is &Unused")}, always,
        [](Workbench& bench, Document& document) { runEdit(bench, document, "prune"); }, false);
}

const Feature tensorSurgeryFeature(Feature::Surgery + 2, installTensorSurgery);

} // namespace
} // namespace circlet::surgery
