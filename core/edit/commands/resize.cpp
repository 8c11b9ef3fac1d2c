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

bool loopValueFits(const Model& model, const Subgraph& body, std::size_t index) {
    const std::optional<Shape> entering = storedFacts(model, body.inputs[index]).shape;
    const std::optional<Shape> leaving = storedFacts(model, body.outputs[index]).shape;
    return !entering || !leaving || shapesAgree(*entering, *leaving);
}

/// A loop's body must give back what it takes, and a constant first value does not grow with the input.
void checkLoopValues(const EditCall& call, OpId id) {
    const Operator& op = call.model().op(id);
    for (const std::int64_t index : calledSubgraphs(op)) {
        if (call.model().opcode(op) != Opcode::WHILE || !call.model().hasSubgraph(index)) {
            continue;
        }
        const Subgraph& body = call.model().subgraph(static_cast<int>(index));
        for (std::size_t i = 0; i < body.inputs.size() && body.inputs.size() == body.outputs.size(); ++i) {
            if (loopValueFits(call.before(), body, i) && !loopValueFits(call.model(), body, i)) {
                fail("its value {} enters the loop as {} and would leave it as {}", i,
                     formatShape(call.model().tensor(body.inputs[i]).dims()),
                     formatShape(call.model().tensor(body.outputs[i]).dims()));
            }
        }
    }
}

void carryThrough(EditCall& call, OpId id, std::span<const resize::Growth> growths) {
    try {
        resize::adaptOperator(call, id, growths);
        checkTakesNewShapes(call, id);
        checkLoopValues(call, id);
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
