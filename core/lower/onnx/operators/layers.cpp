
#include "core/builder/formula/layers.h"

#include "core/builder/formula/einsum.h"
#include "core/builder/formula/functions.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/normalization.h"
#include "core/lower/onnx/registry.h"

#include <algorithm>

namespace circlet::lower::onnx {
namespace {

double epsilonOf(OnnxCall& call) {
    // It asks for at least the precision of FLOAT32.
    call.ignore({"stash_type"});
    return call.real("epsilon", 1e-5);
}

Results lowerGemm(OnnxCall& call) {
    // Before opset 7 it allowed what is now always allowed.
    call.ignore({"broadcast"});
    const Value a = call.flag("transA") ? swapAxes(call.operand(), 0, 1) : call.operand();
    const double alpha = call.real("alpha", 1);
    const double beta = call.real("beta", 1);
    const Value addend = call.has(2) && beta != 0 ? call.operand(2) * beta : Value();
    const Value scaled =
        multiply(a, call.operand(1), call.flag("transB"), alpha == 1 ? addend : Value()) * alpha;
    return call.narrowed(addend && alpha != 1 ? scaled + addend : scaled);
}

/// With the new running mean and variance.
Results normalizeByBatch(OnnxCall& call, const Value& x) {
    Axes axes = axesFrom(0, x.rank());
    std::erase(axes, 1);
    const Value mean = reduce(Opcode::MEAN, x, axes, false);
    const Value variance = reduce(Opcode::MEAN, square(x - alongAxis(mean, 1, x.rank())), axes, false);
    const double momentum = call.real("momentum", 0.9);
    return Values{
        batchNorm(x, {call.input(1).id(), call.input(2).id(), mean.id(), variance.id(), epsilonOf(call)}),
        call.input(3) * momentum + mean * (1 - momentum),
        call.input(4) * momentum + variance * (1 - momentum)};
}

Results lowerBatchNormalization(OnnxCall& call) {
    call.ignore({"momentum", "is_test"});
    const Value x = call.input();
    if (!call.flag("spatial", true)) {
        call.refuse("spatial");
    }
    if (call.flag("training_mode")) {
        return normalizeByBatch(call, x);
    }
    return batchNorm(
        x, {call.input(1).id(), call.input(2).id(), call.input(3).id(), call.input(4).id(), epsilonOf(call)});
}

build::NormOptions normOf(OnnxCall& call) {
    return {call.optionalInput(1).id(), call.optionalInput(2).id(), epsilonOf(call),
            call.integer("axis", -1)};
}

Results lowerLayerNormalization(OnnxCall& call) {
    const Value x = call.input();
    const build::NormOptions options = normOf(call);
    Values results{layerNorm(x, options)};
    if (call.isResultUsed(1) || call.isResultUsed(2)) {
        const Axes axes = axesFrom(x.axis(options.axis), x.rank());
        const Value mean = results.emplace_back(reduce(Opcode::MEAN, x, axes, true));
        results.push_back(
            emit(Opcode::RSQRT, {reduce(Opcode::MEAN, square(x - mean), axes, true) + options.epsilon}));
    }
    return results;
}

Results lowerRmsNormalization(OnnxCall& call) {
    const Value x = call.input();
    return rmsNorm(x, normOf(call));
}

Results lowerGroupNormalization(OnnxCall& call) {
    const Value x = call.input();
    // Opset 18 has one scale and bias for each group, and later ones for each channel.
    const auto perChannel = [&](const Value& vector) {
        return repeatEach(vector, 0, x.staticDim(1) / std::max<std::int64_t>(vector.staticDim(0), 1));
    };
    return groupNorm(x, call.integer("num_groups"), {perChannel(call.input(1)), perChannel(call.input(2))},
                     epsilonOf(call));
}

Results lowerLrn(OnnxCall& call) {
    const Value x = call.input();
    return lrn(
        x, {call.integer("size"), call.real("alpha", 1e-4), call.real("beta", 0.75), call.real("bias", 1)});
}

Results lowerLpNormalization(OnnxCall& call) {
    const Value x = call.input();
    const auto order = static_cast<double>(call.integer("p", 2));
    const Value norm =
        power(reduce(Opcode::SUM, power(abs(x), order), {call.integer("axis", -1)}, true), 1 / order);
    return where(equal(norm, 0), 0, x / norm);
}

Results lowerMeanVariance(OnnxCall& call) {
    constexpr double epsilon = 1e-9;
    const Axes axes = call.has("axes") ? call.integers("axes") : Axes{0, 2, 3};
    const Value centred = call.input() - reduce(Opcode::MEAN, call.input(), axes, true);
    return centred / (sqrt(reduce(Opcode::MEAN, square(centred), axes, true)) + epsilon);
}

/// By expansion along the first row, whose work grows too fast for any but small matrices.
Value determinantOf(const Value& x) {
    constexpr std::int64_t largest = 4;
    const std::int64_t size = x.staticDim(-1);
    if (size < 1 || size > largest || x.staticDim(-2) != size) {
        fail("it is supported for square matrices of up to {} rows", largest);
    }
    Value sum;
    for (const std::int64_t column : axesFrom(0, size)) {
        Axes others = axesFrom(0, size);
        std::erase(others, column);
        Value term = select(select(x, -2, 0), -1, column);
        term =
            size == 1 ? term : term * determinantOf(gather(slice(x, -2, 1, openEnd), -1, x.indices(others)));
        sum = column == 0 ? term : column % 2 == 0 ? sum + term : sum - term;
    }
    return sum;
}

} // namespace

void addLayers(Registry& registry) {
    registry.add("MatMul",
                 [](OnnxCall& call) { return call.narrowed(matmul(call.operand(), call.operand(1))); });
    registry.add("Gemm", lowerGemm);
    registry.add("Det", [](OnnxCall& call) { return determinantOf(call.input()); });
    registry.add("Einsum", [](OnnxCall& call) { return einsum(call.text("equation", ""), call.inputs()); });
    registry.add("BatchNormalization", lowerBatchNormalization);
    registry.add("InstanceNormalization", [](OnnxCall& call) {
        return instanceNorm(call.input(), {call.input(1), call.input(2)}, epsilonOf(call));
    });
    registry.add("GroupNormalization", lowerGroupNormalization);
    registry.add("LayerNormalization", lowerLayerNormalization);
    registry.add("RMSNormalization", lowerRmsNormalization);
    registry.add("LRN", lowerLrn);
    registry.add("LpNormalization", lowerLpNormalization);
    registry.add("MeanVarianceNormalization", lowerMeanVariance);
}

} // namespace circlet::lower::onnx
