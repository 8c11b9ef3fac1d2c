// TFLite's limits on operators with weights, windows or state.
#include "core/base/text.h"
#include "core/targets/builtin/tflite/kernels.h"

#include <cmath>

namespace circlet::targets::lite {
namespace {

using enum TensorType;
using enum BuiltinOperator;

constexpr int weights = 1;
constexpr TypeSet signedWeights{INT8, INT4};
constexpr std::string_view biasTypeField = "quantized_bias_type";
constexpr std::string_view misreads = "reads the bytes as another type";

int dataSlot(const Candidate& candidate) {
    return candidate.definition.slotOf(Role::Data);
}

int biasSlot(const Candidate& candidate) {
    return candidate.definition.slotOf(Role::Bias);
}

bool hasType(const Candidate& candidate, Slot slot, TypeSet types) {
    return candidate.tensor(slot) != nullptr && types.contains(candidate.tensor(slot)->type);
}

std::size_t weightScales(const Candidate& candidate) {
    const Tensor* filter = candidate.tensor(weights);
    return filter != nullptr && filter->isQuantized() ? filter->quantization->scale.size() : 0;
}

bool hasOneWeightScale(const Candidate& candidate) {
    return weightScales(candidate) == 1;
}

bool isHybrid(const Candidate& candidate) {
    return hasType(candidate, dataSlot(candidate), FLOAT32) && hasType(candidate, weights, bytes | INT4);
}

bool isNotHybrid(const Candidate& candidate) {
    return !isHybrid(candidate);
}

/// Only the signed schemes have a scale for each channel. ONE's UINT8 and INT16 models often do too.
bool hasUnsignedChannels(const Candidate& candidate) {
    return hasType(candidate, dataSlot(candidate), UINT8) || !hasType(candidate, weights, signedWeights);
}

/// The kernel holds the bias's scale against the product of the other two, in steps of the output.
void checkBiasScale(Candidate& candidate) {
    constexpr double mostSteps = 0.02;
    const int bias = biasSlot(candidate);
    const double product = double{candidate.grid(dataSlot(candidate)).scale} * candidate.grid(weights).scale;
    const float scale = candidate.grid(bias).scale;
    const float step = candidate.grid(output).scale;
    if (candidate.tensor(bias) != nullptr && step > 0 && std::abs(product - scale) / step > mostSteps) {
        candidate.refuse(
            Code::TARGET_QUANTIZATION, bias, fmt::format("quantised with the scale {}", scale),
            fmt::format("{}, the input's scale times the weights'", static_cast<float>(product)));
    }
}

/// With a scale for each channel, the kernel sees no zero point.
void checkBiasZeroPoint(Candidate& candidate) {
    if (const int bias = biasSlot(candidate); candidate.grid(bias).zeroPoint != 0) {
        candidate.refuse(Code::TARGET_QUANTIZATION, bias, "quantised with a zero point", "a zero point of 0");
    }
}

/// With INT16 activations, the option decides how the bias is read. Left at its default, it means INT64.
void checkBiasOption(Candidate& candidate) {
    const auto stated = candidate.options.choice<TensorType>(biasTypeField);
    const Tensor* bias = candidate.tensor(biasSlot(candidate));
    const TensorType wanted = bias != nullptr ? bias->type : stated == INT32 ? INT32 : INT64;
    if (!wideIntegers.contains(wanted) || wanted == (stated == FLOAT32 ? INT64 : stated)) {
        return;
    }
    Diagnostic& problem = candidate.refuseOption(biasTypeField, nameOf(wanted) + ", the type of the bias");
    problem.remedy.value = FieldValue(wanted);
    if (stated == FLOAT32) {
        tolerate(problem, "reads the bias as INT64");
    }
}

/// For the operators that add integer products to a bias.
Limit accumulates(int data, int bias) {
    return all({forTypes(data, quantizable,
                         {scaled(data), where(hasUnsignedChannels, {oneScale(weights)}),
                          clampNeedsScale(quantizable)}),
                forTypes(data, FLOAT32, {typeIn(bias, FLOAT32)})});
}

void checkGroupedHybrid(Candidate& candidate) {
    const Tensor* input = candidate.tensor(0);
    const Tensor* filter = candidate.tensor(weights);
    if (input->shape.size() == 4 && filter->shape.size() == 4 && input->shape[3] != filter->shape[3] &&
        filter->shape[0] > 1 && hasOneWeightScale(candidate)) {
        tolerate(candidate.refuse(Code::TARGET_QUANTIZATION, weights, "quantised with one scale",
                                  "one for each output channel, with groups and a FLOAT32 input"),
                 "reads past the end of the scales");
    }
}

void checkDepthwiseHybrid(Candidate& candidate) {
    const Tensor* filter = candidate.tensor(weights);
    if (!hasOneWeightScale(candidate) || filter->shape.size() != 4 || filter->shape[3] == 1) {
        return;
    }
    Diagnostic& problem = candidate.refuse(Code::TARGET_QUANTIZATION, weights, "quantised with one scale",
                                           "one for each channel, with a FLOAT32 input");
    const auto axis = static_cast<std::size_t>(filter->quantization->quantizedDimension);
    if (axis < 4 && filter->shape[axis] == 1) {
        tolerate(problem, "reads past the end of the scales");
    }
}

void addConvolutions(TargetRecord& target) {
    const Limit centredEnds = all({symmetric(0), symmetric(output)});
    const Limit biasOfBytes = all({typeIn(2, INT32), checkBiasZeroPoint});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D},
                 {typeIn(0, reals), present(2), accumulates(0, 2), ignoresCurves(),
                  forTypes(0, bytes, {biasOfBytes}),
                  forTypes(0, UINT8, {where(hasOneWeightScale, {checkBiasScale})}),
                  forTypes(0, INT16, {centredEnds, checkBiasZeroPoint})});

    const Limit fitsInput = typesAre(
        {0, weights}, {{FLOAT32, floatOrBytes | INT4}, {UINT8, UINT8}, {{INT8, INT16}, signedWeights}});
    target.takes({CONV_2D}, {forTypes(0, reals, {tolerated(misreads, {fitsInput})}),
                             forTypes(0, {INT8, INT16}, {symmetric(weights)}),
                             forTypes(0, INT16, {typeIn(2, wideIntegers), checkBiasOption}),
                             where(isHybrid, {checkGroupedHybrid})});

    target.takes({DEPTHWISE_CONV_2D},
                 {forTypes(0, floatOrBytes,
                           {typesAre({0, weights},
                                     {{FLOAT32, {FLOAT32, INT8}}, {UINT8, UINT8}, {INT8, signedWeights}})}),
                  forTypes(0, INT16, {tolerated(misreads, {typeIn(weights, INT8)}), typeIn(2, INT64)}),
                  forTypes(weights, signedWeights, {tolerated("takes them for 0", {symmetric(weights)})}),
                  forTypes(0, FLOAT32, {forTypes(weights, INT8, {checkDepthwiseHybrid})}), rankIn(2, 1, 1)});

    const Limit fitsTransposed =
        typesAre({2, weights}, {{FLOAT32, {FLOAT32, INT8}}, {UINT8, UINT8}, {INT8, INT8}});
    target.takes({TRANSPOSE_CONV},
                 {typeIn(0, INT32), typeIn(2, reals), accumulates(2, 3), ignoresCurves(),
                  forTypes(2, floatOrBytes,
                           {typeIn(weights, floatOrBytes),
                            forTypes(weights, floatOrBytes, {tolerated(misreads, {fitsTransposed})})}),
                  forTypes(2, bytes, {typeIn(3, INT32)}), forTypes(2, {INT8, INT16}, {checkBiasZeroPoint}),
                  forTypes(weights, INT8, {tolerated("takes them for 0", {symmetric(weights)})}),
                  forTypes(2, UINT8, {where(hasOneWeightScale, {checkBiasScale})}),
                  forTypes(2, INT16,
                           {typeIn(weights, INT8), typeIn(3, wideIntegers), symmetric(2), symmetric(output),
                            checkBiasOption})});

    target.takes({CONV_3D}, {typeIn(eachInput, FLOAT32), ignoresCurves()});
    target.takes({CONV_3D_TRANSPOSE}, {typeIn(0, INT32), typeIn(1, FLOAT32), typeIn(2, FLOAT32),
                                       typeIn(3, FLOAT32), ignoresCurves()});
}

void checkSparseWeights(Candidate& candidate) {
    const Tensor* matrix = candidate.tensor(weights);
    if (matrix == nullptr || !matrix->sparsity || isHybrid(candidate)) {
        return;
    }
    const std::vector<SparseLevel>& levels = matrix->sparsity->levels;
    const bool isFloat32 = matrix->type == FLOAT32;
    const bool byRows = levels.size() >= 2 && levels[0].format == DimensionType::DENSE &&
                        levels[1].format == DimensionType::SPARSE_CSR;
    const bool hasBlocks = levels.size() == 3 && levels[2].denseSize == (isFloat32 ? 4 : 16);
    if (!byRows || !(hasBlocks || (isFloat32 && levels.size() == 2))) {
        candidate
            .refuse(Code::TARGET_DATA, weights, "sparse in another way",
                    isFloat32 ? "compressed rows, of single elements or blocks of 1×4"
                              : "compressed rows of blocks of 1×16")
            .notes = {"put a DENSIFY before it, or export it dense"};
    }
}

void checkRowScales(Candidate& candidate) {
    if (const int axis = candidate.tensor(weights)->quantization->quantizedDimension; axis != 0) {
        candidate.refuse(Code::TARGET_QUANTIZATION, weights,
                         fmt::format("quantised along dimension {}", axis), "one scale, or one for each row");
    }
}

void addProducts(TargetRecord& target) {
    const auto hasNoChannels = [](const Candidate& candidate) { return weightScales(candidate) <= 1; };
    // Shuffled weights need a second one to work in.
    const auto hasOneOutput = [](const Candidate& candidate) { return candidate.op.outputs.size() == 1; };
    const Limit fitsInput = typesAre({0, weights}, {{UINT8, UINT8}, {{INT8, INT16}, signedWeights}});
    target.takes(
        {FULLY_CONNECTED},
        {typesAre({0, weights}, {{FLOAT32, floatOrBytes | INT4}, {quantizable, bytes | INT4}}),
         accumulates(0, 2), forTypes(weights, INT4, {symmetric(weights)}), checkSparseWeights,
         where(hasOneOutput, {advised("export it with plain weights", {optionIs("weights_format", 0)})}),
         forTypes(0, quantizable,
                  {forTypes(weights, bytes | INT4, {tolerated(misreads, {fitsInput})}),
                   typeIn(2, wideIntegers), typeIn(output, quantizable),
                   where(hasNoChannels, {checkBiasScale})}),
         forTypes(0, bytes, {forTypes(2, INT64, {tolerated(misreads, {typeIn(2, INT32)})})}),
         forTypes(0, INT8,
                  {forTypes(weights, INT8, {tolerated("may take them for 0", {symmetric(weights)})})}),
         forTypes(0, INT16, {forTypes(output, INT16, {symmetric(0), symmetric(output), checkBiasOption})}),
         where(isNotHybrid, {fusesUpTo(Activation::RELU6)})});

    target.takes({BATCH_MATMUL},
                 {typesAre({0, 1}, {{FLOAT32, {FLOAT32, INT8}}, {INT8, INT8}, {INT16, INT16}}),
                  rankIn(eachInput, 2, 5), forTypes(0, INT16, {symmetric(eachInput), symmetric(output)})});

    const auto hasChannels = [](const Candidate& candidate) { return weightScales(candidate) > 1; };
    target.takes({EMBEDDING_LOOKUP},
                 {typeIn(0, INT32), typeIn(weights, floatOrBytes | INT4),
                  forTypes(output, FLOAT32, {forTypes(weights, bytes | INT4, {symmetric(weights)})}),
                  where(hasChannels, {typeIn(output, FLOAT32), checkRowScales})});
}

void addWindows(TargetRecord& target) {
    kernels(target, 0, reals, {AVERAGE_POOL_2D, MAX_POOL_2D, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR});
    kernels(target, 0, FLOAT32, {L2_POOL_2D});
    kernels(target, 1, INT32, {RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR});
    target.takes({AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D}, {ignoresCurves()});
    target.takes(
        {AVERAGE_POOL_2D, MAX_POOL_2D, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR},
        {forTypes(0, quantizable, {tolerated("works on the stored numbers", {quantizedAs(output, 0)})})});
    target.takes({AVERAGE_POOL_2D}, {clampNeedsScale(UINT8)});
    target.takes({NON_MAX_SUPPRESSION_V4, NON_MAX_SUPPRESSION_V5},
                 {typeIn(0, FLOAT32), typeIn(1, FLOAT32), typeIn(2, INT32), typeIn(3, FLOAT32),
                  typeIn(5, FLOAT32), rankIn(2, 0, 0), rankIn(3, 0, 0), rankIn(4, 0, 0), rankIn(5, 0, 0)});
}

/// The slots from `first` to `last` have this type.
Limit typesFrom(int first, int last, TypeSet types) {
    std::vector<Limit> limits;
    for (int slot = first; slot <= last; ++slot) {
        limits.push_back(typeIn(slot, types));
    }
    return all(std::move(limits));
}

/// One direction of an LSTM, whose weights start at input `first`: 8 matrices, 3 peepholes, 4 biases and
/// the projection's matrix and bias.
Limit lstmCell(int first) {
    const int forget = first + 1;
    const auto allIn = [&](TensorType type) {
        return forTypes(forget, type,
                        {typesFrom(first, first + 7, type), typeIn(first + 15, type),
                         forTypes(0, FLOAT32, {typesFrom(first + 8, first + 10, type)})});
    };
    const auto biases = [&](TensorType type) {
        return all({typesFrom(first + 11, first + 14, type), typeIn(first + 16, type)});
    };
    return all(
        {typeIn(forget, floatOrBytes), allIn(FLOAT32), allIn(INT8), allIn(UINT8),
         forTypes(0, FLOAT32, {biases(FLOAT32)}),
         forTypes(0, INT8, {typeIn(forget, INT8), typesFrom(first + 8, first + 10, INT16), biases(INT32)})});
}

bool isFullLstm(const Candidate& candidate) {
    return candidate.op.inputs.size() >= 20;
}

/// Optional inputs are listed as omitted, and not left off.
Limit listsInputs(std::vector<std::size_t> counts) {
    return [counts = std::move(counts)](Candidate& candidate) {
        const std::size_t count = candidate.op.inputs.size();
        if (std::ranges::count(counts, count) == 0 && count < counts.back()) {
            candidate.refuse(Code::TARGET_INPUTS, int(count), "left off the list",
                             fmt::format("{} inputs, with -1 for those that are omitted", counts.back()));
        }
    };
}

bool normalises(const Candidate& candidate) {
    return !candidate.at(21).isNone();
}

void checkClips(Candidate& candidate) {
    for (const std::string_view field : {"cell_clip", "proj_clip"}) {
        if (candidate.options.real(field) < 0) {
            candidate.refuseOption(field, "0, for no clipping, or more").notes = {"set it to 0"};
        }
    }
}

void checkIntermediates(Candidate& candidate) {
    const std::size_t count = candidate.op.extras().intermediates.size();
    if (count != 5 && (count != 12 || candidate.definition.opcode != LSTM)) {
        candidate
            .refuse(Code::TARGET_QUANTIZATION, 0,
                    "INT8, with " + counted(std::int64_t(count), "intermediate"),
                    "5 intermediate tensors, which hold the scales of the gates")
            .notes = {"quantise it with TensorFlow's converter, which measures those"};
    }
}

void addRecurrence(TargetRecord& target) {
    const Limit bothMatrices = typesAre({1, 2}, {{FLOAT32, FLOAT32}, {INT8, INT8}, {UINT8, UINT8}});
    target.takes({RNN, UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN},
                 {typeIn(0, FLOAT32), bothMatrices});
    target.takes({BIDIRECTIONAL_SEQUENCE_RNN}, {listsInputs({12})});
    target.takes(
        {SVDF}, {typesAre({0, 1}, {{FLOAT32, floatOrBytes}, {INT8, INT8}}),
                 forTypes(0, INT8,
                          {scaled(0), scaled(1), scaled(2), scaled(4), scaled(output), typeIn(2, INT16),
                           typeIn(4, INT16),
                           advised("run it in float", {optionIs(fusedActivationField, Activation::RELU)})})});
    target.takes(
        {LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM},
        {where(isFullLstm,
               {typeIn(0, {FLOAT32, INT8}), lstmCell(1), listsInputs({20, 24}), checkClips,
                where(normalises, {advised("normalise every gate, or none", {present(22), present(23)})}),
                forTypes(0, FLOAT32, {typesFrom(20, 23, FLOAT32)}),
                forTypes(0, INT8, {typesFrom(20, 23, INT16), checkIntermediates})})});
    target.takes({BIDIRECTIONAL_SEQUENCE_LSTM},
                 {typeIn(0, FLOAT32), lstmCell(1), lstmCell(18), listsInputs({48}), checkClips});
}

/// Kernels that take FLOAT32 input with INT8 weights multiply by the stored numbers.
void addHybridKernels(TargetRecord& target) {
    const auto centred = [](int slot) {
        return forTypes(0, FLOAT32,
                        {forTypes(slot, INT8, {tolerated("takes them for 0", {symmetric(slot)})})});
    };
    target.takes({CONV_2D, FULLY_CONNECTED, BATCH_MATMUL}, {centred(weights)});
    for (int slot = 1; slot < 48; ++slot) { // The most inputs that any of them has.
        target.takes({SVDF, RNN, UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN, LSTM,
                      UNIDIRECTIONAL_SEQUENCE_LSTM, BIDIRECTIONAL_SEQUENCE_LSTM},
                     {centred(slot)});
    }
}

} // namespace

void addLayerLimits(TargetRecord& target) {
    for (const auto add : {addConvolutions, addProducts, addWindows, addRecurrence, addHybridKernels}) {
        add(target);
    }
}

} // namespace circlet::targets::lite
