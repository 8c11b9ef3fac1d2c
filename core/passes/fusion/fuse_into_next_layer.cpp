//   CONV_2D(x × s, w, b)   ⇒   CONV_2D(x, w × s, b)
//   CONV_2D(x + t, w, b)   ⇒   CONV_2D(x, w, b + w · t), unless it pads: the padding would lack t

#include "core/model/constants.h"
#include "core/model/large_constants.h"
#include "core/passes/fusion/channel_change.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

constexpr std::size_t weightsSlot = 1;
constexpr std::size_t biasSlot = 2;

/// A layer whose weights and bias are its own to change.
struct Layer {
    Array weights;
    std::vector<float> bias;
    bool isDepthwise = false;
    std::size_t inputChannels = 0;

    std::size_t inputOf(std::size_t element) const {
        return isDepthwise ? element % bias.size() / (bias.size() / inputChannels) : element % inputChannels;
    }
    std::size_t outputOf(std::size_t element) const {
        return isDepthwise ? element % bias.size() : element / (weights.size() / bias.size());
    }
};

std::optional<Layer> layerAt(const Rewriter& rewriter, OpId id, std::int64_t channels) {
    const Model& model = rewriter.model();
    const TensorId weights = rewriter.input(id, weightsSlot);
    const bool isDepthwise = rewriter.opcode(id) == Opcode::DEPTHWISE_CONV_2D;
    // One operator fewer is not worth taking the weights of a large model through memory.
    if (!model.isConstant(weights) || !rewriter.isFloat32(weights) || model.tensor(weights).sparsity ||
        model.consumers(weights).size() > 1 || staysOutOfMemory(model.data(weights)) ||
        whyUnreadable(model, weights) ||
        (rewriter.opcode(id) == Opcode::FULLY_CONNECTED &&
         rewriter.options(id).integer("weights_format") != 0)) {
        return std::nullopt;
    }
    const Shape shape = rewriter.dims(weights);
    const std::int64_t outputs = isDepthwise ? shape.back() : shape.front();
    const TensorId bias = rewriter.input(id, biasSlot);
    const auto values =
        bias.isNone() ? std::vector<float>(outputs) : channelValues(rewriter, bias, {outputs});
    if (!values || outputs == 0 || (!isDepthwise && shape.back() != channels)) {
        return std::nullopt;
    }
    return Layer{readConstant(model, weights), *values, isDepthwise, static_cast<std::size_t>(channels)};
}

bool canShift(const Rewriter& rewriter, OpId id) {
    const Shape filter = rewriter.dims(rewriter.input(id, weightsSlot));
    const bool pads = rewriter.opcode(id) != Opcode::FULLY_CONNECTED && filter[1] * filter[2] != 1 &&
                      rewriter.options(id).choice<Padding>("padding") != Padding::VALID;
    return !pads && rewriter.takesInput(id, biasSlot);
}

void fuseIntoNextLayerAt(Rewriter& rewriter, OpId id) {
    if (!rewriter.is(id, {Opcode::CONV_2D, Opcode::DEPTHWISE_CONV_2D, Opcode::FULLY_CONNECTED})) {
        return;
    }
    const OpId before = rewriter.privateProducer(rewriter.input(id));
    if (!rewriter.is(before, {Opcode::MUL, Opcode::ADD, Opcode::SUB, Opcode::DIV}) ||
        rewriter.hasActivation(before)) {
        return;
    }
    const std::size_t constantSlot = rewriter.model().isConstant(rewriter.input(before, 1)) ? 1 : 0;
    const TensorId source = rewriter.input(before, 1 - constantSlot);
    const Shape dims = rewriter.dims(rewriter.input(id));
    const auto change = channelChangeAt(rewriter, before, constantSlot, dims);
    if (!change || rewriter.dims(source) != dims || (!change->shift.empty() && !canShift(rewriter, id))) {
        return;
    }
    std::optional<Layer> layer = layerAt(rewriter, id, dims.back());
    if (!layer) {
        return;
    }
    rewriter.note(before, "goes into " + rewriter.label(id));
    const std::span<float> weights = layer->weights.mutableValues<float>();
    std::vector<double> bias(layer->bias.begin(), layer->bias.end());
    for (std::size_t element = 0; element < weights.size(); ++element) {
        if (change->shift.empty()) {
            weights[element] *= change->scale[layer->inputOf(element)];
        } else {
            bias[layer->outputOf(element)] +=
                double{weights[element]} * change->shift[layer->inputOf(element)];
        }
    }
    if (change->shift.empty()) {
        rewriter.setConstant(id, weightsSlot, layer->weights);
    } else {
        rewriter.setConstant(id, biasSlot, Array::ofReals(TensorType::FLOAT32, {std::ssize(bias)}, bias));
    }
    rewriter.setInput(id, 0, source);
}

} // namespace

constinit const Pass fuseIntoNextLayer{
    .name = "fuse-into-next-layer",
    .help = "Folds MUL and ADD by constants into the weights and bias of the layer that reads them",
    .group = PassGroup::Fusion,
    .pattern = fuseIntoNextLayerAt,
    .waits = true};

} // namespace circlet::passes
