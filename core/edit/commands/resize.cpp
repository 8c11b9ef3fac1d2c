#include "core/edit/ports/description.h"
#include "core/edit/resize/trial.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

resize::NewShape readShape(EditCall& call) {
    const TensorId id = call.tensor();
    const std::string name = script::summarize(call.before(), id);
    if (!call.model().isInput(id)) {
        fail("{} is not an input; only inputs can be resized", name);
    }
    const Tensor& old = call.before().tensor(id);
    const Shape dims = call.shape();
    if ((old.hasShape || !old.shape.empty()) && dims.size() != old.shape.size()) {
        fail("{} has the shape {}, and a resize keeps the number of dimensions", name,
             formatShape(old.dims()));
    }
    call.setLabel(fmt::format("Resize {} to {}", name, formatShape(dims)));
    return {id, dims};
}

void resizeInputs(EditCall& call) {
    std::vector<resize::NewShape> shapes;
    std::vector<resize::Answer> answers;
    do {
        const resize::NewShape shape = readShape(call);
        std::erase_if(shapes, [&](const resize::NewShape& other) { return other.input == shape.input; });
        shapes.push_back(shape);
    } while (call.atReference());
    while (call.flag("assume")) {
        const OpId op = call.op();
        answers.push_back({op, call.text("a reading, as an \"assumes\" line gives it")});
    }
    const bool needsRun = resize::carryShapes(call, shapes, answers);
    const bool addsDynamic = std::ranges::any_of(shapes, [&](const resize::NewShape& shape) {
        return !isStatic(shape.dims) && shape.dims != call.before().tensor(shape.input).dims();
    });
    if (addsDynamic) {
        resize::tryDynamicSizes(call, shapes);
    } else if (needsRun) {
        resize::tryNewSizes(call, shapes);
    }
    ports::followImageSizes(call);
    call.keepShapes();
}

} // namespace

std::vector<EditCommand> resizeCommands() {
    return {{"resize", "TENSOR SHAPE [TENSOR SHAPE...] [assume OPERATOR READING...]",
             "Carries new input shapes through the model", resizeInputs}};
}

} // namespace circlet
