//   CONV_2D((x - m) / d, w, b)   =   CONV_2D(x, w / d, b - Σ w m / d)
//
// The sum takes every place of the window to hold a value of x. Where the layer pads, it holds a 0 that was
// never shifted, so a mean cannot be folded there. A PAD in front is no obstacle if it can pad with the mean
// instead.
#include "core/edit/ports/first_layers.h"

#include "core/edit/operands.h"
#include "core/edit/ports/layout.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/ops/geometry.h"

namespace circlet::ports {
namespace {

constexpr int weightsSlot = 1;
constexpr int biasSlot = 2;
constexpr int padValueSlot = 2;

struct FirstLayers {
    /// CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED. The channels repeat along the last axis of what they
    /// read.
    std::vector<OpId> layers;
    std::vector<OpId> pads;
};

/// Follows an input to the layers that read it, through operators that leave each value to its channel.
class Search {
public:
    /// With one channel, the axis does not matter. `crossesArithmetic` also lets operators pass that treat
    /// all channels alike.
    Search(const Model& model, std::int64_t channels, bool crossesArithmetic)
        : model_(model), channels_(channels), crossesArithmetic_(crossesArithmetic) {}

    /// Nothing if anything else gets the values too.
    std::optional<FirstLayers> from(TensorId input, int axis) {
        pending_.emplace_back(input, axis);
        while (!pending_.empty()) {
            const auto [id, along] = pending_.back();
            pending_.pop_back();
            if (!model_.contains(id) || model_.isOutput(id)) {
                return std::nullopt;
            }
            for (const Use& use : model_.consumers(id)) {
                if (!seen_.insert(use.op).second || !passes(use, model_.tensor(id).dims(), along)) {
                    return std::nullopt;
                }
            }
        }
        return found_.layers.empty() ? std::nullopt : std::optional(found_);
    }

private:
    bool passes(const Use& use, const Shape& dims, std::int64_t axis) {
        const Operator& op = model_.op(use.op);
        const Opcode opcode = model_.opcode(op);
        const bool isUniform = channels_ == 1;
        const bool isLast = isUniform || axis + 1 == std::ssize(dims);
        if (opcode == Opcode::SHAPE) {
            return true;
        }
        if (use.slot != 0 || !model_.contains(op.output())) {
            return false;
        }
        if (opcode == Opcode::CONV_2D || opcode == Opcode::DEPTHWISE_CONV_2D ||
            opcode == Opcode::FULLY_CONNECTED) {
            found_.layers.push_back(use.op);
            return isLast && hasPlainWeights(use.op, dims);
        }
        if (const auto permutation = permutationAt(model_, use.op)) {
            axis = std::ranges::find(*permutation, axis) - permutation->begin();
        } else if (opcode == Opcode::PAD || opcode == Opcode::PADV2) {
            const auto amounts = constantIntegers(model_, op.input(1)).value_or(Shape());
            if (!isUniform && (2 * axis + 1 >= std::ssize(amounts) || amounts[2 * axis] != 0 ||
                               amounts[2 * axis + 1] != 0)) {
                return false;
            }
            found_.pads.push_back(use.op);
        } else if (hasTrait(model_, use.op, Trait::Reshapes)) {
            const Shape result = model_.tensor(op.output()).dims();
            if (!isUniform && (!isLast || result.empty() || result.back() % channels_ != 0)) {
                return false;
            }
            axis = std::ssize(result) - 1;
        } else if (!crossesArithmetic_ || !treatsChannelsAlike(use.op, dims)) {
            return false;
        }
        pending_.emplace_back(op.output(), axis);
        return true;
    }

    bool treatsChannelsAlike(OpId id, const Shape& dims) const {
        const Operator& op = model_.op(id);
        const auto isScalar = [&](TensorId operand) { return smallConstant(model_, operand, 1).has_value(); };
        const Tensor& result = model_.tensor(op.output());
        return hasTrait(model_, id, Trait::ElementWise) && result.shape.size() == dims.size() &&
               (!result.isQuantized() || result.quantization->scale.size() == 1) &&
               std::all_of(op.inputs.begin() + 1, op.inputs.end(), isScalar);
    }

    bool hasPlainWeights(OpId id, const Shape& dims) const {
        const TensorId weights = model_.op(id).input(weightsSlot);
        if (!model_.isConstant(weights) || whyUnreadable(model_, weights) ||
            model_.tensor(weights).sparsity) {
            return false;
        }
        const Shape& shape = model_.tensor(weights).shape;
        if (elementCount(shape).value_or(0) == 0) {
            return false;
        }
        if (model_.opcode(id) == Opcode::FULLY_CONNECTED) {
            return shape.size() == 2 && shape[1] % channels_ == 0 &&
                   effectiveOptions(model_, id).integer("weights_format") == 0;
        }
        return shape.size() == 4 && dims.size() == 4 && dims[3] > 0 &&
               (model_.opcode(id) == Opcode::CONV_2D ? shape[3] == dims[3] || channels_ == 1
                                                     : shape[3] % dims[3] == 0);
    }

    const Model& model_;
    std::int64_t channels_;
    bool crossesArithmetic_;
    std::vector<std::pair<TensorId, std::int64_t>> pending_;
    std::unordered_set<OpId> seen_;
    FirstLayers found_;
};

const Tensor& weightsOf(const Model& model, OpId layer) {
    return model.tensor(model.op(layer).input(weightsSlot));
}

std::int64_t outputChannelsOf(const Model& model, OpId layer) {
    const Shape& shape = weightsOf(model, layer).shape;
    return model.opcode(layer) == Opcode::DEPTHWISE_CONV_2D ? shape.back() : shape.front();
}

/// Whether the layer pads at some size of its input.
bool mayPad(const Model& model, OpId layer) {
    const Shape& shape = weightsOf(model, layer).shape;
    return model.opcode(layer) != Opcode::FULLY_CONNECTED && shape[1] * shape[2] > 1 &&
           effectiveOptions(model, layer).choice<Padding>("padding") == Padding::SAME;
}

bool padsNow(const Model& model, OpId layer) {
    const Options& options = effectiveOptions(model, layer);
    const auto padsAlong = [&](std::size_t axis, const char* strideField, const char* dilationField) {
        const std::int64_t size = model.tensor(model.op(layer).input(0)).dims()[axis];
        const std::int64_t stride = options.integer(strideField);
        const std::int64_t dilation = options.integer(dilationField);
        return size <= 0 || stride <= 0 || dilation <= 0 ||
               windowAxis(Padding::SAME, size, weightsOf(model, layer).shape[axis], stride, dilation)
                       .padAfter > 0;
    };
    return mayPad(model, layer) &&
           (padsAlong(1, "stride_h", "dilation_h_factor") || padsAlong(2, "stride_w", "dilation_w_factor"));
}

bool takesScaling(const Model& model, OpId layer, const Scaling& scaling) {
    const TensorId bias = model.op(layer).input(biasSlot);
    const bool takesShift =
        bias.isNone() || (model.isConstant(bias) && !whyUnreadable(model, bias) &&
                          model.tensor(bias).type == TensorType::FLOAT32 &&
                          elementCount(model.tensor(bias).shape) == outputChannelsOf(model, layer));
    return weightsOf(model, layer).type == TensorType::FLOAT32 &&
           (!scaling.shifts() || (takesShift && !padsNow(model, layer)));
}

/// What scales to the value that the operator pads with. Nothing unless that is the same for all channels.
std::optional<double> unscaledPadValue(const Model& model, OpId pad, const Scaling& scaling) {
    const std::optional<Array> value = model.opcode(pad) == Opcode::PAD
                                           ? Array(TensorType::FLOAT32, {})
                                           : smallConstant(model, model.op(pad).input(padValueSlot), 1);
    if (!value || value->size() != 1) {
        return std::nullopt;
    }
    const quantized::Range range = scaling.inverse().apply(quantized::Range{value->real(0), value->real(0)});
    const double noise = 1e-6 * std::ranges::min(scaling.deviation);
    return range.width() <= noise ? std::optional(std::abs(range.lowest) <= noise ? 0 : range.lowest)
                                  : std::nullopt;
}

void setPadValue(EditCall& call, OpId id, double value) {
    const Opcode opcode = value == 0 ? Opcode::PAD : Opcode::PADV2;
    if (Operator op = call.model().op(id); call.model().opcode(op) != opcode) {
        op.code = call.editor().codeFor(opcode);
        op.inputs.resize(padValueSlot);
        setOptionsTable(op, definitionOf(opcode).initialOptions);
        setWithoutLeftovers(call.editor(), id, std::move(op));
    }
    if (value != 0) {
        setOperand(call, {id, padValueSlot}, Array::ofReals(TensorType::FLOAT32, {}, {value}));
    }
}

void scaleLayer(EditCall& call, OpId layer, const Scaling& scaling) {
    const Model& model = call.model();
    const Operator op = model.op(layer);
    const bool isDepthwise = model.opcode(op) == Opcode::DEPTHWISE_CONV_2D;
    const auto outputs = static_cast<std::size_t>(outputChannelsOf(model, layer));
    Array weights = readConstant(model, op.input(weightsSlot));
    const auto row = static_cast<std::size_t>(weights.shape().back());
    const std::size_t multiplier =
        isDepthwise ? row / static_cast<std::size_t>(model.tensor(op.input(0)).dims().back()) : 1;
    std::vector<double> bias = scaling.shifts() && op.input(biasSlot).valid()
                                   ? readConstant(model, op.input(biasSlot)).toDoubles()
                                   : std::vector<double>(outputs);
    const std::span<float> values = weights.mutableValues<float>();
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t channel = index % row / multiplier;
        values[index] = static_cast<float>(values[index] / scaling.deviationAt(channel));
        bias[isDepthwise ? index % row : index / (values.size() / outputs)] -=
            values[index] * scaling.meanAt(channel);
    }
    if (scaling.scales()) {
        setOperand(call, {layer, weightsSlot}, weights);
    }
    if (scaling.shifts()) {
        setOperand(call, {layer, biasSlot}, Array::of({std::ssize(bias)}, asFloats(bias)));
    }
    // It pads nothing now, and must not begin to after a resize.
    if (scaling.shifts() && mayPad(model, layer)) {
        call.editor().changeOperator(layer,
                                     [](Operator& edited) { edited.options.set("padding", Padding::VALID); });
    }
}

bool takesReversal(const Model& model, OpId layer) {
    const Tensor& weights = weightsOf(model, layer);
    const bool hasRowScales =
        weights.isQuantized() && (weights.type == TensorType::INT8 || weights.type == TensorType::UINT8) &&
        (weights.quantization->scale.size() == 1 || weights.quantization->quantizedDimension == 0);
    return model.opcode(layer) != Opcode::DEPTHWISE_CONV_2D &&
           (weights.type == TensorType::FLOAT32 || hasRowScales);
}

} // namespace

bool foldScaling(EditCall& call, TensorId input, int axis, const Scaling& scaling) {
    const Model& model = call.model();
    const std::optional<FirstLayers> found =
        Search(model, static_cast<std::int64_t>(scaling.size()), false).from(input, axis);
    if (!found ||
        !std::ranges::all_of(found->layers, [&](OpId id) { return takesScaling(model, id, scaling); }) ||
        !std::ranges::all_of(found->pads,
                             [&](OpId id) { return unscaledPadValue(model, id, scaling).has_value(); })) {
        return false;
    }
    for (const OpId id : found->pads) {
        setPadValue(call, id, unscaledPadValue(model, id, scaling).value_or(0));
    }
    for (const OpId id : found->layers) {
        scaleLayer(call, id, scaling);
    }
    return true;
}

bool foldReversal(EditCall& call, TensorId input, int axis) {
    const Model& model = call.model();
    const std::int64_t channels = model.tensor(input).dims().at(static_cast<std::size_t>(axis));
    const std::optional<FirstLayers> found = Search(model, channels, true).from(input, axis);
    if (!found || !std::ranges::all_of(found->layers, [&](OpId id) { return takesReversal(model, id); })) {
        return false;
    }
    for (const OpId id : found->layers) {
        const TensorId own = ownOperand(call, {id, weightsSlot});
        const Array weights = readConstant(model, own);
        storeValues(call.editor(), own,
                    reversedAlong(weights.reshaped({weights.size() / channels, channels}), 1)
                        .reshaped(weights.shape()));
    }
    return true;
}

} // namespace circlet::ports
