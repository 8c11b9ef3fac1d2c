// TensorFlow Lite for Microcontrollers, from its allocator and its reference kernels at the modelled commit.
// It ignores the versions of operators, and runs every tensor at its stored shape.
#include "core/targets/builtin/tflite_micro.h"

#include "core/base/text.h"
#include "core/findings/metadata_health.h"
#include "core/formats/metadata/entries.h"
#include "core/targets/kernel_limits.h"

#include <limits>

namespace circlet::targets {
namespace {

using namespace verifier;
using enum TensorType;
using enum BuiltinOperator;

constexpr TypeSet signedReals = floatOrInt8 | INT16;
constexpr TypeSet narrow{INT8, INT16};

void checkStorage(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const auto refuse = [&](std::string_view field, std::string_view how, std::string advice) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, field),
                   "the data of {} {}, which TFLite Micro cannot read", labelOf(model, id), how)
            .notes = {std::move(advice)};
    };
    if (tensor.sparsity) {
        refuse("sparsity", "is sparse", "export it dense");
    } else if (tensor.externalBuffer != 0 ||
               (model.contains(tensor.buffer) &&
                model.buffer(tensor.buffer).placement == Placement::AfterFlatBuffer)) {
        refuse("buffer", "lies outside the FlatBuffer", "export the model with its weights inside");
    }
}

void checkMemoryPlan(const Model& model, Problems& problems) {
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (const auto misfit = misfitOfMemoryPlan(model, entries[index])) {
            problems
                .error(Code::TARGET_METADATA, {.field = fmt::format("metadata[{}]", index)},
                       "metadata {} has {}, so TFLite Micro refuses the file", inQuotes(entries[index].name),
                       *misfit)
                .notes = {"without the entry, the runtime plans the memory itself"};
        }
    }
}

void addKernelTypes(TargetRecord& target) {
    kernels(target, 0, FLOAT32, {CEIL, COS, EXP, FLOOR, FLOOR_DIV, FLOOR_MOD, L2_POOL_2D, LOG, NEG, ROUND});
    kernels(target, 0, FLOAT32, {SIN, SQRT, SQUARE});
    kernels(target, 0, floatOrInt8, {ADD_N, ARG_MAX, ARG_MIN, CUMSUM, ELU, GATHER, GATHER_ND, HARD_SWISH});
    kernels(target, 0, floatOrInt8, {BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND, DEPTH_TO_SPACE, SPACE_TO_DEPTH});
    kernels(target, 0, floatOrInt8,
            {L2_NORMALIZATION, LOG_SOFTMAX, MIRROR_PAD, REDUCE_MAX, REDUCE_MIN, RESIZE_BILINEAR});
    kernels(target, 1, floatOrInt8, {EMBEDDING_LOOKUP});
    kernels(target, 0, floatOrInt8 | INT32, {DIV});
    kernels(target, 1, floatOrInt8 | INT32, {FILL});
    kernels(target, 0, floatOrInt8 | wideIntegers, {LESS, LESS_EQUAL, GREATER_EQUAL, ZEROS_LIKE});
    kernels(target, 0, floatOrInt8 | wideIntegers | BOOL, {EQUAL, NOT_EQUAL});
    kernels(target, 0, signedReals, {ABS, RSQRT, RELU, RELU6, LEAKY_RELU, PRELU, LOGISTIC, TANH, SOFTMAX});
    kernels(target, 0, signedReals,
            {AVERAGE_POOL_2D, MAX_POOL_2D, MEAN, SUM, EXPAND_DIMS, TRANSPOSE, RESIZE_NEAREST_NEIGHBOR});
    kernels(target, 1, signedReals, {SELECT_V2});
    kernels(target, 0, signedReals | INT32,
            {ADD, SUB, MUL, SQUARED_DIFFERENCE, PAD, PADV2, SPLIT_V, UNPACK, DYNAMIC_UPDATE_SLICE});
    kernels(target, 1, signedReals | INT32, {SPLIT});
    kernels(target, 0, signedReals | INT32 | BOOL, {SLICE, STRIDED_SLICE});
    kernels(target, 0, signedReals | wideIntegers, {GREATER, MAXIMUM, MINIMUM, PACK});
    kernels(target, 0, signedReals | wideIntegers | BOOL, {CONCATENATION});
    kernels(target, 0, numbers | BOOL, {REVERSE_V2});
    kernels(target, 0, quantizable, {DEQUANTIZE});
    const TypeSet castable = signedReals | INT32 | UINT32;
    target.takes({CAST}, {typeIn(0, castable | BOOL), typeIn(output, castable)});
    target.takes({QUANTIZE}, {typesAre({0, output}, {{{FLOAT32, INT32}, narrow},
                                                     {INT16, narrow | INT32},
                                                     {INT8, quantizable | INT32},
                                                     {UINT8, INT8}}),
                              oneScale(output)});

    kernels(target, output, INT32, {ARG_MAX, ARG_MIN, SHAPE});
    kernels(target, 0, INT32, {EMBEDDING_LOOKUP, SPLIT});
    kernels(target, 1, INT32,
            {ARG_MAX, ARG_MIN, CUMSUM, EXPAND_DIMS, GATHER, GATHER_ND, PAD, PADV2, REVERSE_V2});
    kernels(target, 1, INT32,
            {MEAN, SUM, REDUCE_ALL, REDUCE_MAX, REDUCE_MIN, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR});
    target.takes({STRIDED_SLICE}, {typeIn(1, INT32), typeIn(2, INT32), typeIn(3, INT32)});
}

void addLayers(TargetRecord& target) {
    const std::string_view noHybrids =
        "it has no hybrid kernels: quantise the activations too, or widen the weights";
    const auto notHybrid = [&](int data, int weights) {
        return forTypes(data, FLOAT32,
                        {advised(noHybrids, {typesAre({data, weights}, {{FLOAT32, FLOAT32}})})});
    };
    const auto isNotFloat = [](const Candidate& candidate) {
        const Tensor* data = candidate.tensor(candidate.definition.slotOf(Role::Data));
        return data != nullptr && data->type != FLOAT32;
    };
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED},
                 {notHybrid(0, 1),
                  where(isNotFloat, {typesAre({0, 1, 2}, {{FLOAT32, FLOAT32, FLOAT32},
                                                          {INT8, {INT8, INT4}, INT32},
                                                          {INT16, INT8, wideIntegers}})}),
                  forTypes(0, narrow, {scaled(0), scaled(1), scaled(output)})});
    target.takes({FULLY_CONNECTED}, {forTypes(0, INT8, {forTypes(1, INT4, {oneScale(1)})}),
                                     forTypes(0, INT8, {typeIn(output, INT8)})});
    target.takes({TRANSPOSE_CONV},
                 {notHybrid(2, 1),
                  where(isNotFloat, {typesAre({2, 1}, {{FLOAT32, FLOAT32}, {narrow, INT8}})}),
                  forTypes(2, narrow, {scaled(1)})});
    target.takes({BATCH_MATMUL}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}, {INT8, INT8}, {INT16, INT16}}),
                                  rankIn(eachInput, 2, 5)});
    target.takes({SVDF}, {typesAre({0, 1, 2}, {{FLOAT32, FLOAT32, FLOAT32}, {INT8, INT8, narrow}})});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM},
                 {typesAre({0, 4}, {{FLOAT32, FLOAT32}, {narrow, INT8}}), rankIn(0, 3, 3),
                  advised("build the LSTM with an input gate of its own", {present(1)}),
                  absent(9, 11, "an LSTM without peepholes"), absent(16, 17, "an LSTM without a projection"),
                  absent(20, 23, "an LSTM without layer normalisation")});
    target.takes({ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D}, {ignoresCurves()});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED}, {ignoresCurves()});
    target.takes({CONCATENATION, L2_NORMALIZATION}, {fusesUpTo(Activation::NONE)});
}

void checkPlainIntegers(Candidate& candidate) {
    for (const int slot : {0, 1}) {
        if (const Tensor* tensor = candidate.tensor(slot); tensor != nullptr && tensor->isQuantized()) {
            candidate.refuse(Code::TARGET_QUANTIZATION, slot, "INT32 with a scale", "plain integers")
                .notes = {"remove the scale, or compute in INT16"};
        }
    }
}

void addQuantization(TargetRecord& target) {
    target.takes({ABS, RSQRT, RELU, LOGISTIC, TANH, SOFTMAX}, {forTypes(0, INT16, {symmetric(0)})});
    target.takes({ABS, RSQRT, RELU}, {centredInt16(output)});
    target.takes({MUL, SQUARED_DIFFERENCE, BATCH_MATMUL, CONCATENATION},
                 {forTypes(0, INT16, {symmetric(eachInput), symmetric(output)})});
    target.takes({ADD}, {forTypes(output, narrow, {scaled(output)})});
    target.takes({ABS, RSQRT}, {forTypes(0, INT8, {scaled(0), scaled(output)})});
    target.takes({ADD, SUB, DIV}, {forTypes(output, INT32, {checkPlainIntegers})});
    target.takes({AVERAGE_POOL_2D, MAX_POOL_2D}, {poolsOnOneScale()});
    target.takes({CONCATENATION}, {forTypes(0, INT8, {quantizedAs(eachInput, output)})});
    target.takes({ADD_N}, {forTypes(0, INT8, {quantizedAs(eachInput, 0)})});
    target.takes({REDUCE_MAX, REDUCE_MIN}, {forTypes(0, INT8, {quantizedAs(output, 0)})});
    target.takes({PADV2}, {forTypes(0, INT8, {quantizedAs(2, output)})});
    target.takes({PRELU}, {forTypes(0, INT16, {typeIn(1, INT8)})});
    target.takes({EMBEDDING_LOOKUP}, {forTypes(output, FLOAT32, {forTypes(1, INT8, {symmetric(1)})})});
    target.takes({LOG_SOFTMAX}, {forTypes(0, INT8, {quantizedWith(output, 16.0F / 256, 127)})});
    target.takes({LOGISTIC, TANH}, {forTypes(0, INT16, {quantizedWith(output, 1.0F / 32768, 0, 0.001)})});
    // It looks only at the zero point.
    target.takes(
        {LOGISTIC},
        {forTypes(0, INT8, {quantizedWith(output, 1.0F / 256, -128, std::numeric_limits<double>::max())})});
    target.takes({SOFTMAX},
                 {forTypes(0, INT16, {quantizedWith(output, 1.0F / 32768, 0, 0.001)}),
                  forTypes(0, INT8,
                           {forTypes(output, INT8, {quantizedWith(output, 1.0F / 256, -128)}),
                            forTypes(output, INT16, {quantizedWith(output, 1.0F / 65536, -32768, 0.001)})})});
}

bool hasKnownSize(const Candidate& /*candidate*/, const Shape& shape) {
    return shape == Shape{0} || std::ranges::all_of(shape, [](std::int64_t size) { return size > 0; });
}

void addShapes(TargetRecord& target) {
    target.takes({LOGICAL_AND, LOGICAL_OR, LOGICAL_NOT, BROADCAST_ARGS});
    target.takes({BROADCAST_TO, EXPAND_DIMS, PAD, PADV2, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, TRANSPOSE},
                 {constant(1)});
    target.takes({FILL, SPLIT}, {constant(0)});
    target.takes({SPLIT_V}, {constant(2)});
    target.takes({STRIDED_SLICE}, {constant(1), constant(2), constant(3), rankIn(0, 0, 4),
                                   ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")});
    target.takes({L2_NORMALIZATION}, {rankIn(0, 0, 4)});
    target.takes({BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND}, {rankIn(0, 3, 4)});
    target.takes({PAD, PADV2, SLICE, TRANSPOSE}, {rankIn(0, 0, 5)});
    target.takes({BROADCAST_TO}, {ranksUpTo(5)});
    target.takes({FILL}, {rankIn(1, 0, 0)});
    target.takes({CONCATENATION}, {atMostInputs(10)});
    // A kernel keeps a shape in an array of six. Those below copy bytes, and look at no shape.
    target.limitEach({ranksUpTo(6)});
    target.takes({RESHAPE, SQUEEZE, IF, WHILE, CALL_ONCE, VAR_HANDLE, READ_VARIABLE, ASSIGN_VARIABLE});
    target.takes(
        {CUSTOM},
        {customCodeIn(microCustomCodes(),
                      "register its kernel with the resolver's AddCustom, and list it in a device profile")});
    target.limitEach({advised("give the model's inputs fixed sizes, and remove what makes an empty tensor",
                              {shapeFits(eachOutput, hasKnownSize, "sizes of 1 or more")})});
}

} // namespace

std::vector<std::string> microCustomCodes() {
    return {"TFLite_Detection_PostProcess",
            "CIRCULAR_BUFFER",
            "TFLM_DECODE",
            "ethos-u",
            "SignalDelay",
            "SignalEnergy",
            "SignalFftAutoScale",
            "SignalFilterBank",
            "SignalFilterBankLog",
            "SignalFilterBankSquareRoot",
            "SignalFilterBankSpectralSubtraction",
            "SignalFramer",
            "SignalIrfft",
            "SignalOverlapAdd",
            "SignalPCAN",
            "SignalRfft",
            "SignalStacker",
            "SignalWindow"};
}

TargetRecord tfliteMicro() {
    TargetRecord target{.name = "tflite-micro",
                        .label = "TFLite Micro",
                        .description = "TensorFlow Lite for Microcontrollers, with its reference kernels",
                        .followedPlan = formats::memoryPlanName,
                        .types = numbers | TypeSet{FLOAT16, BFLOAT16, FLOAT64, INT4, UINT16, UINT32, UINT64,
                                                   BOOL, RESOURCE, COMPLEX64, COMPLEX128},
                        .tensorLimits = {checkStorage},
                        .modelLimits = {checkMemoryPlan}};
    for (const auto add : {addKernelTypes, addLayers, addQuantization, addShapes}) {
        add(target);
    }
    return target;
}

} // namespace circlet::targets
