#include "core/builder/formula/functions.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <functional>

namespace circlet::lower::onnx {
namespace {

using Reducer = std::function<Value(const Value& x, const Axes& axes, bool keepDims)>;

Lower reducing(const Reducer& reducer) {
    return [reducer](OnnxCall& call) {
        const Value x = call.operand();
        const Axes axes = call.integers("axes", 1);
        const bool all = !call.flag("noop_with_empty_axes") && axes.empty();
        return call.narrowed(reducer(x, all ? axesFrom(0, x.rank()) : axes, call.flag("keepdims", true)));
    };
}

Lower plainly(Opcode opcode) {
    return reducing([opcode](const Value& x, const Axes& axes, bool keepDims) {
        return reduce(opcode, x, axes, keepDims);
    });
}

/// after(sum(before(x))), where either may be null.
Lower summing(Value (*before)(const Value&), Value (*after)(const Value&)) {
    return reducing([=](const Value& x, const Axes& axes, bool keepDims) {
        const Value sum = reduce(Opcode::SUM, before != nullptr ? before(x) : x, axes, keepDims);
        return after != nullptr ? after(cast(sum, TensorType::FLOAT32)) : sum;
    });
}

Lower locating(Opcode opcode) {
    return [opcode](OnnxCall& call) {
        const Value x = call.operand();
        const std::int64_t axis = x.axis(call.integer("axis", 0));
        const Value position = call.flag("select_last_index")
                                   ? (sizeOf(x, axis) + -1).toValue(x, TensorType::INT64) -
                                         locate(opcode, reversed(x, axis), axis)
                                   : locate(opcode, x, axis);
        return call.flag("keepdims", true) ? unsqueeze(position, axis) : position;
    };
}

Value hardmax(const Value& x, std::int64_t axis) {
    const Value places = alongAxis(iota(x, sizeOf(x, axis)), x.axis(axis), x.rank());
    return cast(equal(unsqueeze(cast(locate(Opcode::ARG_MAX, x, axis), places.type()), x.axis(axis)), places),
                x.type());
}

/// Before opset 13, these work on all the axes from `axis` on together.
Lower alongOneAxis(Value (*function)(const Value&, std::int64_t)) {
    return [function](OnnxCall& call) {
        const Value x = call.input();
        const std::int64_t axis = x.axis(call.integer("axis", call.opset() < 13 ? 1 : -1));
        if (call.opset() >= 13 || axis == x.rank() - 1) {
            return function(x, axis);
        }
        return reshape(function(regroup(x, axis, x.rank(), {-1}), axis), sizesOf(x));
    };
}

Results lowerCumSum(OnnxCall& call) {
    const Value x = call.operand();
    const Size axis = x.axis(call.constantInput(1).integer(0));
    return call.narrowed(emit(Opcode::CUMSUM, {x, axis.toValue(x)},
                              {{"exclusive", call.flag("exclusive")}, {"reverse", call.flag("reverse")}}));
}

Results lowerTopK(OnnxCall& call) {
    call.ignore({"sorted"});
    // A count that is an input of the model is better bound, since most runtimes need it constant.
    if (call.has(1) && call.scope().session().model().isInput(call.input(1).id())) {
        call.refuseComputed(1);
    }
    const Size count = call.has(1) ? call.sizes(1).at(0) : call.integer("k");
    const Values top = ranked(call.operand(), call.integer("axis", -1), count, call.flag("largest", true));
    return Values{call.narrowed(top[0]), cast(top[1], TensorType::INT64)};
}

Value negativeLogLikelihood(OnnxCall& call, const Value& logProbabilities) {
    Value labels = call.input(1);
    const Value ignored = call.has("ignore_index")
                              ? equal(labels, static_cast<double>(call.integer("ignore_index")))
                              : less(labels, 0);
    labels = where(ignored, 0, labels);
    const Value weights =
        where(ignored, 0, call.has(2) ? gather(call.input(2), 0, labels) : logProbabilities.scalar(1));
    const Value picked = squeeze(gatherElements(logProbabilities, 1, unsqueeze(labels, 1)), {1});
    const Value losses = where(ignored, 0, -picked * weights);
    const auto total = [](const Value& x) { return reduce(Opcode::SUM, x, axesFrom(0, x.rank()), false); };
    const std::size_t reduction = call.choice("reduction", {"mean", "sum", "none"});
    return reduction == 0 ? total(losses) / total(weights) : reduction == 1 ? total(losses) : losses;
}

Results lowerCrossEntropy(OnnxCall& call) {
    const Value logProbabilities = logSoftmax(call.input(), 1);
    return Values{negativeLogLikelihood(call, logProbabilities), logProbabilities};
}

} // namespace

void addReductions(Registry& registry) {
    registry.add("ReduceSum", plainly(Opcode::SUM));
    registry.add("ReduceMean", plainly(Opcode::MEAN));
    registry.add("ReduceMax", plainly(Opcode::REDUCE_MAX));
    registry.add("ReduceMin", plainly(Opcode::REDUCE_MIN));
    registry.add("ReduceProd", plainly(Opcode::REDUCE_PROD));
    registry.add("ReduceL1", summing(abs, nullptr));
    registry.add("ReduceL2", summing(square, sqrt));
    registry.add("ReduceSumSquare", summing(square, nullptr));
    registry.add("ReduceLogSum", summing(nullptr, log));
    registry.add("ReduceLogSumExp", reducing(logSumExp));
    registry.add("ArgMax", locating(Opcode::ARG_MAX));
    registry.add("ArgMin", locating(Opcode::ARG_MIN));
    registry.add("Softmax", alongOneAxis(softmax));
    registry.add("LogSoftmax", alongOneAxis(logSoftmax));
    registry.add("Hardmax", alongOneAxis(hardmax));
    registry.add("CumSum", lowerCumSum);
    registry.add("TopK", lowerTopK);
    registry.add("NegativeLogLikelihoodLoss",
                 [](OnnxCall& call) { return negativeLogLikelihood(call, call.input()); });
    registry.add("SoftmaxCrossEntropyLoss", lowerCrossEntropy);
}

} // namespace circlet::lower::onnx
