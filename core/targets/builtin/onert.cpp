// ONE's runtime, from its loader, its validators and the kernels of its cpu back end at the modelled commit.
#include "core/base/text.h"
#include "core/targets/kernel_limits.h"

namespace circlet::targets {
namespace {

using namespace verifier;
using enum TensorType;
using enum BuiltinOperator;

void checkQuantization(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const Quantization& quantization = *tensor.quantization;
    if (quantization.details.kind == QuantizationDetails::Kind::Custom) {
        problems
            .error(Code::TARGET_QUANTIZATION, placeOf(model, id, "quantization"),
                   "{} has custom quantisation, which onert cannot read", labelOf(model, id))
            .notes = {"quantise it with a scale and a zero point"};
    } else if (tensor.type == INT16 &&
               std::ranges::any_of(quantization.zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        problems
            .error(Code::TARGET_QUANTIZATION, placeOf(model, id, "zero_point"),
                   "{} is INT16 with a zero point; onert needs zero points of 0", labelOf(model, id))
            .notes = {"quantise INT16 tensors symmetrically"};
    }
}

void checkStorage(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const auto isWide = [](const SparseLevel& level) {
        return level.indices.width == SparseIndices::Width::Int32;
    };
    if (model.contains(tensor.buffer) &&
        model.buffer(tensor.buffer).placement == Placement::AfterFlatBuffer) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, "buffer"),
                   "the data of {} lies after the FlatBuffer, where onert does not look", labelOf(model, id))
            .notes = {
            "a model that needs this is too large for one onert file; split it, or quantise its weights"};
    }
    if (tensor.sparsity && std::ranges::any_of(tensor.sparsity->levels, isWide)) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, "sparsity"),
                   "{} has sparse indices of 32 bits; onert needs 8 or 16", labelOf(model, id))
            .notes = {"export it dense, or with narrower indices"};
    }
    static const schema::Table& fields = schema::table("Tensor");
    if (tensor.name.empty() && !tensor.emptySlots.has(fields.find("name")->slot)) {
        problems.error(Code::TARGET_DATA, placeOf(model, id, "name"),
                       "{} has no name field, which crashes onert", labelOf(model, id));
    }
    if (tensor.shapeSignature.empty() && !tensor.shape.empty() &&
        tensor.emptySlots.has(fields.find("shape_signature")->slot)) {
        problems.error(Code::TARGET_SHAPE, placeOf(model, id, "shape_signature"),
                       "{} has an empty shape_signature, so onert takes it for a scalar", labelOf(model, id));
    }
    if (tensor.quantization) {
        checkQuantization(model, id, problems);
    }
}

void checkMetadata(const Model& model, Problems& problems) {
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const BufferId id = entries[index].buffer;
        if (model.contains(id) && model.buffer(id).placement != Placement::Inline) {
            problems.error(Code::TARGET_METADATA, {.field = fmt::format("metadata[{}]", index)},
                           "metadata {} has no data inside the FlatBuffer, so onert refuses the file",
                           inQuotes(entries[index].name));
        }
    }
}

void noBias(Candidate& candidate) {
    if (candidate.op.inputs.size() > 3) {
        candidate.refuse(Code::TARGET_INPUTS, 3, "listed", "three inputs, without a bias").notes = {
            "add the bias with an ADD after it"};
    }
}

void addKernelTypes(TargetRecord& target) {
    constexpr TypeSet floatOrUnsigned{FLOAT32, UINT8};
    kernels(target, 0, FLOAT32, {ABS, COS, EXP, FLOOR, LOG, ROUND, RSQRT, SIN, SQRT, SQUARE, DIV, POW});
    kernels(target, 0, FLOAT32, {ELU, GELU, LEAKY_RELU, RELU, RELU6, RELU_N1_TO_1, SQUARED_DIFFERENCE});
    kernels(target, 0, FLOAT32, {ATTENTION, REVERSE_V2, RMS_NORM, ROPE, TILE});
    kernels(target, 1, FLOAT32, {SELECT, SELECT_V2});
    kernels(target, 2, FLOAT32, {ONE_HOT});
    kernels(target, 0, floatOrUnsigned,
            {LOGISTIC, TANH, LOG_SOFTMAX, L2_NORMALIZATION, MAXIMUM, MEAN, SLICE});
    kernels(target, 0, floatOrUnsigned, {BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND, SPACE_TO_DEPTH});
    kernels(target, 0, floatOrUnsigned | INT32, {MINIMUM, SUM, TOPK_V2, TRANSPOSE});
    kernels(target, 0, floatOrUnsigned | INT16, {DYNAMIC_UPDATE_SLICE});
    kernels(target, 0, floatOrUnsigned | wideIntegers, {SPLIT_V});
    kernels(target, 1, floatOrUnsigned | wideIntegers, {SPLIT});
    kernels(target, 0, floatOrUnsigned | wideIntegers | BOOL,
            {EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL});
    kernels(target, 0, floatOrBytes, {AVERAGE_POOL_2D, MAX_POOL_2D, PAD, PADV2, RESIZE_BILINEAR, SOFTMAX});
    kernels(target, 0, floatOrBytes | INT32, {ARG_MAX, ARG_MIN});
    kernels(target, 0, floatOrBytes | wideIntegers, {ADD, SUB, DEPTH_TO_SPACE});
    kernels(target, 0, floatOrBytes | wideIntegers | BOOL, {MUL});
    kernels(target, 0, {FLOAT32, INT32},
            {ADD_N, FLOOR_DIV, PACK, RANGE, REDUCE_MAX, REDUCE_PROD, UNPACK, ZEROS_LIKE});
    kernels(target, 0, {FLOAT32, INT32, UINT32}, {BROADCAST_TO});
    kernels(target, 0, {FLOAT32, INT64}, {FLOOR_MOD});
    kernels(target, 0, wideIntegers | FLOAT32, {NEG});
    kernels(target, 1, wideIntegers | FLOAT32, {FILL});
    kernels(target, 0, wideIntegers | FLOAT32 | INT16, {STRIDED_SLICE});
    kernels(target, 0, numbers, {CONCATENATION});
    kernels(target, 0, quantizable, {DEQUANTIZE});
    // GGML's types, here and in FULLY_CONNECTED, go to the back end ggml.
    kernels(target, 0, {FLOAT32, UINT8, INT32, BOOL, GGML_Q4_0}, {GATHER});
    constexpr TypeSet castable{FLOAT32, UINT8, INT32, UINT32, INT64, BOOL};
    target.takes({CAST}, {typeIn(0, castable), typeIn(output, castable)});
    target.takes(
        {QUANTIZE},
        {advised("of the 8-bit types it quantises floats only to UINT8; go through that",
                 {typesAre({0, output}, {{FLOAT32, {UINT8, INT16}}, {UINT8, INT8}, {INT8, UINT8}})})});
    kernels(target, 0, INT32, {ONE_HOT});
    kernels(target, 1, INT32, {PAD, PADV2, REVERSE_V2});
    kernels(target, {1, true}, INT32, {TOPK_V2});
}

void addLayers(TargetRecord& target) {
    target.takes({CONV_2D, DEPTHWISE_CONV_2D},
                 {typesAre({0, 1}, {{FLOAT32, floatOrBytes}, {UINT8, UINT8}, {INT8, INT8}}), present(2),
                  forTypes(0, INT8, {constant(1), symmetric(1)})});
    const auto hybridFilter = [](int axis) {
        return forTypes(0, FLOAT32, {forTypes(1, bytes, {scaleForEachChannel(1, axis)})});
    };
    target.takes({CONV_2D}, {hybridFilter(0), forTypes(0, bytes, {ungrouped()}),
                             forTypes(0, FLOAT32, {forTypes(1, FLOAT32, {ungrouped()})})});
    target.takes({DEPTHWISE_CONV_2D}, {hybridFilter(3)});
    target.takes(
        {FULLY_CONNECTED},
        {typesAre({0, 1}, {{FLOAT32, floatOrBytes | GGML_Q4_0 | GGML_Q8_0}, {UINT8, UINT8}}),
         shapeFits(
             0, [](const Candidate&, const Shape& shape) { return shape.size() >= 2; }, "rank 2 or more")});
    target.takes({BATCH_MATMUL},
                 {typesAre({0, 1}, {{FLOAT32, FLOAT32}}), rankIn(eachInput, 2, 4),
                  advised("swap the operands, and transpose them and the result", {computed(0)})});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM}, {typesAre({0, 4}, {{FLOAT32, FLOAT32}})});
    target.takes({ATTENTION},
                 {sizeIs(0, 0, 1, "a batch of 1"), sizeIs(0, 1, 1, "one token"), present(eachInput)});
    target.takes(
        {ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED},
        {fusesUpTo(Activation::RELU6)});
    target.takes({CONCATENATION}, {ignores(fusedActivationField),
                                   forTypes(output, {INT8, INT16}, {quantizedAs(eachInput, output)})});
    target.takes({MAXIMUM, MINIMUM}, {forTypes(0, UINT8, {quantizedAs(eachInput, output)})});
    target.takes({PAD, PADV2}, {forTypes(0, bytes, {quantizedAs(output, 0)})});
    target.takes({TRANSPOSE}, {forTypes(0, UINT8, {quantizedAs(output, 0)})});
    target.takes({STRIDED_SLICE}, {forTypes(0, INT16, {quantizedAs(output, 0)})});
}

/// The validator of shapes passes over an operator whose result has a dynamic one.
bool hasStaticResult(const Candidate& candidate) {
    const Tensor* result = candidate.tensor(output);
    return result != nullptr && std::ranges::count(result->dims(), dynamicDim) == 0;
}

/// From rank 4, a reduction may drop height and width together, or the channels.
bool dropsKnownAxes(const Candidate& candidate, const Shape& in) {
    const Shape& out = candidate.tensor(output)->shape;
    if (in.size() != 4 || (out.size() != 2 && out.size() != 3)) {
        return true;
    }
    if (out.size() == 2) {
        return in[0] == out[0] && in[3] == out[1];
    }
    return in[0] == out[0] && ((in[1] == out[1] && in[2] == out[2]) ||
                               ((in[1] == out[1] || in[2] == out[1]) && in[3] == 1 && out[2] == 1));
}

void addShapes(TargetRecord& target) {
    target.takes({MEAN, SUM, REDUCE_PROD, REDUCE_MAX, REDUCE_ANY, REDUCE_ALL},
                 {where(hasStaticResult,
                        {rankIn(0, 0, 4),
                         advised("set keep_dims, and drop the axes with a RESHAPE",
                                 {shapeFits(0, dropsKnownAxes,
                                            "keep_dims at rank 4, unless the axes are 1 and 2, or 3")})})});
    target.takes({ADD, SUB, MUL, DIV}, {broadcastsUpTo(6)});
    target.takes({EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, FLOOR_DIV, FLOOR_MOD,
                  LOGICAL_AND, SELECT_V2},
                 {broadcastsUpTo(4)});
    target.takes(
        {LOGICAL_OR, LOGICAL_NOT, SQUEEZE, EXPAND_DIMS, SHAPE, RANK, IF, WHILE, CALL, CUSTOM, RUN_MODEL});
    target.takes({MAXIMUM, MINIMUM}, {ranksUpTo(4)});
    target.takes({BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND}, {rankIn(0, 4, 4)});
    target.takes({SPACE_TO_BATCH_ND}, {constant(1), constant(2)});
    target.takes({TRANSPOSE}, {rankIn(0, 0, 6)});
    target.takes({RANGE}, {rankIn(eachInput, 0, 0)});
    target.takes({REVERSE_V2}, {atMostValues(1, 1)});
    target.takes({GATHER}, {ignores("batch_dims")});
    target.takes({RESHAPE}, {present(1)});
    target.takes({RMS_NORM}, {rankIn(0, 3, 4)});
    target.takes({ROPE}, {rankIn(eachInput, 4, 4), optionIs("mode", RoPEMode::GPT_NEOX), readsFirstRow(1)});
    target.takes({STRIDED_SLICE},
                 {rankIn(0, 0, 5), ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")});
    target.takes({TOPK_V2}, {constant(1)});
}

/// The loader reads these, so its limits hold for a profile that brings a kernel.
void addOtherBackEnds(TargetRecord& target) {
    for (const Opcode opcode : {EMBEDDING_LOOKUP, HASHTABLE_LOOKUP, INSTANCE_NORM, PRELU,
                                RESIZE_NEAREST_NEIGHBOR, TRANSPOSE_CONV}) {
        target.withheld[opcode] = "only its ACL back ends have a kernel; if the device has those, name the "
                                  "operator in a profile whose base is onert";
    }
    for (const Opcode opcode : {BCQ_FULLY_CONNECTED, BCQ_GATHER}) {
        target.withheld[opcode] = "it loads the operator, but none of its own back ends has a kernel; use "
                                  "the model as it was before fuse_bcq";
    }
    target.takes({INSTANCE_NORM}, {rankIn(0, 4, 4)});
    target.takes({RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")});
    target.takes({TRANSPOSE_CONV}, {noBias, ignores(fusedActivationField)});
}

} // namespace

TargetRecord onert() {
    TargetRecord target{
        .name = "onert",
        .description = "ONE's runtime, with its cpu back end",
        .types = {FLOAT32, FLOAT16, INT8, UINT8, INT16, INT32, UINT32, INT64, BOOL, GGML_Q4_0, GGML_Q8_0},
        .tensorLimits = {checkStorage},
        .modelLimits = {checkMetadata}};
    for (const auto add : {addKernelTypes, addLayers, addShapes, addOtherBackEnds}) {
        add(target);
    }
    return target;
}

} // namespace circlet::targets
