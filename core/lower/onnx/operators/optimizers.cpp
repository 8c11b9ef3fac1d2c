// One step of training: new weights and new state, from the gradients.

#include "core/builder/formula/functions.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

struct Step {
    Value rate;
    /// How many came before, as a float.
    Value count;
    Value weights;
    /// With that of the weights' norm.
    Value gradient;
    Value state;
};

/// Inputs and outputs list all the weights first, then all the gradients, and so on.
Lower optimizer(Values (*update)(OnnxCall&, const Step&)) {
    return [=](OnnxCall& call) {
        const std::size_t tensors = call.resultCount() / 2;
        Values results(call.resultCount());
        for (std::size_t index = 0; index < tensors; ++index) {
            const auto own = [&](std::size_t part) { return call.input(2 + part * tensors + index); };
            const Values updated =
                update(call, {call.input(), cast(call.input(1), TensorType::FLOAT32), own(0),
                              own(0) * call.real("norm_coefficient", 0) + own(1), own(2)});
            results[index] = updated[0];
            results[tensors + index] = updated[1];
        }
        return results;
    };
}

Values adagrad(OnnxCall& call, const Step& step) {
    const Value rate = step.rate / (step.count * call.real("decay_factor", 0) + 1);
    const Value squares = step.state + square(step.gradient);
    return {step.weights - rate * step.gradient / (sqrt(squares) + call.real("epsilon", 1e-6)), squares};
}

Values momentum(OnnxCall& call, const Step& step) {
    const double alpha = call.real("alpha", 0);
    const Value velocity =
        step.state * alpha + step.gradient * where(less(0, step.count), call.real("beta", 1), 1);
    const bool looksAhead = call.choice("mode", {"standard", "nesterov"}) == 1;
    return {step.weights - step.rate * (looksAhead ? step.gradient + velocity * alpha : velocity), velocity};
}

} // namespace

void addOptimizers(Registry& registry) {
    registry.add("ai.onnx.preview.training.Adagrad", optimizer(adagrad));
    registry.add("ai.onnx.preview.training.Momentum", optimizer(momentum));
}

} // namespace circlet::lower::onnx
