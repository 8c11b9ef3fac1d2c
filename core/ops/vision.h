// The custom operators of published vision models, and their options: TFLite's decoder of detections, and
// three of MediaPipe's. The readers throw an `Error` that says what is wrong with the options.
#pragma once

#include "core/model/parts.h"

#include <array>

namespace circlet::vision {

inline constexpr const char* detectionCode = "TFLite_Detection_PostProcess";
inline constexpr const char* transposedConvolutionCode = "Convolution2DTransposeBias";
inline constexpr const char* poolingCode = "MaxPoolingWithArgmax2D";
inline constexpr const char* unpoolingCode = "MaxUnpooling2D";

struct DetectionOptions {
    std::int64_t maxDetections = 0;
    std::int64_t classesPerDetection = 1;
    std::int64_t detectionsPerClass = 100;
    /// Without the background.
    std::int64_t classes = 0;
    /// Whether boxes compete only within a class, or all by their best scores.
    bool byClass = false;
    float leastScore = 0;
    float mostOverlap = 0;
    /// The encodings are divided by these: y, x, height, width.
    std::array<float, 4> scales{};
};

DetectionOptions readDetectionOptions(const Operator& op);
/// As TransposeConvOptions.
Options readTransposedConvolutionOptions(const Operator& op);
/// As Pool2DOptions, for the pooling and the unpooling.
Options readPoolingOptions(const Operator& op);

} // namespace circlet::vision
