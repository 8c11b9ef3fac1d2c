// ONE's quantiser, on a float model with recorded ranges: --quantize_with_minmax.
#include "core/model/constants.h"
#include "core/targets/builtin/luci.h"

#include <algorithm>
#include <cmath>

namespace circlet::targets {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// It stops at a constant, of any type, in an operator for which it has no rule.
void addConstantInputs(TargetRecord& target) {
    TargetRecord ruled;
    ruled.takes(
        {CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, TRANSPOSE_CONV, INSTANCE_NORM, PRELU, RMS_NORM});
    ruled.takes({CONCATENATION, ONE_HOT, PACK, PADV2, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR});
    ruled.takes({ABS, ELU, EXP, FLOOR, GELU, LOCAL_RESPONSE_NORMALIZATION, LOGISTIC, RSQRT, SOFTMAX, SQRT});
    ruled.takes(
        {TANH, ARG_MAX, ARG_MIN, MEAN, REDUCE_ANY, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD, SUM, TOPK_V2});
    ruled.takes({BATCH_TO_SPACE_ND, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND, SPACE_TO_DEPTH, BROADCAST_TO, TILE});
    ruled.takes({EXPAND_DIMS, RESHAPE, SQUEEZE, TRANSPOSE, GATHER, MIRROR_PAD, PAD, REVERSE_SEQUENCE});
    ruled.takes({RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, SLICE, SPLIT, SPLIT_V, STRIDED_SLICE, UNPACK});
    ruled.takes({ADD, ADD_N, BATCH_MATMUL, DIV, FLOOR_DIV, FLOOR_MOD, MAXIMUM, MINIMUM, MUL, POW, SUB});
    ruled.takes({EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, NOT_EQUAL, SELECT_V2});
    const Limit readsNoConstant = computed(eachInput);
    for (auto& [opcode, limits] : target.operators) {
        if (!ruled.has(opcode)) {
            limits.push_back(readsNoConstant);
        }
    }
}

/// Its last step checks that these operators came out quantised, which only FLOAT32 does.
void addVerifiedTypes(TargetRecord& target) {
    const Limit data = typeIn(0, FLOAT32);
    target.takes({AVERAGE_POOL_2D, MAX_POOL_2D, INSTANCE_NORM, LOCAL_RESPONSE_NORMALIZATION, RMS_NORM},
                 {data});
    target.takes({DIV, ELU, FLOOR, FLOOR_DIV, GELU, LOGISTIC, POW, PRELU, RELU, RSQRT, SOFTMAX, SQRT},
                 {data});
    target.takes({TANH, ARG_MAX, GREATER, GREATER_EQUAL, NOT_EQUAL, PACK, UNPACK, SPLIT_V}, {data});
    target.takes({BATCH_TO_SPACE_ND, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND, SPACE_TO_DEPTH}, {data});
    target.takes({RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, SLICE, STRIDED_SLICE}, {data});
    target.takes({MEAN, REDUCE_MAX, SUM, TRANSPOSE}, {data});
    target.takes({MIRROR_PAD, PAD, PADV2}, {data, typeIn(1, INT32)});
    target.takes({ADD, CONCATENATION, MUL}, {typeIn(0, {FLOAT32, INT32, INT64})});
    target.takes({SPLIT}, {typeIn(1, FLOAT32)});
    target.takes({ONE_HOT}, {typeIn(2, FLOAT32)});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}})});
    target.takes({TRANSPOSE_CONV}, {typesAre({2, 1}, {{FLOAT32, FLOAT32}})});
}

bool runsAlongLastAxis(const Candidate& /*candidate*/, const Shape& shape) {
    return !shape.empty() && elementCount(shape) == shape.back();
}

void addWeights(TargetRecord& target, bool byChannel) {
    const auto ofChannels = [&](std::initializer_list<Opcode> opcodes, int slot) {
        target.takes(opcodes, {constant(slot)});
        if (byChannel) {
            target.takes(opcodes,
                         {shapeFits(slot, runsAlongLastAxis,
                                    "all its values along the last dimension, to quantise by channel")});
        }
    };
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, TRANSPOSE_CONV}, {constant(1)});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D}, {present(2)});
    target.takes({TRANSPOSE_CONV}, {constant(0)});
    ofChannels({INSTANCE_NORM, PRELU, RMS_NORM}, 1);
    ofChannels({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, INSTANCE_NORM}, 2);
    ofChannels({TRANSPOSE_CONV}, 3);
}

/// PyTorch masks attention with the lowest float, which ONE takes for an infinity.
void refuseExtremes(Candidate& candidate) {
    for (int slot = 0; slot < std::ssize(candidate.op.inputs); ++slot) {
        const Tensor* tensor = candidate.tensor(slot);
        const std::optional<Array> values = tensor != nullptr && tensor->type == FLOAT32
                                                ? smallConstant(candidate.model, candidate.at(slot))
                                                : std::nullopt;
        const auto isExtreme = [](double value) {
            return std::abs(value) == static_cast<double>(std::numeric_limits<float>::max());
        };
        if (values && std::ranges::any_of(values->toDoubles(), isExtreme)) {
            candidate
                .refuse(Code::TARGET_QUANTIZATION, slot,
                        "a constant that holds the lowest or the greatest float",
                        "values that a scale can cover")
                .notes.emplace_back("for a mask in front of a softmax, a value such as -100 does as well");
        }
    }
}

TargetRecord quantizer(bool byChannel) {
    TargetRecord target = luci();
    target.label = "circle-quantizer";
    target.quantizes = true;
    target.name = byChannel ? target.label : target.label + ":layer";
    target.description =
        fmt::format("ONE's quantiser, on a float model, by {}", byChannel ? "channel" : "layer");
    target.tensorListLimits.emplace_back(exporterLimit(Severity::Error));
    addConstantInputs(target);
    addVerifiedTypes(target);
    addWeights(target, byChannel);
    target.takes({ADD,     ADD_N,         BATCH_MATMUL, DIV,          FLOOR_DIV, FLOOR_MOD,
                  MAXIMUM, MINIMUM,       MUL,          POW,          SUB,       EQUAL,
                  GREATER, GREATER_EQUAL, LESS,         LESS_EQUAL,   NOT_EQUAL, SELECT_V2,
                  GATHER,  BROADCAST_TO,  SLICE,        STRIDED_SLICE},
                 {refuseExtremes});
    target.takes({SLICE}, {forTypes(0, FLOAT32,
                                    {caveat("gives its output a scale of its own, which a kernel that copies "
                                            "bytes ignores; STRIDED_SLICE keeps the scale")})});
    return target;
}

} // namespace

TargetRecord circleQuantizer() {
    TargetRecord target = quantizer(true);
    target.variant = [](std::string_view text) {
        return text == "layer" ? std::optional(quantizer(false)) : std::nullopt;
    };
    return target;
}

} // namespace circlet::targets
