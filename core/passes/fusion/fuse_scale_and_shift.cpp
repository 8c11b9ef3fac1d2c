//   CONV_2D(x, w, b) × s + t   ⇒   CONV_2D(x, w × s, b × s + t)

#include "core/model/constants.h"
#include "core/model/large_constants.h"
#include "core/passes/fusion/channel_change.h"
#include "core/passes/pass_list.h"

#include <algorithm>
#include <cmath>

namespace circlet::passes {
namespace {

/// Weights that others read too have to be copied, which pays only while they are small.
constexpr std::uint64_t mostCopiedBytes = 1 << 20;

constexpr std::size_t weightsSlot = 1;

/// Whether the output channels are the last dimension of the weights rather than the first.
bool hasChannelsLast(const OperatorDefinition& kind) {
    return kind.quantization.weightAxis != 0;
}

/// -1 if it has none.
int biasSlotOf(const OperatorDefinition& kind) {
    return std::max(kind.slotOf(Role::Bias), kind.slotOf("beta"));
}

bool canScaleWeights(const Rewriter& rewriter, OpId id, const OperatorDefinition& kind,
                     std::int64_t channels) {
    const Model& model = rewriter.model();
    const TensorId weights = rewriter.input(id, weightsSlot);
    const Tensor& tensor = model.tensor(weights);
    const bool shuffled =
        kind.opcode == Opcode::FULLY_CONNECTED && rewriter.options(id).integer("weights_format") != 0;
    return model.isConstant(weights) && rewriter.isFloat32(weights) && !tensor.sparsity && !shuffled &&
           !tensor.shape.empty() &&
           (hasChannelsLast(kind) ? tensor.shape.back() : tensor.shape.front()) == channels &&
           !whyUnreadable(model, weights) &&
           (model.consumers(weights).size() == 1 || model.data(weights).size() <= mostCopiedBytes);
}

void scaleWeights(Rewriter& rewriter, OpId id, const OperatorDefinition& kind,
                  const std::vector<float>& scale) {
    const Model& model = rewriter.model();
    const TensorId weights = rewriter.input(id, weightsSlot);
    const Shape shape = rewriter.dims(weights);
    const auto scaleRows = [&](Array rows, std::int64_t first) {
        const std::span<float> values = rows.mutableValues<float>();
        const std::size_t run = hasChannelsLast(kind) ? 1 : values.size() / rows.shape()[0];
        const std::size_t skipped = hasChannelsLast(kind) && shape.size() > 1 ? 0 : first;
        for (std::size_t index = 0; index < values.size(); ++index) {
            values[index] *= scale[(skipped + index / run) % scale.size()];
        }
        return rows;
    };
    if (model.consumers(weights).size() == 1 && !model.isOutput(weights)) {
        rewriter.editor().setData(weights,
                                  changedRows(model.data(weights), TensorType::FLOAT32, shape, scaleRows));
    } else {
        rewriter.setConstant(id, weightsSlot, scaleRows(readConstant(model, weights), 0));
    }
}

/// Empty if the operator is to stay without a bias; nothing if its bias cannot take the change.
std::optional<std::vector<float>> changedBias(const Rewriter& rewriter, OpId id,
                                              const OperatorDefinition& kind, const ChannelChange& change,
                                              const Shape& dims) {
    const TensorId bias =
        biasSlotOf(kind) >= 0 ? rewriter.input(id, static_cast<std::size_t>(biasSlotOf(kind))) : TensorId();
    if (bias.isNone()) {
        const bool takesBias = biasSlotOf(kind) >= 0 && rewriter.takesInput(id, biasSlotOf(kind));
        return takesBias || change.shift.empty() ? std::optional(change.shift) : std::nullopt;
    }
    auto values = channelValues(rewriter, bias, dims);
    for (std::size_t channel = 0; values && channel < values->size(); ++channel) {
        float& value = (*values)[channel];
        value = change.shift.empty() ? value * change.scale[channel] : value + change.shift[channel];
    }
    return values;
}

const OperatorDefinition* linearOperatorAt(const Rewriter& rewriter, OpId id) {
    const OperatorDefinition* kind = findDefinition(rewriter.opcode(id));
    // The filters of 3-D convolutions have their window in front.
    if (kind == nullptr || !kind->quantization.weightAxis || kind->inputs[weightsSlot].minRank > 4 ||
        rewriter.hasActivation(id) || !rewriter.isFloat32(rewriter.output(id))) {
        return nullptr;
    }
    // At rank 3 its channels are in the middle.
    return kind->opcode == Opcode::INSTANCE_NORM && rewriter.dims(rewriter.output(id)).size() != 4 ? nullptr
                                                                                                   : kind;
}

bool fuseIntoLinear(Rewriter& rewriter, OpId id, std::size_t constantSlot) {
    const OpId linear = rewriter.privateProducer(rewriter.input(id, 1 - constantSlot));
    const OperatorDefinition* kind = linearOperatorAt(rewriter, linear);
    const Activation activation = kind != nullptr ? fusedActivation(rewriter.model(), id) : Activation::NONE;
    if (kind == nullptr ||
        (activation != Activation::NONE && !rewriter.takesActivation(linear, activation))) {
        return false;
    }
    const Shape dims = rewriter.dims(rewriter.output(linear));
    const auto change = channelChangeAt(rewriter, id, constantSlot, dims);
    const auto bias = change ? changedBias(rewriter, linear, *kind, *change, dims) : std::nullopt;
    if (!change || !bias || dims != rewriter.dims(rewriter.output(id)) ||
        (!change->scale.empty() && !canScaleWeights(rewriter, linear, *kind, dims.back()))) {
        return false;
    }
    rewriter.note(id, "goes into " + rewriter.label(linear));
    if (!change->scale.empty()) {
        scaleWeights(rewriter, linear, *kind, change->scale);
    }
    if (!bias->empty()) {
        rewriter.setConstant(linear, static_cast<std::size_t>(biasSlotOf(*kind)),
                             Array::of({dims.back()}, *bias));
    }
    if (activation != Activation::NONE) {
        rewriter.setOption(linear, "fused_activation_function", activation);
    }
    rewriter.absorb(linear, id);
    return true;
}

void fuseScaleAndShiftAt(Rewriter& rewriter, OpId id) {
    if (rewriter.is(id, {Opcode::MUL, Opcode::ADD, Opcode::SUB, Opcode::DIV}) &&
        !fuseIntoLinear(rewriter, id, 1)) {
        fuseIntoLinear(rewriter, id, 0);
    }
}

} // namespace

constinit const Pass fuseScaleAndShift{
    .name = "fuse-scale-and-shift",
    .help =
        "Folds MUL and ADD by constants, such as batch normalisation, into the weights and bias before them",
    .group = PassGroup::Fusion,
    .pattern = fuseScaleAndShiftAt};

} // namespace circlet::passes
