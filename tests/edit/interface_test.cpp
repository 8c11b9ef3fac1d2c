// Surgery keeps what the callers of a model rely on: dynamic sizes, signature names and the types of options.
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/custom_options.h"
#include "core/formats/model_file.h"
#include "core/ops/definition.h"
#include "core/run/inputs.h"
#include "core/verify/verify.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

using namespace circlet;
using namespace circlet::test;

namespace {

Model negation(const Shape& dims) {
    Builder b;
    b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, dims)}), "y");
    return b.finish();
}

Model signedModel() {
    return edited(twoConvolutions(),
                  "add-signature \"serve\"\nset model.signatures[0].inputs[0].name \"image\"\n"
                  "set model.signatures[0].outputs[0].name \"scores\"");
}

/// "image=x | scores=y"
std::string signatureText(const Model& model) {
    const Signature& signature = model.info().signatures.at(0);
    const auto side = [&](const std::vector<SignatureEntry>& entries) {
        std::vector<std::string> pairs;
        pairs.reserve(entries.size());
        for (const SignatureEntry& entry : entries) {
            pairs.push_back(entry.alias + "=" + model.tensor(entry.tensor).name);
        }
        return joined(pairs, " ");
    };
    return side(signature.inputs) + " | " + side(signature.outputs);
}

std::string codesOf(const Model& model) {
    std::vector<std::string> codes;
    const Verification verification = verify(model, Target::None);
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        codes.push_back(diagnostic.code);
    }
    return joined(codes, " ");
}

/// Empty if the model does not run at that size.
std::optional<Array> resultAt(const Model& model, const std::vector<Array>& inputs) {
    std::optional<Array> result;
    errorOf([&] { result = runModel(model, inputs, {.threads = 1, .referenceKernels = true}).at(0); });
    return result;
}

} // namespace

class InterfaceTest : public QObject {
    Q_OBJECT

private slots:
    /// What works at a fixed size gives the same on a model that takes that size as a dynamic one.
    void insertedOperatorsKeepDynamicDimensions() {
        QStringList wrong;
        int compared = 0;
        for (const auto& [dynamic, size] : {std::pair<Shape, std::int64_t>{{-1, 4, 4, 4}, 2},
                                            {{-1, 4, 4, 4}, 3},
                                            {{-1, -1, -1, 4}, 2},
                                            {{-1, -1, -1, 4}, 6}}) {
            Shape sizes = dynamic;
            std::ranges::replace(sizes, dynamicDim, size);
            for (const OperatorDefinition& definition : definitions()) {
                if (definition.inputs.empty() || definition.outputs.empty() ||
                    definition.has(Trait::Random)) {
                    continue;
                }
                const std::string line = fmt::format("insert {} tensor:\"y\"", definition.name);
                const Model fixed = edited(negation(sizes), line);
                std::vector<Array> inputs;
                errorOf([&] { inputs = randomInputs(fixed, 1); });
                const std::optional<Array> expected =
                    firstErrorOf(fixed).empty() ? resultAt(fixed, inputs) : std::nullopt;
                const Model model = edited(negation(dynamic), line);
                if (expected && model.subgraph(0).inputs.size() == inputs.size()) {
                    ++compared;
                    if (!firstErrorOf(model).empty() || resultAt(model, inputs) != expected) {
                        wrong.push_back(
                            QString::fromStdString(definition.name + " at " + formatShape(sizes)));
                    }
                }
            }
        }
        QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
        QVERIFY2(compared >= 400, std::to_string(compared).c_str());
    }

    void defaultsThatPickElementsPickAll() {
        const std::vector<Array> inputs = randomInputs(negation({3, 4, 4, 2}), 1);
        const Model model = negation({-1, 4, 4, 2});
        for (const std::string type :
             {"STRIDED_SLICE", "GATHER", "GATHER_ND", "BROADCAST_TO", "TRANSPOSE_CONV", "SEGMENT_SUM"}) {
            QVERIFY2(resultAt(edited(model, "insert " + type + " tensor:\"y\""), inputs) ==
                         runModel(model, inputs)[0],
                     type.c_str());
        }
        QVERIFY(resultAt(edited(model, "insert GATHER tensor:\"y\" axis=0"), inputs) ==
                runModel(model, inputs)[0]);
    }

    void signatureNamesFollowTheEnds() {
        const auto after = [](const std::string& script) {
            return signatureText(edited(signedModel(), script));
        };
        QCOMPARE(after("insert TANH tensor:\"y\" name=z\ninsert TANH tensor:\"x\""), "image=x | scores=z");
        QCOMPARE(after("bypass op:3\nbypass op:0"), "image=x | scores=y");
        QCOMPARE(after("replace op:3 TANH"), "image=x | scores=y");
        QCOMPARE(after("delete op:2,op:3"), "image=x | scores=b");
        QCOMPARE(after("delete op:0,op:1"), "image=b x=x | scores=y");
        QCOMPARE(after("delete op:0\ndelete tensor:\"x\""), "image=a | scores=y");
        QCOMPARE(after("delete op:1"), "image=x b=b | scores=y");
        QCOMPARE(after("set sg:0.outputs [tensor:\"b\"]"), "image=x | scores=b");
        QCOMPARE(after("mark-output tensor:\"b\"\nset sg:0.outputs [tensor:\"b\", tensor:\"y\"]"),
                 "image=x | scores=y b=b");
        QCOMPARE(after("to-input tensor:\"w\"\nmark-input tensor:\"y\""), "image=x w=w y=y | scores=y");
    }

    void aPastedModelBringsItsNames() {
        const Scratch scratch;
        saveModel(edited(signedModel(), "set model.signatures[0].outputs[0].name \"more\""),
                  scratch.path("part.circle"));
        const auto after = [&](const std::string& line) {
            return signatureText(applyScript(signedModel(), line, {.folder = scratch.path()}).model);
        };
        QCOMPARE(after("paste part.circle tensor:\"b\""), "image=x | scores=y more=y_1");
        QCOMPARE(after("paste part.circle"), "image=x x_1=x_1 | scores=y more=y_1");
    }

    void anUnreadInputIsReported() {
        QCOMPARE(codesOf(signedModel()), "");
        QCOMPARE(codesOf(edited(signedModel(), "delete op:0\nprune")), "unused-input");
        QCOMPARE(codesOf(edited(signedModel(), "delete op:0\nmark-output tensor:\"x\"")), "");
    }

    void aCustomOptionKeepsItsType() {
        const Model model =
            edited(twoConvolutions(), R"(replace op:3 "Mine" gain=0.5 count=2 on=true mode="a" sizes=[1,2])");
        const auto after = [&](const std::string& rest) {
            const Model result = edited(model, "set op:3.custom_options" + rest);
            return formatOption(readCustomOptions(result.op(result.operators(0)[3])).value_or(OptionNode()));
        };
        VERIFY_CONTAINS(after(".gain 2"), "gain: 2.0");
        VERIFY_CONTAINS(after(".count 3.0"), "count: 3,");
        VERIFY_CONTAINS(after(".on 0"), "on: false");
        VERIFY_CONTAINS(after(".mode b"), "mode: \"b\"");
        VERIFY_CONTAINS(after(".fresh [1, \"0,7\"]"), "fresh: [1, \"0,7\"]");
        VERIFY_FAILS(after(".gain 0,7"), "\"0,7\" is no number");
        VERIFY_FAILS(after(".fresh 0,7"), "\"0,7\" is no number");
        VERIFY_FAILS(after(".gain high"), "takes a number, not \"high\"");
        VERIFY_FAILS(after(".count 2.5"), "takes a whole number");
        VERIFY_FAILS(after(".on 2"), "takes true or false");
        VERIFY_FAILS(after(".mode 1"), "takes a text");
        VERIFY_FAILS(after(".sizes 1"), "takes a list");
        VERIFY_FAILS(after(".sizes [1, x]"), "takes a whole number");
        VERIFY_FAILS(after(".sizes[2] 0.5"), "takes a whole number");
        VERIFY_FAILS(after(" {gain: high}"), "takes a number");
        edited(model, "unset op:3.custom_options.gain\nset op:3.custom_options.gain high");
    }
};

QTEST_GUILESS_MAIN(InterfaceTest)
#include "interface_test.moc"
