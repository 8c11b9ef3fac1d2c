// Which channels can be multiplied by a positive factor without changing what a model computes. A layer or a
// norm's scale brings the factor in, pooling, RELU and their like carry it, and the next layers take it out.
#pragma once

#include "core/quantize/plan.h"

namespace circlet::quantizer {

struct ChannelLinks {
    /// Stands for the channels whose factor has to be 1.
    static constexpr int locked = 0;

    /// A constant that is multiplied along its last dimension by the factors of its operator's result.
    std::vector<Use> scaledConstants;
    /// Their weights follow the factors of their input and of their output.
    std::vector<OpId> layers;
    /// The results of a RELU6, which a factor must not push past 6.
    std::vector<TensorId> capped;
    /// For each entry of a tensor's last dimension, the number of its factor. Missing tensors are locked.
    std::unordered_map<TensorId, std::vector<int>> factors;
    int factorCount = 0;
};

ChannelLinks linkChannels(const Model& model);

/// Tells for each weight of a layer which channels it joins.
class WeightLayout {
public:
    WeightLayout(const Model& model, OpId layer);

    /// False for a FULLY_CONNECTED whose rows do not hold whole sets of its input's channels.
    bool knowsInputs() const { return inputs_ > 0; }
    std::int64_t outputCount() const { return outputs_; }
    std::int64_t outputOf(std::int64_t weight) const {
        return isDepthwise_ ? weight % outputs_ : weight / rowSize_;
    }
    std::int64_t inputOf(std::int64_t weight) const {
        return outputOf(weight) / (outputs_ / groups_) * (inputs_ / groups_) +
               (isDepthwise_ ? 0 : weight % (inputs_ / groups_));
    }

private:
    bool isDepthwise_;
    std::int64_t outputs_ = 0;
    std::int64_t inputs_ = 0;
    std::int64_t rowSize_ = 0;
    std::int64_t groups_ = 1;
};

} // namespace circlet::quantizer
