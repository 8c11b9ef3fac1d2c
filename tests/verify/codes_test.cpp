// Every code of the table is explained, has fixes that exist, and is given for some model.
#include "core/builder/builder.h"
#include "core/builder/collectives.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/targets/record.h"
#include "core/verify/fixes/fixes.h"
#include "core/verify/fixes/proposal.h"
#include "core/verify/log_answer.h"
#include "core/verify/weight_health.h"
#include "tests/support/checks.h"
#include "tests/support/generated_docs.h"
#include "tests/support/scratch.h"
#include "tests/verify/small_models.h"

#include <fstream>
#include <map>

using namespace circlet;
using namespace circlet::test;

namespace {

using enum TensorType;
using Trigger = std::function<std::vector<Diagnostic>()>;

Trigger after(const std::string& script, Model (*model)() = network, Target target = Target::Luci) {
    return [=] { return verify(edited(model(), script), target).diagnostics(); };
}

/// For what no script line can do to `network`.
Trigger breaking(const std::function<void(Editor&)>& change, Target target = Target::Luci) {
    return [=] {
        Editor editor(network());
        change(editor);
        return verify(editor.model(), target).diagnostics();
    };
}

OpId opAt(const Editor& editor, std::size_t index) {
    return editor.model().operators(0)[index];
}

Trigger withOperator(std::size_t index, void (*change)(Operator&)) {
    return breaking([=](Editor& e) { e.changeOperator(opAt(e, index), change); });
}

Trigger withTensor(const char* name, void (*change)(Tensor&)) {
    return breaking([=](Editor& e) { e.changeTensor(tensorNamed(e.model(), name), change); });
}

Trigger withCode(const OperatorCode& code) {
    return breaking([=](Editor& e) { e.setCode(e.model().op(opAt(e, 4)).code, code); });
}

Trigger withQuantization(const Quantization& quantization) {
    return breaking([=](Editor& e) {
        e.addTensor(0, {.type = INT8, .shape = {2, 3}, .quantization = quantization});
    });
}

/// A CONV_2D "conv" whose "filter" has a scale for each channel, and a RESHAPE "flat".
Model quantized() {
    Builder b;
    const Quantization one{.scale = {1}, .zeroPoint = {0}};
    const Quantization each{.scale = {1, 2}, .zeroPoint = {0, 0}};
    const TensorId x = b.input("x", INT8, {1, 2, 2, 2}, one);
    const TensorId filter = b.weights("filter", Array(INT8, {2, 1, 1, 2}), each);
    const TensorId bias = b.weights("bias", Array(INT32, {2}), each);
    const TensorId conv =
        b.add(Opcode::CONV_2D, {x, filter, bias}, {}, b.tensor("conv", INT8, {1, 2, 2, 2}, one));
    b.output(b.add(Opcode::RESHAPE, {conv, b.integers({8})}), "flat");
    return b.finish();
}

Model coarsening() {
    Builder b;
    const TensorId x = b.input("x", INT8, {2}, Quantization{.scale = {1}, .zeroPoint = {0}});
    b.output(b.add(Opcode::QUANTIZE, {x}, {},
                   b.tensor("y", INT8, {2}, Quantization{.scale = {999}, .zeroPoint = {0}})));
    return b.finish();
}

Model gathering() {
    Builder b;
    b.output(b.add(Opcode::GATHER, {b.input("table", FLOAT32, {2, 5}), b.input("rows", INT32, {2, 3})},
                   {{"axis", 1}, {"batch_dims", 1}}));
    return b.finish();
}

Model summing() {
    Builder b;
    b.output(build::allReduce(b, b.input("x", FLOAT32, {2})));
    return b.finish();
}

/// A CONCATENATION of the inputs "a" and "b".
Model joining() {
    Builder b;
    b.output(b.add(Opcode::CONCATENATION, {b.input("a", FLOAT32, {2, 3}), b.input("b", FLOAT32, {2, 3})}));
    return b.finish();
}

/// Verifies a model whose strings stayed in its file, after that file was overwritten.
std::vector<Diagnostic> withLostStrings() {
    Builder b;
    b.output(b.weights("words", Array::ofStrings({1}, {std::string(5000, 'w')})));
    const Scratch scratch;
    saveModel(b.finish(), scratch.path("model.circle"));
    const Model model = loadModel(scratch.path("model.circle"));
    std::ofstream(scratch.path("model.circle")) << "gone";
    return verify(model).diagnostics();
}

Trigger weighed(const char* script) {
    return [script] { return checkWeightHealth(edited(network(), script)); };
}

std::map<Code, Trigger> triggersAboutTensors() {
    using enum Code;
    return {
        {UNREADABLE_FILE, withLostStrings},
        {NO_SUBGRAPH, [] { return verify(Model()).diagnostics(); }},
        {DANGLING_TENSOR, withOperator(0, [](Operator& op) { op.inputs[1] = TensorId::dangling(99); })},
        {DANGLING_BUFFER, withTensor("x", [](Tensor& t) { t.buffer = BufferId::dangling(99); })},
        {DUPLICATE_INPUT, breaking([](Editor& e) {
             e.changeSubgraph(0, [](Subgraph& s) { s.inputs.push_back(s.inputs[0]); });
         })},
        {SIGNATURE, breaking([](Editor& e) {
             e.changeInfo([](ModelInfo& info) { info.signatures = {{.key = "k", .subgraph = 3}}; });
         })},
        {METADATA, after(R"(set model.metadata["ONE_op_table"] hex:07)")},
        {UNUSED_BUFFER, breaking([](Editor& e) { e.addBuffer({.data = Bytes::copyOf(asBytes("left"))}); })},
        {UNKNOWN_TYPE, withTensor("dense", [](Tensor& t) { t.type = TensorType{40}; })},
        {NEGATIVE_DIMENSION, withTensor("dense", [](Tensor& t) { t.shape[0] = -1; })},
        {SHAPE_SIGNATURE, after(R"(set tensor:"flat".shape_signature [1])")},
        {BUFFER_SIZE, after(R"(set tensor:"bias".data hex:00)")},
        {BUFFER_RANGE, breaking([](Editor& e) {
             e.setBuffer(e.model().tensor(tensorNamed(e.model(), "bias")).buffer,
                         {.strayOffset = 1 << 20, .straySize = 12});
         })},
        {CONSTANT_DATA, withTensor("bias", [](Tensor& t) { t.type = STRING; })},
        {IGNORED_DATA, breaking([](Editor& e) {
             e.setData(tensorNamed(e.model(), "conv"), Bytes::copyOf(asBytes("left")));
         })},
        {NEVER_PRODUCED, after(R"(set tensor:"bias".data none)")},
        {MULTIPLE_PRODUCERS, breaking([](Editor& e) { e.addOperator(0, e.model().op(opAt(e, 4))); })},
        {UNUSED_TENSOR, breaking([](Editor& e) { e.addTensor(0, {.name = "left"}); })},
        {UNUSED_INPUT, after(R"(connect op:0.inputs[1] tensor:"a")", joining)},
        {DUPLICATE_NAME, after(R"(set tensor:"flat".name "conv")")},
        {NON_FINITE_WEIGHTS,
         [] { return checkWeights(edited(network(), R"(set tensor:"matrix".values[7] nan)")); }},
        {ZERO_WEIGHTS, weighed(R"(fill tensor:"matrix" 0)")},
        {CONSTANT_WEIGHTS, weighed("")},
        {DEAD_CHANNELS, weighed(R"(fill tensor:"matrix" 0
                                   set tensor:"matrix".values[7] 1)")},
        {WEIGHT_OUTLIER, weighed(R"(set tensor:"matrix".values[7] 1e9)")},
        {DENORMAL_WEIGHTS, weighed(R"(set tensor:"matrix".values[7] 1e-40)")},
        {QUANTIZATION_COUNT, withQuantization({.scale = {1, 1}, .zeroPoint = {0}})},
        {QUANTIZATION_DIMENSION,
         withQuantization({.scale = {1, 1}, .zeroPoint = {0, 0}, .quantizedDimension = 2})},
        {QUANTIZATION_SCALE, withQuantization({.scale = {0}, .zeroPoint = {0}})},
        {ZERO_POINT, withQuantization({.scale = {1}, .zeroPoint = {300}})},
    };
}

/// Script lines would mend these.
Trigger withQuantized(const char* name, void (*change)(Tensor&), Target target = Target::Luci) {
    return [=] {
        Editor editor(quantized());
        editor.changeTensor(tensorNamed(editor.model(), name), change);
        return verify(editor.model(), target).diagnostics();
    };
}

std::map<Code, Trigger> triggersAboutOperators() {
    using enum Code;
    OperatorCode halfWritten = OperatorCode::of(Opcode::ADD);
    halfWritten.wideCode = Opcode::RELU;
    return {
        {QUANTIZATION_MISSING, withQuantized("filter", [](Tensor& t) { t.quantization = {}; })},
        {QUANTIZATION_AXIS,
         withQuantized("filter", [](Tensor& t) { t.quantization.edit().quantizedDimension = 3; })},
        {QUANTIZATION_MISMATCH, withQuantized("flat", [](Tensor& t) { t.quantization.edit().scale = {3}; })},
        {CRUSHED_VALUES, [] { return verify(coarsening()).diagnostics(); }},
        {BIAS_SCALE, withQuantized("bias",
                                   [](Tensor& t) {
                                       t.quantization.edit().scale = {5, 5};
                                   })},
        {BIAS_SATURATED, after(R"(set tensor:"bias".values[0] 2147483647)", quantized)},
        {DANGLING_CODE, withOperator(4, [](Operator& op) { op.code = CodeId::dangling(99); })},
        {UNKNOWN_OPERATOR, withCode(OperatorCode::of(Opcode{9999}))},
        {OPERATOR_CODE, withCode(halfWritten)},
        {CUSTOM_CODE, withCode(OperatorCode::of(Opcode::CUSTOM))},
        {CUSTOM_OPTIONS, after("set op:0.custom_options hex:00", summing)},
        {NOT_LOWERED, withCode(OperatorCode::of(Opcode::CUSTOM, "Unsupported:aten.sort"))},
        {UNCHECKED, withCode(OperatorCode::of(Opcode::CUSTOM, "Vendor"))},
        {OPERATOR_ORDER, breaking([](Editor& e) { e.moveOperator(opAt(e, 1), opAt(e, 0)); })},
        {CYCLE, withOperator(4, [](Operator& op) { op.inputs = op.outputs; })},
        {DEAD_OPERATOR, after(R"(set sg:0.outputs [tensor:"dense"])")},
        {INPUT_COUNT, withOperator(1, [](Operator& op) { op.inputs.pop_back(); })},
        {INPUT_MISSING, withOperator(0, [](Operator& op) { op.inputs[1] = TensorId::none(); })},
        {INPUT_TYPE, after(R"(cast tensor:"perm" FLOAT32)")},
        {INPUT_RANK, after(R"(set tensor:"perm".shape 1x4)")},
        {INPUT_SHAPE, after(R"(set tensor:"bias".values [1, 2])")},
        {INPUT_VALUE, after(R"(set tensor:"perm".values [0, 3, 3, 2])")},
        {INPUT_CONSTANT, withCode(OperatorCode::of(Opcode::DENSIFY))},
        {TYPE_MISMATCH, after(R"(set tensor:"b".type INT32)", joining)},
        {EMPTY_INPUT, after(R"(set tensor:"a".shape [0])", joining)},
        {OPTIONS_TABLE, after("set op:0.options none")},
        {OPTION_VALUE, after("set op:0.stride_w 0")},
        {OPTION_SUSPECT, after("replace op:4 SOFTMAX beta=0")},
        {RESHAPE_OPTION,
         withOperator(2,
                      [](Operator& op) {
                          op.options = Options("ReshapeOptions", {{"new_shape", Shape{48, 1}}});
                      })},
        {OUTPUT_COUNT, withOperator(1, [](Operator& op) { op.outputs.clear(); })},
        {OUTPUT_TYPE, after(R"(set tensor:"y".type INT32)")},
        {OUTPUT_SHAPE, after("set op:0.stride_w 2")},
        {SHAPE_UNKNOWN,
         after("set op:1.outputs[0].shape []\nset op:1.outputs[0].has_rank false", computedShape)},
        {DYNAMIC_LOST, after(R"(set tensor:"x".shape ?x4x4x2)")},
        {SUBGRAPH_INDEX, after("set op:0.then_subgraph_index 3", branching)},
        {SUBGRAPH_RECURSION, after("set op:0.else_subgraph_index 0", branching)},
        {SUBGRAPH_INTERFACE, after("set sg:1.outputs [sg:1/tensor:1, sg:1/tensor:1]", branching)},
    };
}

std::map<Code, Trigger> triggersAboutTargets() {
    using enum Code;
    return {
        {TARGET_OPERATOR, after("replace op:4 RMS_NORM", network, Target::Tflite)},
        {TARGET_TYPE, after("set sg:0.inputs[0].type FLOAT64\nset sg:0.inputs[1].type FLOAT64\nset "
                            "sg:0.outputs[0].type FLOAT64",
                            joining)},
        {TARGET_INDEX_TYPE, after(R"(cast tensor:"perm" INT64)")},
        {TARGET_CONSTANT, after(R"(to-input tensor:"perm")")},
        {TARGET_INPUTS, withOperator(3, [](Operator& op) { op.inputs.pop_back(); })},
        {TARGET_SHAPE, after("replace op:4 RMS_NORM", network, Target::LuciInterpreter)},
        {TARGET_OPTION, after("set op:0.fused_activation_function RELU", joining, Target::Tflite)},
        {TARGET_OPTIONS_TABLE, after("set op:3.options none")},
        {TARGET_QUANTIZATION, withQuantized(
                                  "filter",
                                  [](Tensor& t) {
                                      t.quantization.edit().zeroPoint = {1, 1};
                                  },
                                  Target::Onert)},
        {TARGET_VERSION, after("set op:0.version 99", network, Target::Tflite)},
        {TARGET_DATA, breaking(
                          [](Editor& e) {
                              const BufferId id = e.model().tensor(tensorNamed(e.model(), "bias")).buffer;
                              e.setBuffer(id, {.data = e.model().buffer(id).data,
                                               .placement = Placement::AfterFlatBuffer});
                          },
                          Target::Onert)},
        {TARGET_METADATA, after(R"(set model.metadata["ONE_op_table"] hex:07)")},
        {STALE_PLAN,
         after(
             R"(set model.metadata["ONE_execution_plan_table"] hex:0100000000000000020000000000000000000000)")},
        {TARGET_MEMORY, after("", network, addTarget({.name = "tiny", .ram = 16}))},
        {LOGGED,
         [] { return answerLog(verify(network()), readToolLog("Invalid operator: RELU")).diagnostics; }},
        {IMPORTER_SHAPE, after("", computedShape)},
        {OPTION_DROPPED, after("", gathering, Target::Onert)},
    };
}

} // namespace

class CodesTest : public QObject {
    Q_OBJECT

    std::map<Code, Trigger> triggers_;

private slots:
    void initTestCase() {
        for (const auto more : {triggersAboutTensors, triggersAboutOperators, triggersAboutTargets}) {
            triggers_.merge(more());
        }
    }

    void isGivenForSomeModel_data() {
        QTest::addColumn<std::size_t>("index");
        for (std::size_t index = 0; index < codeDefinitions().size(); ++index) {
            QTest::newRow(codeDefinitions()[index].code.c_str()) << index;
        }
    }

    void isGivenForSomeModel() {
        QFETCH(std::size_t, index);
        const auto code = static_cast<Code>(index);
        QVERIFY2(triggers_.contains(code), "a new code needs a model that triggers it, in this file");
        std::vector<Diagnostic> found;
        QCOMPARE(errorOf([&] { found = triggers_.at(code)(); }), "");
        std::string codes;
        for (const Diagnostic& diagnostic : found) {
            codes += ' ' + diagnostic.code + ' ';
        }
        VERIFY_CONTAINS(codes, ' ' + nameOf(code) + ' ');
    }

    void everyErrorHasAFixOrAdvice() {
        int advised = 0;
        for (const CodeDefinition& each : codeDefinitions()) {
            std::vector<Diagnostic> errors{{.code = each.code}};
            verifier::advise(Model(), errors);
            QVERIFY2(each.repair.ends_with('.') &&
                         errors[0].notes.at(0).size() > verifier::advicePrefix.size() + 10,
                     each.code.c_str());
        }
        for (const auto& [code, trigger] : triggers_) {
            for (const Diagnostic& error : trigger()) {
                // A file that cannot be read has no model to verify.
                if (error.severity == Severity::Error && error.fixes.empty() &&
                    code != Code::UNREADABLE_FILE) {
                    QVERIFY2(!error.notes.empty() && error.notes.back().starts_with(verifier::advicePrefix),
                             error.code.c_str());
                    ++advised;
                }
            }
        }
        QVERIFY(advised >= 10);
    }

    void theEnumerationFollowsTheTable() {
        QCOMPARE(nameOf(Code::INPUT_TYPE), "input-type");
        QCOMPARE(findCode("error[Input_Type]:"), findCode("input-type"));
        QVERIFY(findCode("input-type") != nullptr && findCode("input") == nullptr);
    }

    void isExplained() {
        for (const CodeDefinition& each : codeDefinitions()) {
            QVERIFY2(!each.meaning.empty() && !each.example.empty() && !each.repair.empty(),
                     each.code.c_str());
        }
        QVERIFY(isCurrentPage("diagnostics.md", codesAsMarkdown()));
    }

    void theTableNamesEveryKindOfFixAndNoOther() {
        using namespace verifier;
        std::set<std::string> named;
        for (const CodeDefinition& each : codeDefinitions()) {
            std::ranges::for_each(each.fixes, [&](std::string_view kind) { named.emplace(kind); });
        }
        for (const auto& group :
             {legalizingFixRules(), kernelFixRules(), outputFixRules(), operatorFixRules(), tensorFixRules(),
              wiringFixRules(), operandFixRules(), staticFixRules()}) {
            for (const FixRule& rule : group) {
                QVERIFY2(named.erase(std::string(rule.kind)) == 1, rule.kind.data());
            }
        }
        QVERIFY2(named.empty(), named.empty() ? "" : named.begin()->c_str());
    }

    void aConstantThatIsGoneWithItsFileIsNotTakenForNone() {
        Builder b;
        b.output(b.weights("indices", Array(INT32, {1000})));
        const Scratch scratch;
        saveModel(b.finish(), scratch.path("model.circle"));
        const Model model = loadModel(scratch.path("model.circle"));
        QVERIFY(constantIntegers(model, tensorNamed(model, "indices")));
        std::ofstream(scratch.path("model.circle")) << "gone";
        VERIFY_FAILS(constantIntegers(model, tensorNamed(model, "indices")), "was overwritten");
        QVERIFY(std::ranges::none_of(withLostStrings(), &Diagnostic::isWrongForEverybody));
    }
};

QTEST_GUILESS_MAIN(CodesTest)
#include "codes_test.moc"
