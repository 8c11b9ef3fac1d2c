// Kernels never read the scale of a bias: they add its integers to a sum whose scale is the input's times
// the weights'. So when either of those changes, the same integers mean another bias.
#include "core/edit/operands.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/mending.h"
#include "core/edit/quantized/real_values.h"
#include "core/model/constants.h"

#include <fmt/format.h>

namespace circlet::quantized {
namespace {

/// Converters round the product of the two scales in different ways.
constexpr double roundingOfScales = 1e-5;

/// How many times its value a bias of scale `meant` counts, in the channel where that is furthest from 1.
double worstFactor(const Quantization& meant, const Quantization& accumulator) {
    double worst = 1;
    for (std::size_t channel = 0; channel < std::max(meant.scale.size(), accumulator.scale.size());
         ++channel) {
        const double factor = double{accumulator.scale[std::min(channel, accumulator.scale.size() - 1)]} /
                              meant.scale[std::min(channel, meant.scale.size() - 1)];
        worst = std::abs(std::log(factor)) > std::abs(std::log(worst)) ? factor : worst;
    }
    return worst;
}

bool isUsable(const Quantization& quantization, const Shape& shape) {
    return !ChannelGrids::whyUnfit(quantization, shape) &&
           std::ranges::all_of(quantization.scale,
                               [](float scale) { return std::isfinite(scale) && scale > 0; });
}

Quantization alongLastAxis(Quantization quantization, const Shape& shape) {
    const bool hasChannels = quantization.scale.size() > 1 && !shape.empty();
    quantization.quantizedDimension = hasChannels ? static_cast<std::int32_t>(shape.size() - 1) : 0;
    return quantization;
}

/// What the kernel took the bias to have before the line, if the line left the bias and its scale alone.
std::optional<Quantization> formerAccumulator(const Mending& mending, OpId id, TensorId bias) {
    const Model& baseline = mending.baseline();
    if (!baseline.contains(id) || std::ranges::count(baseline.op(id).inputs, bias) == 0 ||
        !baseline.contains(bias) ||
        baseline.tensor(bias).quantization != mending.model().tensor(bias).quantization) {
        return std::nullopt;
    }
    return accumulatorOf(baseline, id);
}

/// Makes room for a bias that would overflow, as TFLite's converter does: by coarser weights in its channel.
void coarsenWeights(Mending& mending, Use input, const Array& bias, TensorType biasType,
                    const Quantization& accumulator) {
    const Model& model = mending.model();
    const TensorId weights = tensorAt(model, input);
    Quantization coarser = *model.tensor(weights).quantization;
    if (!model.isConstant(weights) || mending.isPinned(weights) || whyUnreadable(model, weights) ||
        ChannelGrids::whyUnfit(coarser, model.tensor(weights).shape)) {
        return;
    }
    const ChannelGrids grids(accumulator, bias.shape());
    const auto largest = static_cast<double>(rangeOf(biasType).maximum);
    const Quantization old = coarser;
    for (std::int64_t i = 0; i < bias.size(); ++i) {
        const std::size_t channel = grids.channelOf(i);
        // The products need room too.
        if (const double share = std::abs(bias.real(i)) / grids[channel].scale / largest;
            share > 0.75 && std::isfinite(share)) {
            coarser.scale[channel] =
                std::max(coarser.scale[channel], static_cast<float>(2 * share * old.scale[channel]));
        }
    }
    if (coarser != old) {
        const Array real = realValuesOf(model, weights);
        const TensorId own = ownOperand(mending.call(), input);
        mending.call().editor().changeTensor(own, [&](Tensor& tensor) { tensor.quantization = coarser; });
        storeAtGivenScales(mending.call(), own, real);
        mending.note(input.op,
                     fmt::format("has coarser weights now, so that its bias fits {}", nameOf(biasType)));
    }
}

void storeBias(Mending& mending, OpId id, const Array& real, const Quantization& accumulator) {
    const Model& model = mending.model();
    const OperatorDefinition& definition = *findDefinition(model, id);
    const TensorId own = ownOperand(mending.call(), {id, definition.slotOf(Role::Bias)});
    TensorType type = model.tensor(own).type;
    if (!isInteger(type)) {
        const TensorId input = tensorInRole(model, id, Role::Data);
        type = model.tensor(input).type == TensorType::INT16 ? TensorType::INT64 : TensorType::INT32;
    }
    coarsenWeights(mending, {id, definition.slotOf(Role::Weights)}, real, type, accumulator);
    mending.call().editor().changeTensor(own, [&](Tensor& tensor) {
        tensor.type = type;
        tensor.quantization = alongLastAxis(accumulatorOf(model, id).value_or(accumulator), tensor.shape);
    });
    storeAtGivenScales(mending.call(), own, real);
    if (mending.baseline().contains(id)) {
        mending.note(id, "has its bias quantised again, to keep its real values");
    }
}

} // namespace

void keepBias(Mending& mending, OpId id) {
    const Model& model = mending.model();
    const std::optional<Quantization> product = accumulatorOf(model, id);
    const TensorId biasId = product ? tensorInRole(model, id, Role::Bias) : TensorId();
    if (!product || !model.contains(biasId)) {
        return;
    }
    const Tensor bias = model.tensor(biasId);
    const Quantization accumulator = alongLastAxis(*product, bias.shape);
    const std::optional<Quantization> former = formerAccumulator(mending, id, biasId);
    const bool wasBroken = mending.baseline().contains(id) && !accumulatorOf(mending.baseline(), id);
    const bool isRight = storesQuantized(bias) &&
                         std::abs(worstFactor(*bias.quantization, accumulator) - 1) < roundingOfScales;
    if (wasBroken || isRight || !isUsable(accumulator, bias.shape) ||
        (former && former->scale == accumulator.scale)) {
        return;
    }
    const bool isChangeable =
        model.isConstant(biasId) && !whyUnreadable(model, biasId) && !mending.isPinned(biasId);
    if (isFloat(bias.type)) {
        if (isChangeable && mending.mayChange() && !former) {
            storeBias(mending, id, readConstant(model, biasId), accumulator);
        }
        return;
    }
    if (!isInteger(bias.type) || (!former && !bias.isQuantized())) {
        return;
    }
    const Quantization meant = former ? alongLastAxis(*former, bias.shape) : *bias.quantization;
    const std::string effect =
        fmt::format("now counts its bias {:.3g} times", worstFactor(meant, accumulator));
    if (!mending.mayChange() || mending.isPinned(biasId)) {
        mending.noteLeft(id, effect);
    } else if (!isChangeable || ChannelGrids::whyUnfit(meant, bias.shape)) {
        mending.note(id, effect + ", since that is no constant that could be quantised again");
    } else {
        storeBias(mending, id, dequantize(readConstant(model, biasId), meant), accumulator);
    }
}

} // namespace circlet::quantized
