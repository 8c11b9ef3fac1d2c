#include "core/ops/vision.h"

#include "core/base/error.h"
#include "core/ops/definition.h"
#include "core/ops/flex_options.h"

namespace circlet::vision {
namespace {

/// MediaPipe stores the C struct of the like built-in operator: a 32-bit integer for each field.
Options readStruct(const Operator& op, Opcode like, std::initializer_list<std::string_view> fields) {
    const Bytes& bytes = op.extras().customOptions.data;
    std::vector<std::int32_t> numbers(fields.size());
    const std::size_t size = numbers.size() * sizeof(std::int32_t);
    if (bytes.size() < size) {
        fail("they have {} bytes, and need {}", bytes.size(), size);
    }
    bytes.read(0, {reinterpret_cast<std::uint8_t*>(numbers.data()), size});
    Options options = definitionOf(like).initialOptions;
    for (auto next = numbers.begin(); const std::string_view field : fields) {
        const std::int64_t number = *next++;
        const bool isPadding = field == "padding";
        const bool isActivation = field == "fused_activation_function";
        const std::int64_t least = isActivation ? 0 : 1;
        const std::int64_t most = isPadding ? 2 : (isActivation ? 3 : INT32_MAX);
        if (number < least || number > most) {
            fail("{} is {}; it must be from {} to {}", field, number, least, most);
        }
        // In the struct, 0 is an unknown padding.
        options.set(field, isPadding ? number - 1 : number);
    }
    return options;
}

} // namespace

DetectionOptions readDetectionOptions(const Operator& op) {
    const FlexOptions map(op);
    DetectionOptions options{.maxDetections = map.integer("max_detections", 0, INT32_MAX),
                             .classesPerDetection = map.integer("max_classes_per_detection", 1, INT32_MAX),
                             .classes = map.integer("num_classes", 1, INT32_MAX),
                             .byClass = map.has("use_regular_nms") && map.real("use_regular_nms") != 0,
                             .leastScore =
                                 map.has("nms_score_threshold") ? map.real("nms_score_threshold") : 0,
                             .mostOverlap = map.real("nms_iou_threshold")};
    if (options.byClass && map.has("detections_per_class")) {
        options.detectionsPerClass = map.integer("detections_per_class", 1, INT32_MAX);
    }
    if (options.mostOverlap <= 0 || options.mostOverlap > 1) {
        fail("\"nms_iou_threshold\" is {}; it must be above 0 and at most 1", options.mostOverlap);
    }
    for (std::size_t index = 0; const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) {
        options.scales.at(index) = map.real(key);
        if (options.scales.at(index++) == 0) {
            fail("\"{}\" is 0, and the encodings are divided by it", key);
        }
    }
    return options;
}

Options readTransposedConvolutionOptions(const Operator& op) {
    return readStruct(op, Opcode::TRANSPOSE_CONV, {"padding", "stride_w", "stride_h"});
}

Options readPoolingOptions(const Operator& op) {
    return readStruct(
        op, Opcode::MAX_POOL_2D,
        {"padding", "stride_w", "stride_h", "filter_width", "filter_height", "fused_activation_function"});
}

} // namespace circlet::vision
