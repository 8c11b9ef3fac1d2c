// Models that give back what they are given.
#pragma once

#include "core/builder/builder.h"
#include "core/data/data_set.h"

namespace circlet::test {

inline Model passThrough(const Shape& dims, TensorType type = TensorType::FLOAT32,
                         const Shared<Quantization>& quantization = {}) {
    Builder b;
    b.output(b.input("x", type, dims, quantization));
    return b.finish();
}

inline Shared<Quantization> stepsOf(float scale, std::int64_t zeroPoint) {
    return Quantization{.scale = {scale}, .zeroPoint = {zeroPoint}};
}

inline Samples samplesIn(const Model& model, const std::string& path, const DataOptions& options = {}) {
    return openSamples(model, EntryPoint::ofSubgraph(model), path, options);
}

} // namespace circlet::test
