#include "core/quantize/channel_links.h"

#include "core/base/disjoint_sets.h"
#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {
namespace {

using enum BuiltinOperator;

/// 0 if the last dimension is dynamic or missing.
std::int64_t channelCount(const Model& model, TensorId id) {
    const Shape dims = isFloat32(model, id) ? model.tensor(id).dims() : Shape();
    return dims.empty() ? 0 : std::max<std::int64_t>(dims.back(), 0);
}

class Linker {
public:
    explicit Linker(const Model& model) : model_(model) { sets_.add(); }

    ChannelLinks run() {
        for (const OpId id : allOperators(model_)) {
            if (channelCount(model_, model_.op(id).output()) == 0 || !link(id)) {
                std::ranges::for_each(model_.op(id).inputs, [this](TensorId input) { lock(input); });
            } else if (model_.isOutput(model_.op(id).output()) || !passesActivation(id)) {
                lock(model_.op(id).output());
            }
        }
        std::ranges::for_each(products_, [this](OpId id) { linkProduct(id); });
        for (auto& [id, factors] : links_.factors) {
            for (int& factor : factors) {
                factor = isLocked(factor) ? ChannelLinks::locked : sets_.find(factor);
            }
        }
        links_.factorCount = sets_.size();
        return std::move(links_);
    }

private:
    bool isLocked(int factor) const { return sets_.find(factor) == sets_.find(ChannelLinks::locked); }

    std::vector<int> factorsOf(TensorId id) const {
        const auto found = links_.factors.find(id);
        return found != links_.factors.end()
                   ? found->second
                   : std::vector<int>(channelCount(model_, id), ChannelLinks::locked);
    }

    void lock(TensorId id) {
        if (links_.factors.contains(id)) {
            std::ranges::for_each(links_.factors[id],
                                  [this](int factor) { sets_.unite(factor, ChannelLinks::locked); });
        }
    }

    void makeFree(TensorId id) {
        std::vector<int>& factors = links_.factors[id];
        std::generate_n(std::back_inserter(factors), channelCount(model_, id),
                        [this] { return sets_.add(); });
    }

    /// The channels of `to` are those of `from`, once or several times over.
    void tie(TensorId from, TensorId to) {
        const std::vector<int> source = factorsOf(from);
        const std::vector<int> target = factorsOf(to);
        if (source.empty() || target.size() % source.size() != 0) {
            lock(from);
            lock(to);
            return;
        }
        for (std::size_t channel = 0; channel < target.size(); ++channel) {
            sets_.unite(source[channel % source.size()], target[channel]);
        }
    }

    bool passesActivation(OpId id) {
        const Activation activation =
            model_.opcode(id) == RELU6 ? Activation::RELU6 : fusedActivation(model_, id);
        if (activation == Activation::RELU6) {
            links_.capped.push_back(model_.op(id).output());
        }
        return activation == Activation::NONE || activation == Activation::RELU ||
               activation == Activation::RELU6;
    }

    bool isChannelConstant(OpId id, std::size_t slot) const {
        const TensorId input = model_.op(id).input(slot);
        return model_.isConstant(input) &&
               channelCount(model_, input) == channelCount(model_, model_.op(id).output());
    }

    /// Whether each channel of the result comes from that channel of input 0 alone, and grows with it.
    bool keepsChannelsApart(OpId id) const {
        const Operator& op = model_.op(id);
        const std::size_t rank = model_.tensor(op.input(0)).shape.size();
        const std::optional<std::vector<std::int64_t>> axes = constantIntegers(model_, op.input(1));
        const auto isLast = [&](std::int64_t axis) {
            return normalizedAxis(axis, rank) == static_cast<int>(rank) - 1;
        };
        switch (model_.opcode(id)) {
        case MAX_POOL_2D:
        case AVERAGE_POOL_2D:
        case RESIZE_BILINEAR:
        case RESIZE_NEAREST_NEIGHBOR:
        case RELU:
        case RELU6:
        case LEAKY_RELU:
        case NEG:
        case PAD:
        case MIRROR_PAD: return true;
        case PADV2: {
            const std::optional<Array> value = smallConstant(model_, op.input(2), 1);
            return value && value->size() == 1 && standsForMinusInfinity(value->toFloats()[0]);
        }
        case PRELU: return model_.isConstant(op.input(1));
        case SPACE_TO_BATCH_ND:
        case BATCH_TO_SPACE_ND: return axes && axes->size() + 1 < rank;
        case TRANSPOSE: return axes && !axes->empty() && isLast(axes->back());
        case MEAN:
        case SUM:
        case REDUCE_MAX: return axes && std::ranges::none_of(*axes, isLast);
        default: return false;
        }
    }

    bool link(OpId id) {
        const Operator& op = model_.op(id);
        const Opcode opcode = model_.opcode(id);
        const bool isAsWide = channelCount(model_, op.input(0)) == channelCount(model_, op.output());
        if (hasTrait(model_, id, Trait::Reshapes) || (isAsWide && keepsChannelsApart(id))) {
            makeFree(op.output());
            tie(op.input(0), op.output());
            return true;
        }
        switch (opcode) {
        case CONV_2D:
        case DEPTHWISE_CONV_2D:
        case TRANSPOSE_CONV:
        case FULLY_CONNECTED: return linkLayer(id);
        case RMS_NORM:
        case INSTANCE_NORM: return linkNorm(id);
        case CONCATENATION: return linkConcatenation(id);
        case ADD:
        case SUB:
        case MAXIMUM:
        case MINIMUM: return linkSum(id);
        case MUL:
            makeFree(op.output());
            products_.push_back(id);
            return true;
        default: return false;
        }
    }

    bool linkLayer(OpId id) {
        if (!isLayer(model_, id)) {
            return false;
        }
        const TensorId bias = tensorInRole(model_, id, Role::Bias);
        const int biasSlot = findDefinition(model_, id)->slotOf(Role::Bias);
        if (bias.valid() && !isChannelConstant(id, static_cast<std::size_t>(biasSlot))) {
            return false;
        }
        if (!WeightLayout(model_, id).knowsInputs()) {
            lock(tensorInRole(model_, id, Role::Data));
        }
        makeFree(model_.op(id).output());
        links_.layers.push_back(id);
        if (bias.valid()) {
            links_.scaledConstants.push_back({id, biasSlot});
        }
        return true;
    }

    bool linkNorm(OpId id) {
        const Operator& op = model_.op(id);
        if (!isChannelConstant(id, 1) || (op.inputs.size() > 2 && !isChannelConstant(id, 2)) ||
            model_.tensor(op.input(1)).shape.size() != 1) {
            return false;
        }
        lock(op.input(0));
        makeFree(op.output());
        for (int slot = 1; slot < std::ssize(op.inputs); ++slot) {
            links_.scaledConstants.push_back({id, slot});
        }
        return true;
    }

    bool linkConcatenation(OpId id) {
        const Operator& op = model_.op(id);
        const std::size_t rank = model_.tensor(op.output()).shape.size();
        if (normalizedAxis(effectiveOptions(model_, id).integer("axis"), rank) !=
            static_cast<int>(rank) - 1) {
            return linkSum(id);
        }
        std::vector<int> all;
        for (const TensorId input : op.inputs) {
            std::ranges::copy(factorsOf(input), std::back_inserter(all));
        }
        if (std::ssize(all) != channelCount(model_, op.output())) {
            return false;
        }
        links_.factors[op.output()] = std::move(all);
        return true;
    }

    /// All inputs need the factors of the result.
    bool linkSum(OpId id) {
        const Operator& op = model_.op(id);
        makeFree(op.output());
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            if (isChannelConstant(id, slot)) {
                links_.scaledConstants.push_back({id, static_cast<int>(slot)});
            } else {
                tie(op.input(slot), op.output());
            }
        }
        return true;
    }

    /// One input carries the factors. Which can is known only when all other readers have had their say.
    void linkProduct(OpId id) {
        const Operator& op = model_.op(id);
        const auto canCarry = [&](std::size_t slot) {
            const std::vector<int> factors = factorsOf(op.input(slot));
            return std::ssize(factors) == channelCount(model_, op.output()) &&
                   !std::ranges::all_of(factors, [this](int factor) { return isLocked(factor); });
        };
        const bool hasScale = isChannelConstant(id, 0) || isChannelConstant(id, 1);
        const std::size_t carrier = (hasScale ? isChannelConstant(id, 0) : canCarry(0)) ? 0 : 1;
        lock(op.input(1 - carrier));
        if (hasScale) {
            links_.scaledConstants.push_back({id, static_cast<int>(carrier)});
        } else {
            tie(op.input(carrier), op.output());
        }
    }

    const Model& model_;
    ChannelLinks links_;
    DisjointSets sets_;
    std::vector<OpId> products_;
};

} // namespace

ChannelLinks linkChannels(const Model& model) {
    return Linker(model).run();
}

WeightLayout::WeightLayout(const Model& model, OpId layer)
    : isDepthwise_(model.opcode(layer) == DEPTHWISE_CONV_2D) {
    const Shape& shape = model.tensor(tensorInRole(model, layer, Role::Weights)).shape;
    const std::int64_t channels = channelCount(model, tensorInRole(model, layer, Role::Data));
    outputs_ = isDepthwise_ ? shape.back() : shape.front();
    rowSize_ = elementCount(shape).value_or(0) / std::max<std::int64_t>(outputs_, 1);
    if (channels == 0 || rowSize_ == 0) {
        return;
    }
    if (model.opcode(layer) == FULLY_CONNECTED) {
        inputs_ = rowSize_ % channels == 0 ? channels : 0;
    } else {
        inputs_ = channels;
        groups_ = isDepthwise_ ? channels : channels / shape.back();
    }
}

} // namespace circlet::quantizer
