// ONE's runtime, from its loader and kernels at the modelled commit.
#include "core/base/text.h"
#include "core/targets/record.h"

namespace circlet::targets {
namespace {

using namespace verifier;
using enum TensorType;

void checkQuantization(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const Quantization& quantization = *tensor.quantization;
    if (quantization.details.kind == QuantizationDetails::Kind::Custom) {
        problems.error(Code::TARGET_QUANTIZATION, placeOf(model, id, "quantization"),
                       "{} has custom quantisation, which onert cannot read", labelOf(model, id));
    } else if (tensor.type == INT16 &&
               std::ranges::any_of(quantization.zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        problems.error(Code::TARGET_QUANTIZATION, placeOf(model, id, "zero_point"),
                       "{} is INT16 with a zero point; onert needs zero points of 0", labelOf(model, id));
    }
}

void checkStorage(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const auto isWide = [](const SparseLevel& level) {
        return level.indices.width == SparseIndices::Width::Int32;
    };
    if (model.contains(tensor.buffer) &&
        model.buffer(tensor.buffer).placement == Placement::AfterFlatBuffer) {
        problems.error(Code::TARGET_DATA, placeOf(model, id, "buffer"),
                       "the data of {} lies after the FlatBuffer, where onert does not look",
                       labelOf(model, id));
    }
    if (tensor.sparsity && std::ranges::any_of(tensor.sparsity->levels, isWide)) {
        problems.error(Code::TARGET_DATA, placeOf(model, id, "sparsity"),
                       "{} has sparse indices of 32 bits; onert needs 8 or 16", labelOf(model, id));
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
        candidate.refuse(Code::TARGET_INPUTS, 3, "listed", "three inputs, without a bias");
    }
}

} // namespace

TargetRecord onert() {
    using enum BuiltinOperator;
    TargetRecord target{
        .name = "onert",
        .description = "ONE's runtime",
        .types = {FLOAT32, FLOAT16, INT8, UINT8, INT16, INT32, UINT32, INT64, BOOL, GGML_Q4_0, GGML_Q8_0},
        .tensorLimits = {checkStorage},
        .modelLimits = {checkMetadata}};
    target.takes({FULLY_CONNECTED, AVERAGE_POOL_2D, MAX_POOL_2D, RESIZE_BILINEAR, RELU, RELU6, RELU_N1_TO_1});
    target.takes({LEAKY_RELU, PRELU, LOGISTIC, TANH, LOG_SOFTMAX, ADD, SUB, MUL, DIV, FLOOR_DIV, FLOOR_MOD});
    target.takes({MAXIMUM, MINIMUM, POW, SQUARED_DIFFERENCE, ABS, NEG, SQUARE, SQRT, RSQRT, EXP, LOG, SIN});
    target.takes({COS, ROUND, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND});
    target.takes({LOGICAL_OR, LOGICAL_NOT, SELECT, SELECT_V2, L2_NORMALIZATION, MEAN, SUM, REDUCE_PROD});
    target.takes({REDUCE_MAX, REDUCE_ANY, REDUCE_ALL, ARG_MAX, ARG_MIN, SQUEEZE, EXPAND_DIMS, SHAPE, RANK});
    target.takes({PACK, SPLIT, SPLIT_V, UNPACK, TRANSPOSE, BATCH_TO_SPACE_ND, SPACE_TO_DEPTH});
    target.takes({DEPTH_TO_SPACE, TILE, BROADCAST_TO, REVERSE_V2, SLICE, DYNAMIC_UPDATE_SLICE});
    target.takes({EMBEDDING_LOOKUP, HASHTABLE_LOOKUP, ONE_HOT, QUANTIZE, DEQUANTIZE, CAST});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM, IF, WHILE, CALL, FILL, ZEROS_LIKE, RANGE, CUSTOM, RUN_MODEL});
    target.takes({ADD_N}, {typeIn(0, {FLOAT32, INT32})});
    target.takes({ATTENTION}, {typeIn(0, FLOAT32), sizeIs(0, 0, 1, "a batch of 1"),
                               sizeIs(0, 1, 1, "one token"), present(eachInput)});
    target.takes({BATCH_MATMUL}, {computed(0)});
    target.takes({CONCATENATION}, {ignores(fusedActivationField),
                                   forTypes(output, {INT8, INT16}, {quantizedAs(eachInput, output)})});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D}, {present(2), forTypes(1, INT8, {symmetric(1)})});
    target.takes({ELU, FLOOR, GELU}, {typeIn(0, FLOAT32)});
    target.takes({GATHER}, {ignores("batch_dims")});
    target.takes({PAD, PADV2}, {typeIn(1, INT32)});
    target.takes({RESHAPE}, {present(1)});
    target.takes({RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")});
    target.takes({RMS_NORM}, {rankIn(0, 3, 4)});
    target.takes({ROPE}, {typeIn(0, FLOAT32), rankIn(0, 4, 4), optionIs("mode", RoPEMode::GPT_NEOX),
                          readsFirstRow(1)});
    target.takes({SOFTMAX}, {typeIn(0, {FLOAT32, UINT8, INT8})});
    target.takes({SPACE_TO_BATCH_ND}, {constant(1), constant(2)});
    target.takes({STRIDED_SLICE}, {ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")});
    target.takes({TOPK_V2}, {constant(1)});
    target.takes({TRANSPOSE_CONV}, {noBias, ignores(fusedActivationField)});
    target.takes({BCQ_FULLY_CONNECTED, BCQ_GATHER},
                 {caveat("none of its own back ends has a kernel for it")});
    target.takes({INSTANCE_NORM, TRANSPOSE_CONV}, {caveat("only its ACL back ends have a kernel for it")});
    return target;
}

} // namespace circlet::targets
