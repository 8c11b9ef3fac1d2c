// The limits of the runtimes, from their loaders and kernels at the modelled commit of ONE.
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/verify/problems.h"
#include "core/verify/rules.h"

namespace circlet::verifier {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// One operator on its way to one target. Each `need` completes "TARGET needs ...".
struct Candidate {
    Candidate(Target target, const Model& model, OpId id, const OperatorDefinition& definition,
              std::vector<Diagnostic>& into)
        : target(target), model(model), id(id), op(model.op(id)), definition(definition),
          options(effectiveOptions(definition, op)), problems(into, target) {}

    const Tensor* input(std::size_t slot) const { return model.findTensor(op.input(slot)); }

    Diagnostic& refuse(std::string_view code, const Place& place, const std::string& subject,
                       std::string found, std::string need) {
        Diagnostic& diagnostic =
            problems.error(code, place, "{} is {}; {} needs {}", subject, found, labelOf(target), need);
        setValues(diagnostic, std::move(found), std::move(need));
        return diagnostic;
    }
    Diagnostic& refuseInput(std::string_view code, std::size_t slot, std::string found, std::string need) {
        return refuse(code, placeOfInput(model, id, slot), labelOfInput(model, id, slot), std::move(found),
                      std::move(need));
    }
    std::string optionText(std::string_view field) const {
        return formatField(*options.table()->find(field), options.value(field));
    }

    Target target;
    const Model& model;
    OpId id;
    const Operator& op;
    const OperatorDefinition& definition;
    const Options& options;
    Problems problems;
};

using Limit = std::function<void(Candidate&)>;

Limit typeIn(std::size_t slot, TypeSet types) {
    return [=](Candidate& candidate) {
        if (const Tensor* tensor = candidate.input(slot);
            tensor != nullptr && !types.contains(tensor->type)) {
            const bool isIndex = types == TypeSet{INT32} && tensor->type == INT64;
            Diagnostic& diagnostic = candidate.refuseInput(isIndex ? "target-index-type" : "target-type",
                                                           slot, nameOf(tensor->type), types.text());
            diagnostic.remedy.type = isIndex ? std::optional(INT32) : std::nullopt;
        }
    };
}

Limit rankIn(std::size_t slot, std::size_t least, std::size_t most) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        if (tensor != nullptr && (tensor->shape.size() < least || tensor->shape.size() > most)) {
            candidate.refuseInput("target-shape", slot, formatShape(tensor->dims()),
                                  least == most ? fmt::format("rank {}", least)
                                                : fmt::format("rank {} to {}", least, most));
        }
    };
}

Limit sizeIsOne(std::size_t slot, std::size_t axis, const char* need) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        if (tensor != nullptr && axis < tensor->shape.size() && tensor->shape[axis] != 1) {
            candidate.refuseInput("target-shape", slot, formatShape(tensor->dims()), need);
        }
    };
}

Limit present(std::size_t slot) {
    return [=](Candidate& candidate) {
        if (candidate.op.input(slot).isNone()) {
            candidate.refuseInput("target-inputs", slot, "omitted", "a tensor there");
        }
    };
}

Limit constant(std::size_t slot) {
    return [=](Candidate& candidate) {
        if (candidate.input(slot) != nullptr && !candidate.model.isConstant(candidate.op.input(slot))) {
            candidate.refuseInput("target-constant", slot, "not a constant", "a constant");
        }
    };
}

Limit optionAtMost(const char* field, std::int64_t most, const char* need) {
    return [=](Candidate& candidate) {
        if (const std::int64_t value = candidate.options.integer(field); value < 0 || value > most) {
            candidate.refuse("target-option", placeOfOption(candidate.model, candidate.id, field),
                             fmt::format("{} of {}", field, candidate.definition.name),
                             candidate.optionText(field), need);
        }
    };
}

/// For an option that the target reads past, although it changes the result for inputs of these types.
Limit ignores(const char* field, TypeSet types = TypeSet::any(), std::size_t slot = 0) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        const Options& defaults = candidate.definition.schemaDefaults;
        if (candidate.options.value(field) == defaults.value(field) || tensor == nullptr ||
            !types.contains(tensor->type)) {
            return;
        }
        const std::string assumed = formatField(*defaults.table()->find(field), defaults.value(field));
        setValues(candidate.problems.warning("option-dropped",
                                             placeOfOption(candidate.model, candidate.id, field),
                                             "{} of {} is {}, but {} does not read it and goes on with {}",
                                             field, candidate.definition.name, candidate.optionText(field),
                                             labelOf(candidate.target), assumed),
                  candidate.optionText(field), assumed);
    };
}

void noGroups(Candidate& candidate) {
    const Tensor* input = candidate.input(0);
    const Tensor* filter = candidate.input(1);
    if (input != nullptr && filter != nullptr && input->shape.size() == 4 && filter->shape.size() == 4 &&
        input->shape[3] != filter->shape[3]) {
        candidate.refuseInput("target-shape", 1, formatShape(filter->shape),
                              "as many channels as the input has: it knows no groups");
    }
}

void noNegativePaddings(Candidate& candidate) {
    const auto paddings = constantIntegers(candidate.model, candidate.op.input(1));
    if (paddings && std::ranges::any_of(*paddings, [](std::int64_t padding) { return padding < 0; })) {
        candidate.refuseInput("target-shape", 1, formatList(*paddings), "values of 0 or more");
    }
}

void noCopiedSizes(Candidate& candidate) {
    const Tensor* input = candidate.input(0);
    const auto shape = constantIntegers(candidate.model, candidate.op.input(1));
    if (input != nullptr && shape && std::ranges::count(*shape, 0) != 0 &&
        std::ranges::count(input->shape, 0) == 0) {
        candidate.refuseInput("target-shape", 1, formatList(*shape),
                              "each size spelt out: it does not take 0 for the input's");
    }
}

void numeric(Candidate& candidate) {
    if (const Tensor* input = candidate.input(0); input != nullptr && input->type == STRING) {
        candidate.refuseInput("target-type", 0, "STRING", "numbers");
    }
}

Limit caveat(const char* text) {
    return [=](Candidate& candidate) {
        candidate.problems.warning("target-operator", placeOf(candidate.model, candidate.id),
                                   "{} loads {}, but {}", labelOf(candidate.target),
                                   candidate.definition.name, text);
    };
}

void oneRotation(Candidate& candidate) {
    const Tensor* table = candidate.input(1);
    if (table != nullptr && !table->shape.empty() && elementCount(table->shape) > table->shape.back()) {
        candidate.problems.warning("target-shape", placeOfInput(candidate.model, candidate.id, 1),
                                   "{} is {}, but {} uses its first row for every position",
                                   labelOfInput(candidate.model, candidate.id, 1), formatShape(table->shape),
                                   labelOf(candidate.target));
    }
}

void atMostFourAxes(Candidate& candidate) {
    const Tensor* axes = candidate.input(1);
    if (axes != nullptr && elementCount(axes->shape).value_or(0) > 4) {
        candidate.refuseInput("target-shape", 1, formatShape(axes->shape), "at most four axes");
    }
}

void symmetricFilter(Candidate& candidate) {
    const Tensor* filter = candidate.input(1);
    if (filter != nullptr && filter->type == INT8 && filter->quantization &&
        std::ranges::any_of(filter->quantization->zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        candidate.refuseInput("target-quantization", 1, "INT8 with a zero point", "zero points of 0");
    }
}

void sharesOutputQuantization(Candidate& candidate) {
    const Tensor* output = candidate.model.findTensor(candidate.op.output());
    if (output == nullptr || !output->isQuantized() || (output->type != INT8 && output->type != INT16)) {
        return;
    }
    for (std::size_t slot = 0; slot < candidate.op.inputs.size(); ++slot) {
        const Tensor* input = candidate.input(slot);
        if (input != nullptr && input->isQuantized() &&
            (input->quantization->scale != output->quantization->scale ||
             input->quantization->zeroPoint != output->quantization->zeroPoint)) {
            candidate.refuseInput("target-quantization", slot, "quantised in its own way",
                                  "the scale and zero point of the output");
        }
    }
}

void computedLeftOperand(Candidate& candidate) {
    if (candidate.model.isConstant(candidate.op.input(0))) {
        candidate.refuseInput("target-inputs", 0, "a constant", "a computed tensor");
    }
}

void noBias(Candidate& candidate) {
    if (candidate.op.inputs.size() > 3) {
        candidate.refuseInput("target-inputs", 3, "listed", "three inputs, without a bias");
    }
}

void noOmittedInput(Candidate& candidate) {
    const auto omitted = std::ranges::find(candidate.op.inputs, TensorId::none());
    if (omitted != candidate.op.inputs.end()) {
        present(std::size_t(omitted - candidate.op.inputs.begin()))(candidate);
    }
}

struct Row {
    std::vector<Opcode> opcodes;
    std::vector<Limit> limits;
};

std::vector<Row> droppedByImporter() {
    const TypeSet hybrid{INT8, UINT8, INT4, UINT4};
    return {
        {{GATHER}, {ignores("batch_dims")}},
        {{RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")}},
        {{STRIDED_SLICE}, {ignores("offset")}},
        {{ADD, SUB}, {ignores("pot_scale_int16", {INT16})}},
        {{FULLY_CONNECTED, BATCH_MATMUL}, {ignores("asymmetric_quantize_inputs", hybrid, 1)}},
        {{UNIDIRECTIONAL_SEQUENCE_LSTM}, {ignores("diagonal_recurrent_tensors")}},
        {{GRU}, {ignores("fused_activation_function"), ignores("return_sequences")}},
    };
}

/// The types that each kernel has a case for.
std::vector<std::pair<TypeSet, std::vector<Opcode>>> interpreterTypes() {
    return {
        {{FLOAT32},
         {ABS,
          BATCH_MATMUL,
          COS,
          ELU,
          EXP,
          FLOOR,
          FLOOR_DIV,
          GELU,
          GRU,
          HARD_SWISH,
          INSTANCE_NORM,
          L2_POOL_2D,
          LOCAL_RESPONSE_NORMALIZATION,
          LOG,
          NEG,
          REDUCE_PROD,
          RMS_NORM,
          ROPE,
          ROUND,
          RSQRT,
          SELECT,
          SIN,
          SQRT,
          SQUARE,
          SQUARED_DIFFERENCE,
          SUM,
          TILE,
          UNIDIRECTIONAL_SEQUENCE_LSTM}},
        {{FLOAT32, UINT8},
         {ARG_MAX,
          BATCH_TO_SPACE_ND,
          DEPTH_TO_SPACE,
          L2_NORMALIZATION,
          LEAKY_RELU,
          LOGISTIC,
          LOG_SOFTMAX,
          MAXIMUM,
          MINIMUM,
          MIRROR_PAD,
          PADV2,
          RELU6,
          RELU_0_TO_1,
          RESIZE_BILINEAR,
          RESIZE_NEAREST_NEIGHBOR,
          REVERSE_V2,
          SPACE_TO_BATCH_ND,
          SPACE_TO_DEPTH,
          SPLIT,
          TANH,
          UNPACK}},
        {{FLOAT32, INT32, INT64, UINT8}, {DIV, EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, SUB}},
        {{FLOAT32, INT16, UINT8}, {MAX_POOL_2D, MEAN, ONE_HOT, PRELU, RELU, SPLIT_V, TRANSPOSE_CONV}},
        {{FLOAT32, INT16, INT8, UINT8}, {AVERAGE_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D, QUANTIZE}},
        {{FLOAT32, INT8, UINT8}, {PAD, SLICE, SOFTMAX}},
        {{BOOL, FLOAT32}, {BROADCAST_TO, REDUCE_MAX}},
        {{FLOAT32, INT32, INT64}, {CUMSUM, SELECT_V2}},
        {{FLOAT32, INT16, INT32, INT64, INT8}, {FILL, FLOOR_MOD}},
        {{FLOAT32, INT32}, {GATHER, POW}},
        {{BOOL}, {LOGICAL_AND, LOGICAL_NOT}},
        {{BOOL, FLOAT32, INT32, INT64, UINT8}, {NOT_EQUAL, STRIDED_SLICE}},
        {{FLOAT32, INT16, INT32, INT64, UINT8}, {ADD}},
        {{FLOAT32, INT32, INT64, INT8, UINT8}, {CONCATENATION}},
        {{INT16, INT8, UINT8}, {DEQUANTIZE}},
        {{FLOAT32, INT4, INT8, UINT4, UINT8}, {FULLY_CONNECTED}},
        {{FLOAT32, INT16, INT32, INT64}, {MUL}},
        {{FLOAT32, INT16, INT32, INT64, INT8, UINT8}, {PACK}},
        {{FLOAT32, FLOAT64, INT32}, {SIGN}},
        {{FLOAT32, INT8}, {SVDF}},
        {{FLOAT32, INT64, UINT8}, {TRANSPOSE}},
    };
}

/// The input whose type a kernel goes by.
std::size_t dispatchSlot(Opcode opcode) {
    const auto isAmong = [&](std::initializer_list<Opcode> opcodes) {
        return std::ranges::count(opcodes, opcode) != 0;
    };
    if (isAmong({TRANSPOSE_CONV, ONE_HOT})) {
        return 2;
    }
    return isAmong({FULLY_CONNECTED, FILL, SPLIT, SELECT, SELECT_V2}) ? 1 : 0;
}

std::vector<Row> interpreterLimits() {
    const char* const activation = "fused_activation_function";
    std::vector<Row> rows{
        {{BATCH_MATMUL}, {rankIn(0, 2, 4), rankIn(1, 2, 4)}},
        {{CONCATENATION}, {optionAtMost(activation, 0, "NONE")}},
        {{CONV_2D}, {noGroups, optionAtMost(activation, 3, "NONE, RELU, RELU_N1_TO_1 or RELU6")}},
        {{DEPTHWISE_CONV_2D}, {present(2)}},
        {{GRU}, {sizeIsOne(0, 1, "a batch of 1")}},
        {{INSTANCE_NORM, RMS_NORM}, {rankIn(0, 3, 4)}},
        {{MEAN}, {atMostFourAxes}},
        {{PAD, PADV2}, {rankIn(0, 0, 4), typeIn(1, {INT32}), noNegativePaddings}},
        {{ROPE}, {rankIn(0, 4, 4), optionAtMost("mode", 0, "GPT_NEOX"), oneRotation}},
        {{SLICE}, {rankIn(0, 0, 4)}},
        {{STRIDED_SLICE}, {optionAtMost("ellipsis_mask", 0, "0"), optionAtMost("new_axis_mask", 0, "0")}},
        {{TRANSPOSE}, {rankIn(0, 0, 5)}},
    };
    for (const auto& [types, opcodes] : interpreterTypes()) {
        for (const Opcode opcode : opcodes) {
            rows.push_back({{opcode}, {typeIn(dispatchSlot(opcode), types)}});
        }
    }
    return rows;
}

std::vector<Row> onertLimits() {
    const char* const activation = "fused_activation_function";
    return {
        {{ADD_N}, {typeIn(0, {FLOAT32, INT32})}},
        {{ATTENTION}, {typeIn(0, {FLOAT32}), sizeIsOne(0, 0, "a batch of 1"), sizeIsOne(0, 1, "one token")}},
        {{BATCH_MATMUL}, {computedLeftOperand}},
        {{CONCATENATION}, {ignores(activation), sharesOutputQuantization}},
        {{CONV_2D, DEPTHWISE_CONV_2D}, {present(2), symmetricFilter}},
        {{ELU, FLOOR, GELU}, {typeIn(0, {FLOAT32})}},
        {{GATHER}, {ignores("batch_dims")}},
        {{PAD, PADV2}, {typeIn(1, {INT32})}},
        {{RESHAPE}, {present(1)}},
        {{RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")}},
        {{RMS_NORM}, {rankIn(0, 3, 4)}},
        {{ROPE}, {typeIn(0, {FLOAT32}), rankIn(0, 4, 4), optionAtMost("mode", 0, "GPT_NEOX"), oneRotation}},
        {{SOFTMAX}, {typeIn(0, {FLOAT32, UINT8, INT8})}},
        {{SPACE_TO_BATCH_ND}, {constant(1), constant(2)}},
        {{STRIDED_SLICE}, {ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")}},
        {{TOPK_V2}, {constant(1)}},
        {{TRANSPOSE_CONV}, {noBias, ignores(activation)}},
        {{ATTENTION}, {noOmittedInput}},
        {{BCQ_FULLY_CONNECTED, BCQ_GATHER}, {caveat("none of its own back ends has a kernel for it")}},
        {{INSTANCE_NORM, TRANSPOSE_CONV}, {caveat("only its ACL back ends have a kernel for it")}},
    };
}

std::vector<Row> tfliteLimits() {
    return {{{ADD}, {numeric}}, {{RESHAPE}, {noCopiedSizes}}};
}

using LimitTable = std::unordered_map<Opcode, std::vector<Limit>>;

LimitTable tableOf(std::initializer_list<std::vector<Row>> groups) {
    LimitTable table;
    for (const std::vector<Row>& rows : groups) {
        for (const Row& row : rows) {
            for (const Opcode opcode : row.opcodes) {
                std::ranges::copy(row.limits, std::back_inserter(table[opcode]));
            }
        }
    }
    return table;
}

const std::vector<Limit>* limitsOf(Target target, Opcode opcode) {
    static const std::map<Target, LimitTable> tables{
        {Target::Luci, tableOf({droppedByImporter()})},
        {Target::LuciInterpreter, tableOf({droppedByImporter(), interpreterLimits()})},
        {Target::Onert, tableOf({onertLimits()})},
        {Target::Tflite, tableOf({tfliteLimits()})},
    };
    const auto table = tables.find(target);
    if (table == tables.end()) {
        return nullptr;
    }
    const auto limits = table->second.find(opcode);
    return limits == table->second.end() ? nullptr : &limits->second;
}

bool hasType(Target target, TensorType type) {
    if (target == Target::Tflite) {
        return existsIn(Format::Tflite, type);
    }
    return target != Target::Onert ||
           TypeSet{FLOAT32, FLOAT16, INT8, UINT8, INT16, INT32, UINT32, INT64, BOOL, GGML_Q4_0, GGML_Q8_0}
               .contains(type);
}

void checkQuantizationForOnert(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const Quantization& quantization = *tensor.quantization;
    if (quantization.details.kind == QuantizationDetails::Kind::Custom) {
        problems.error("target-quantization", placeOf(model, id, "quantization"),
                       "{} has custom quantisation, which onert cannot read", labelOf(model, id));
    } else if (tensor.type == INT16 &&
               std::ranges::any_of(quantization.zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        problems.error("target-quantization", placeOf(model, id, "zero_point"),
                       "{} is INT16 with a zero point; onert needs zero points of 0", labelOf(model, id));
    }
}

void checkTensorForOnert(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const auto isWide = [](const SparseLevel& level) {
        return level.indices.width == SparseIndices::Width::Int32;
    };
    if (model.contains(tensor.buffer) &&
        model.buffer(tensor.buffer).placement == Placement::AfterFlatBuffer) {
        problems.error("target-data", placeOf(model, id, "buffer"),
                       "the data of {} lies after the FlatBuffer, where onert does not look",
                       labelOf(model, id));
    }
    if (tensor.sparsity && std::ranges::any_of(tensor.sparsity->levels, isWide)) {
        problems.error("target-data", placeOf(model, id, "sparsity"),
                       "{} has sparse indices of 32 bits; onert needs 8 or 16", labelOf(model, id));
    }
    static const schema::Table& fields = schema::table("Tensor");
    if (tensor.name.empty() && !tensor.emptySlots.has(fields.find("name")->slot)) {
        problems.error("target-data", placeOf(model, id, "name"), "{} has no name field, which crashes onert",
                       labelOf(model, id));
    }
    if (tensor.shapeSignature.empty() && !tensor.shape.empty() &&
        tensor.emptySlots.has(fields.find("shape_signature")->slot)) {
        problems.error("target-shape", placeOf(model, id, "shape_signature"),
                       "{} has an empty shape_signature, so onert takes it for a scalar", labelOf(model, id));
    }
    if (tensor.quantization) {
        checkQuantizationForOnert(model, id, problems);
    }
}

} // namespace

void checkModelFor(Target target, const Model& model, std::vector<Diagnostic>& into) {
    if (target != Target::Onert) {
        return;
    }
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const BufferId id = entries[index].buffer;
        if (model.contains(id) && model.buffer(id).placement != Placement::Inline) {
            Problems(into, target)
                .error("target-metadata", {.field = fmt::format("metadata[{}]", index)},
                       "metadata {} has no data inside the FlatBuffer, so onert refuses the file",
                       inQuotes(entries[index].name));
        }
    }
}

void checkTensorFor(Target target, const Model& model, TensorId id, std::vector<Diagnostic>& into) {
    if (target != Target::Onert && target != Target::Tflite) {
        return;
    }
    Problems problems(into, target);
    const TensorType type = model.tensor(id).type;
    if (existsIn(model.format(), type) && !hasType(target, type)) {
        problems.error("target-type", placeOf(model, id, "type"), "{} is {}, a type that {} lacks",
                       labelOf(model, id), nameOf(type), labelOf(target));
    }
    if (target == Target::Onert) {
        checkTensorForOnert(model, id, problems);
    }
}

void checkOperatorFor(Target target, const Model& model, OpId id, std::vector<Diagnostic>& into) {
    const OperatorDefinition* definition = target == Target::None ? nullptr : findDefinition(model, id);
    // What the importer lacks is for its own model to report.
    if (definition == nullptr || (usesImporter(target) && !definition->isIn(Target::Luci))) {
        return;
    }
    if (!definition->isIn(target)) {
        Problems(into, target)
            .error("target-operator", placeOf(model, id), "{} does not have the operator {}", labelOf(target),
                   typeLabelOf(model, id));
    } else if (const std::vector<Limit>* limits = limitsOf(target, definition->opcode)) {
        Candidate candidate(target, model, id, *definition, into);
        for (const Limit& limit : *limits) {
            limit(candidate);
        }
    }
}

} // namespace circlet::verifier
