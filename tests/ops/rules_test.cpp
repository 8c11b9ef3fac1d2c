// The rules of single operators: exact shapes and exact messages.

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "tests/support/checks.h"

#include <random>

using namespace circlet;

namespace {

struct Case {
    const char* name;
    /// Separated by blanks: "1x3" is FLOAT32, "INT32:2=4,5" a constant, "s" a scalar's shape, "-" omitted.
    const char* inputs;
    const char* options;
    /// The outputs in the same notation, or the code and message of the one error.
    const char* expected;
};

TensorId addInput(Editor& editor, std::string_view text) {
    if (text == "-") {
        return {};
    }
    const auto sides = split(text, '=');
    const auto parts = split(sides[0], ':');
    const TensorType type = parts.size() == 2 ? tensorTypeNamed(parts[0]).value() : TensorType::FLOAT32;
    const Shape shape = parts.back() == "s" ? Shape() : parseShape(parts.back());
    if (sides.size() == 1) {
        Tensor tensor{.type = type};
        tensor.setDims(shape);
        return editor.addTensor(0, tensor);
    }
    std::vector<double> values;
    for (const std::string_view item : split(sides[1], ',')) {
        values.push_back(parseDouble(item).value());
    }
    return addConstant(editor, 0, "", Array::ofReals(type, shape, values));
}

std::string describe(const TensorFacts& facts) {
    std::string text =
        facts.type == TensorType::FLOAT32 ? "" : (facts.type ? nameOf(*facts.type) : "?") + ":";
    if (!facts.shape) {
        return text + "unranked";
    }
    std::vector<std::string> sizes;
    for (const std::int64_t size : *facts.shape) {
        sizes.push_back(size == dynamicDim ? "?" : std::to_string(size));
    }
    return text + (sizes.empty() ? "s" : joined(sizes, "x"));
}

std::string outcome(const Case& each) {
    const OperatorDefinition& definition = *definitionNamed(each.name);
    Editor editor;
    editor.addSubgraph();
    Operator op{.options = definition.initialOptions};
    for (const std::string_view input : split(each.inputs, ' ')) {
        op.inputs.push_back(addInput(editor, input));
    }
    for (const std::string_view option : split(each.options, ' ')) {
        if (const auto sides = split(option, '='); sides.size() == 2) {
            op.options.set(sides[0], parseField(*definition.optionsTable->find(sides[0]), sides[1]));
        }
    }
    const Inference inference = infer(editor.model(), definition, op);
    std::vector<std::string> lines;
    for (const Diagnostic& diagnostic : inference.diagnostics) {
        lines.push_back(diagnostic.code + ": " + diagnostic.message);
    }
    for (const TensorFacts& output : lines.empty() ? inference.outputs : std::vector<TensorFacts>()) {
        lines.push_back(describe(output));
    }
    return joined(lines, " ");
}

const std::vector<Case> shapeCases{
    {"CONV_2D", "1x9x9x3 8x3x3x3 8", "stride_w=2 stride_h=2", "1x5x5x8"},
    {"CONV_2D", "?x9x?x6 8x3x3x3", "padding=VALID dilation_h_factor=2", "?x5x?x8"},
    {"DEPTHWISE_CONV_2D", "1x8x8x4 1x3x3x8 -", "depth_multiplier=2 padding=VALID stride_w=3", "1x6x2x8"},
    {"TRANSPOSE_CONV", "INT32:4=1,8,7,5 5x3x3x2 1x4x4x2", "stride_w=2 stride_h=2", "1x8x7x5"},
    {"CONV_3D", "1x4x6x8x2 2x3x3x2x5", "padding=VALID", "1x3x4x6x5"},
    {"CONV_3D_TRANSPOSE", "INT32:5=1,4,6,8,2 2x3x3x2x5 1x3x4x6x5", "padding=VALID", "1x4x6x8x2"},
    {"FULLY_CONNECTED", "2x3x4 5x4 5", "", "6x5"},
    {"FULLY_CONNECTED", "2x?x4 GGML_Q8_0:5x4", "keep_num_dims=true", "2x?x5"},
    {"BATCH_MATMUL", "2x1x4x3 5x6x4", "adjoint_lhs=true adjoint_rhs=true", "2x5x3x6"},
    {"MAX_POOL_2D", "1x7x7x3", "padding=VALID stride_w=2", "1x6x3x3"},
    {"RESIZE_BILINEAR", "1x4x4x3 INT32:2", "", "1x?x?x3"},
    {"ADD", "?x1x3 4x1", "", "?x4x3"},
    {"LESS", "INT32:2x3 INT32:3", "", "BOOL:2x3"},
    {"SELECT", "BOOL:2 2x3 2x3", "", "2x3"},
    {"SELECT_V2", "BOOL:2x1 3 s", "", "2x3"},
    {"MEAN", "2x3x4 INT32:3=-1,0,2", "", "3"},
    {"SUM", "2x3x4 INT32:s", "keep_dims=true", "?x?x?"},
    {"ARG_MAX", "2x3x4 INT64:s=-2", "output_type=INT64", "INT64:2x4"},
    {"SEGMENT_SUM", "4x2 INT32:4=0,0,1,4", "", "5x2"},
    {"UNSORTED_SEGMENT_MAX", "2x3x4 INT32:2x3 INT32:s=7", "", "7x4"},
    {"RESHAPE", "2x3x4 INT32:2=-1,6", "", "4x6"},
    {"RESHAPE", "?x3x4 INT32:2=-1,6", "", "?x6"},
    {"RESHAPE", "2x3 INT32:3", "", "?x?x?"},
    {"RESHAPE", "2x3 INT32:?", "", "unranked"},
    {"RESHAPE", "2x3", "new_shape=3,2", "3x2"},
    {"SQUEEZE", "1x3x1", "squeeze_dims=-1", "1x3"},
    {"EXPAND_DIMS", "2x3 INT32:s=-1", "", "2x3x1"},
    {"CONCATENATION", "?x3 2x4 2x0", "axis=-1", "2x7"},
    {"PACK", "2x3 2x3", "values_count=2 axis=-1", "2x3x2"},
    {"SPLIT", "INT32:s=1 2x6", "num_splits=2", "2x3 2x3"},
    {"SPLIT_V", "7x2 INT32:3=1,-1,2 INT32:s=0", "num_splits=3", "1x2 4x2 2x2"},
    {"UNPACK", "3x2", "num=2 axis=1", "3 3"},
    {"TRANSPOSE", "2x?x4 INT32:3=2,0,1", "", "4x2x?"},
    {"PAD", "2x3 INT64:2x2=1,0,2,3", "", "3x8"},
    {"SPACE_TO_BATCH_ND", "1x5x4x3 INT32:2=2,2 INT32:2x2=1,0,0,0", "", "4x3x2x3"},
    {"BATCH_TO_SPACE_ND", "8x3x2x3 INT64:2=2,2 INT32:2x2=1,0,0,0", "", "2x5x4x3"},
    {"DEPTH_TO_SPACE", "1x2x3x8", "", "1x4x6x2"},
    {"TILE", "2x3 INT32:2=2,0", "", "4x0"},
    {"BROADCAST_TO", "3x1 INT32:3=2,3,4", "", "2x3x4"},
    {"DILATE", "3x2 INT32:2=2,3 s", "", "5x4"},
    {"SLICE", "4x5 INT32:2=1,2 INT32:2=2,-1", "", "2x3"},
    {"STRIDED_SLICE", "9x4 INT32:1=-1 INT32:1=0 INT32:1=-2", "end_mask=1", "5x4"},
    {"STRIDED_SLICE", "2x3x4 INT32:3=0,0,1 INT32:3=0,0,2 INT32:3=1,1,1",
     "new_axis_mask=1 ellipsis_mask=2 shrink_axis_mask=4", "1x2x3"},
    {"GATHER", "2x5x3 INT32:2x4", "axis=1 batch_dims=1", "2x4x3"},
    {"GATHER_ND", "2x5x3 INT32:4x2", "", "4x3"},
    {"SCATTER_ND", "INT32:4x1 4x3 INT32:2=6,3", "", "6x3"},
    {"ONE_HOT", "INT32:2x3 INT32:s=5 s s", "axis=1", "2x5x3"},
    {"CAST", "2", "out_data_type=BOOL", "BOOL:2"},
    {"RANGE", "s=0 s=1 s=0.3", "", "4"},
    {"RFFT2D", "2x5x7 INT32:2=4,8", "", "COMPLEX64:2x4x5"},
    {"TOPK_V2", "2x9 INT32:s=3", "", "2x3 INT32:2x3"},
    {"WHERE", "BOOL:2x3", "", "INT64:?x2"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "2x7x3 4x3 4x4 4 2x4", "", "2x7x4"},
    {"SVDF", "2x3 8x3 8x5 - 2x40", "rank=2", "2x4"},
};

const std::vector<Case> mistakeCases{
    {"BATCH_TO_SPACE_ND", "4x2x2x1 INT32:2=2,2", "",
     "input-count: BATCH_TO_SPACE_ND has 2 inputs; it takes 3: input, block_shape, crops"},
    {"BATCH_TO_SPACE_ND", "4x2x2x1 2=2,2 INT32:2x2=0,0,0,0", "",
     "input-type: block_shape of BATCH_TO_SPACE_ND is FLOAT32; it must be INT32 or INT64"},
    {"BATCH_TO_SPACE_ND", "4x2x2x1 INT32:2=3,2 INT32:2x2=0,0,0,0", "",
     "input-value: block_shape of BATCH_TO_SPACE_ND is [3, 2]; its product 6 must divide 4, the batch of "
     "input"},
    {"BATCH_TO_SPACE_ND", "4x2x2x1 INT32:2=2,2 INT32:2x2=5,0,0,0", "",
     "input-value: crops of BATCH_TO_SPACE_ND is [5, 0, 0, 0]; it takes 5 from dimension 1, which has only "
     "4"},
    {"BATCH_TO_SPACE_ND", "4x2x2x1 INT32:2=0,2 INT32:2x2=0,0,0,0", "",
     "input-value: block_shape of BATCH_TO_SPACE_ND is [0, 2]; each value must be at least 1"},
    {"CONV_2D", "1x9x9x3 8x3x3x3", "stride_w=0",
     "option-value: stride_w of CONV_2D is 0; it must be at least 1"},
    {"CONV_2D", "9x9x3 8x3x3x3", "", "input-rank: input of CONV_2D has rank 3 (9×9×3); it must have rank 4"},
    {"CONV_2D", "1x9x9x3 - 8", "", "input-missing: filter of CONV_2D is omitted (-1); it must be a tensor"},
    {"CONV_2D", "1x9x9x3 8x3x3x3 7", "",
     "input-shape: bias of CONV_2D has shape [7]; it must hold 8 values, one for each output channel"},
    {"MAX_POOL_2D", "1x4x4x3", "padding=VALID filter_height=5",
     "input-shape: input of MAX_POOL_2D has shape 1×4×4×3; with VALID padding, dimension 1 must be at least "
     "5, the extent of the window"},
    {"ADD", "2x3 INT32:2x3", "", "type-mismatch: y of ADD is INT32; it must be FLOAT32, the type of x"},
    {"ADD", "2x3 4", "", "input-shape: y of ADD has shape [4]; it must broadcast with 2×3, the shape of x"},
    {"EXP", "INT32:2", "", "input-type: input of EXP is INT32; it must be a float type or a quantised type"},
    {"RESHAPE", "2x3 INT32:2=2,4", "",
     "input-value: shape of RESHAPE is [2, 4]; that makes 8 elements, and input (2×3) has 6"},
    {"CONCATENATION", "0 2x3", "axis=1",
     "empty-input: inputs[0] of CONCATENATION has shape [0]; apart from axis 1, it must match inputs[1] "
     "(2×3)"},
    {"TRANSPOSE", "2x3 INT32:2=1,1", "",
     "input-value: perm of TRANSPOSE is [1, 1]; it must name each axis from 0 to 1 once"},
    {"ARG_MAX", "2x3 INT32:s=2", "", "input-value: axis of ARG_MAX is 2; for rank 2 it must be from -2 to 1"},
    {"GATHER", "3x2 INT32:2=0,3", "", "input-value: indices of GATHER is [0, 3]; 3 must be below 3"},
    {"TILE", "2000000000 INT32:1=2", "",
     "input-value: TILE cannot be computed: the output would be [4000000000], and a dimension must fit in 32 "
     "bits"},
};

/// Small and extreme numbers, so that some operators come out right and the rest meet every guard.
class Hostile {
public:
    std::int64_t below(std::int64_t bound) {
        return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(bound));
    }

    TensorFacts input(const Operand* operand) {
        if (below(20) == 0) {
            return {.present = below(2) == 0};
        }
        const bool index = operand != nullptr && operand->isIndex();
        const std::int64_t lowest = operand != nullptr ? operand->minRank : 0;
        const std::int64_t highest =
            operand != nullptr ? std::min<std::int64_t>(operand->maxRank, lowest + 2) : 2;
        Shape shape(static_cast<std::size_t>(lowest + below(highest - lowest + 1)));
        std::ranges::generate(
            shape, [&] { return below(8) == 0 ? std::max<std::int64_t>(number(), -1) : 1 + below(2); });
        TensorFacts facts =
            TensorFacts::of(index || below(2) == 0 ? TensorType::INT32 : TensorType::FLOAT32, shape);
        if (const auto count = elementCount(shape);
            count && *count <= 64 && facts.type == TensorType::INT32 && below(4) != 0) {
            facts.values.emplace(static_cast<std::size_t>(*count));
            std::ranges::generate(*facts.values, [&] {
                return below(30) == 0 ? (below(2) == 0 ? unknownValue : INT64_MAX) : number();
            });
        }
        return facts;
    }

    Options options(const OperatorDefinition& definition) {
        Options result = definition.initialOptions;
        for (const schema::Field& field : result ? result.table()->fields : std::vector<schema::Field>()) {
            const std::int64_t value = number();
            if (result.value(field).get<std::int64_t>() != nullptr && below(4) == 0 &&
                value >= field.minimum() && value <= field.maximum() &&
                (field.kind != schema::Kind::Bool || value == 1)) {
                result.set(field, value);
            }
        }
        return result;
    }

private:
    std::int64_t number() { return below(12) == 0 ? (below(2) == 0 ? INT32_MAX : INT32_MIN) : below(6) - 2; }

    std::mt19937_64 engine_{1};
};

} // namespace

class RulesTest : public QObject {
    Q_OBJECT

private slots:
    void givesExactShapesAndMessages_data() {
        QTest::addColumn<std::string>("found");
        QTest::addColumn<std::string>("expected");
        for (const auto* cases : {&shapeCases, &mistakeCases}) {
            for (const Case& each : *cases) {
                QTest::addRow("%s %s %s", each.name, each.inputs, each.options)
                    << outcome(each) << std::string(each.expected);
            }
        }
    }

    void givesExactShapesAndMessages() {
        QFETCH(std::string, found);
        QFETCH(std::string, expected);
        QCOMPARE(found, expected);
    }

    void anyInputsGiveADiagnosticOrSoundOutputs() {
        Hostile hostile;
        const Model model;
        for (const OperatorDefinition& definition : definitions()) {
            for (int round = 0; round < 400; ++round) {
                std::vector<TensorFacts> inputs;
                const std::size_t count = definition.inputs.size() + (hostile.below(5) == 0 ? 1 : 0);
                while (inputs.size() < count) {
                    inputs.push_back(hostile.input(definition.input(inputs.size())));
                }
                const Inference inference =
                    infer(model, definition, {.options = hostile.options(definition)}, inputs);
                for (const TensorFacts& output :
                     inference.firstError() ? std::vector<TensorFacts>() : inference.outputs) {
                    const Shape shape = output.shape.value_or(Shape());
                    QVERIFY2(std::ranges::all_of(shape, [](auto size) { return size >= dynamicDim; }),
                             definition.name.c_str());
                    QVERIFY2(!output.values || elementCount(shape) == std::ssize(*output.values),
                             definition.name.c_str());
                }
            }
        }
    }
};

QTEST_GUILESS_MAIN(RulesTest)
#include "rules_test.moc"
