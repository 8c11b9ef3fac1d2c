#include "core/base/text.h"
#include "core/edit/follow_shapes.h"
#include "core/edit/resize/adapters.h"
#include "core/edit/script/values.h"
#include "core/ops/inference.h"

#include <algorithm>

namespace circlet {
namespace {

void resizeInput(EditCall& call, std::vector<resize::Growth>& growths) {
    const TensorId id = call.tensor();
    const std::string name = script::summarize(call.before(), id);
    if (!call.model().isInput(id)) {
        fail("{} is not an input; only inputs can be resized", name);
    }
    const Tensor& old = call.before().tensor(id);
    const Shape dims = call.shape();
    if (old.hasShape && dims.size() != old.shape.size()) {
        fail("{} has the shape {}, and a resize keeps the number of dimensions", name,
             formatShape(old.dims()));
    }
    for (std::size_t axis = 0; axis < old.shape.size(); ++axis) {
        if (dims[axis] != old.shape[axis]) {
            growths.push_back({old.shape[axis], dims[axis]});
        }
    }
    call.editor().changeTensor(id, [&](Tensor& tensor) { tensor.setDims(dims); });
    call.setLabel(fmt::format("Resize {} to {}", name, formatShape(dims)));
}

bool inputShapesDiffer(const EditCall& call, OpId id) {
    return std::ranges::any_of(call.before().op(id).inputs, [&](TensorId input) {
        return storedFacts(call.before(), input).shape != storedFacts(call.model(), input).shape;
    });
}

void checkTakesNewShapes(const EditCall& call, OpId id) {
    const OperatorDefinition* definition = findDefinition(call.model(), id);
    if ((definition == nullptr || !definition->isChecked()) && inputShapesDiffer(call, id)) {
        fail("nothing is known about how its outputs follow its inputs");
    }
    const Inference inference = infer(call.model(), id);
    if (const Diagnostic* error = inference.firstError();
        error != nullptr && infer(call.before(), id).firstError() == nullptr) {
        throw Error(error->message);
    }
    for (const TensorFacts& output : inference.outputs) {
        if (output.shape &&
            std::ranges::any_of(*output.shape, [](std::int64_t size) { return size > INT32_MAX; })) {
            fail("a file cannot hold its output's shape, {}", formatShape(*output.shape));
        }
    }
}

void carryThrough(EditCall& call, OpId id, std::span<const resize::Growth> growths) {
    try {
        resize::adaptOperator(call, id, growths);
        checkTakesNewShapes(call, id);
    } catch (const Error& error) {
        fail("the new size stops at {} ({}): {}", script::summarize(call.before(), id),
             script::describe(call.before(), Object::of(id)), error.what());
    }
}

void resizeInputs(EditCall& call) {
    std::vector<resize::Growth> growths;
    do {
        resizeInput(call, growths);
    } while (!call.atEnd());
    followShapes(call.editor(), call.before(), call.progress(),
                 [&](OpId id) { carryThrough(call, id, growths); });
    call.keepShapes();
}

} // namespace

void addResizeCommands(std::vector<EditCommand>& commands) {
    commands.push_back({"resize", "TENSOR SHAPE [TENSOR SHAPE...]",
                        "Carries new input shapes through the model", resizeInputs});
}

} // namespace circlet
