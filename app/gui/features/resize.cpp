// Resizes the inputs, and brings up what that assumed.
#include "app/gui/lazy_panel.h"
#include "app/gui/surgery/prompts.h"
#include "core/base/text.h"
#include "core/edit/script/names.h"
#include "views/assumptions/assumptions_panel.h"
#include "views/text.h"

#include <QUndoStack>

namespace circlet::surgery {
namespace {

/// The selected inputs, or else all those of the model.
std::vector<TensorId> inputsToResize(const Document& document) {
    std::vector<TensorId> inputs = selectedTensors(document);
    std::erase_if(inputs, [&](TensorId id) { return !document.model().isInput(id); });
    inputs = inputs.empty() ? document.model().subgraph(0).inputs : inputs;
    std::erase_if(inputs, [](TensorId id) { return !id.valid(); });
    return inputs;
}

std::string lineToResize(const Model& model, const std::vector<TensorId>& inputs, const std::string& typed) {
    // A refusal may quote the words that choose another reading.
    const std::size_t answers = std::min(typed.find(" assume "), typed.size());
    const std::vector<std::string_view> shapes = split(std::string_view(typed).substr(0, answers), ';');
    if (shapes.size() > inputs.size()) {
        fail("that is {} for {}", counted(std::ssize(shapes), "shape"), counted(std::ssize(inputs), "input"));
    }
    std::string line = "resize";
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        if (!trimmed(shapes[i]).empty()) {
            line += fmt::format(" {} {}", objectName(model, Object::of(inputs[i])),
                                script::shapeArgument(parseShape(shapes[i])));
        }
    }
    return line + typed.substr(answers);
}

void resizeInputs(Workbench& workbench, Document& document) {
    constexpr std::size_t mostListed = 6;
    const std::vector<TensorId> inputs = inputsToResize(document);
    std::vector<std::string> now;
    for (const TensorId id : std::span(inputs).first(std::min(inputs.size(), mostListed))) {
        const Tensor& tensor = document.model().tensor(id);
        now.push_back(fmt::format("{} is {}", elided(printable(tensor.name), 40),
                                  script::shapeArgument(tensor.dims())));
    }
    promptForEdit(workbench, document,
                  inputs.size() == 1 ? Text::tr("New shape") : Text::tr("New shapes, with ; between them"),
                  Text::tr("%1. A ? makes a dimension dynamic.").arg(displayText(joined(now, "; "))),
                  [model = document.model(), inputs](const std::string& typed) {
                      return lineToResize(model, inputs, typed);
                  });
}

void installResize(Workbench& workbench) {
    (new EditActions(workbench))
        ->add(
            {.id = "resize", .text = Text::tr("Resi&ze Inputs…")},
            [](const Document& document) { return !inputsToResize(document).empty(); }, resizeInputs, false);
}

void installAssumptions(Workbench& workbench) {
    auto* panel =
        addLazyPanel<AssumptionsPanel>(workbench, {.id = "assumptions", .title = Text::tr("Assumptions")});
    QObject::connect(&workbench, &Workbench::documentOpened, panel, [&workbench, panel](Document* document) {
        QObject::connect(document, &Document::stateChanged, panel,
                         [&workbench, document, last = Model()]() mutable {
                             const int done = document->stepsDone();
                             // A new step that assumes something must be seen. Walking through the history
                             // brings up nothing.
                             if (done > 0 && done == document->undoStack()->count() &&
                                 !document->step(done - 1).assumptions.empty() &&
                                 !std::exchange(last, document->model()).isSameValue(document->model())) {
                                 workbench.showPanel("assumptions");
                             }
                         });
    });
}

const Feature resizeFeature(Feature::Surgery - 1, installResize);
const Feature assumptionsFeature(Feature::History + 1, installAssumptions);

} // namespace
} // namespace circlet::surgery
