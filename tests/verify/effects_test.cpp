// Operators that must run although nothing reads them: under prune, fix and extract.
#include "core/builder/builder.h"
#include "core/edit/command.h"
#include "core/edit/extract.h"
#include "core/model/constants.h"
#include "core/run/interpreter.h"
#include "core/verify/repair.h"
#include "tests/support/checks.h"

using namespace circlet;

namespace {

constexpr TensorType real = TensorType::FLOAT32;

TensorId handleOf(Builder& builder, const char* name) {
    return builder.add(Opcode::VAR_HANDLE, {}, {{"shared_name", name}},
                       builder.tensor("", TensorType::RESOURCE, {}));
}

void assign(Builder& builder, const char* name, TensorId value) {
    builder.addMany(Opcode::ASSIGN_VARIABLE, {handleOf(builder, name), value});
}

TensorId readOf(Builder& builder, const char* name) {
    return builder.add(Opcode::READ_VARIABLE, {handleOf(builder, name)}, {}, builder.tensor("", real, {}));
}

void callBothWays(Builder& builder, int callee, TensorId value) {
    builder.addMany(Opcode::IF, {builder.scalar(TensorType::BOOL, 1), value},
                    {{"then_subgraph_index", callee}, {"else_subgraph_index", callee}});
}

/// sg:0 sets "sum" to 10 once (sg:1), and at each run adds |x| to it through two IFs whose results nobody
/// reads (sg:3, then sg:2). It gives -sum. Its IF on sg:4 and its COS do nothing.
Model accumulator() {
    Editor editor;
    editor.setInfo({.format = Format::Tflite, .version = 3});
    editor.emptyBuffer();
    for (int subgraph = 0; subgraph < 5; ++subgraph) {
        editor.addSubgraph();
    }
    Builder once(editor, 1);
    assign(once, "sum", once.scalar(real, 10));
    for (int subgraph = 2; subgraph < 5; ++subgraph) {
        Builder builder(editor, subgraph);
        const TensorId value = builder.input("value", real, {});
        if (subgraph == 2) {
            assign(builder, "sum", builder.add(Opcode::ADD, {readOf(builder, "sum"), value}));
        } else if (subgraph == 3) {
            callBothWays(builder, 2, value);
        }
        builder.output(builder.add(Opcode::NEG, {value}));
    }
    Builder main(editor, 0);
    const TensorId x = main.input("x", real, {});
    main.addMany(Opcode::CALL_ONCE, {}, {{"init_subgraph_index", 1}});
    callBothWays(main, 3, main.add(Opcode::ABS, {x}, {}, main.tensor("size", real, {})));
    callBothWays(main, 4, main.add(Opcode::COS, {x}));
    main.output(main.add(Opcode::NEG, {readOf(main, "sum")}), "y");
    return editor.model();
}

std::string typesOf(const Model& model) {
    std::string text;
    for (const OpId id : model.operators(0)) {
        text += (text.empty() ? "" : " ") + model.typeName(id);
    }
    return text;
}

/// Output 0 of two runs in a row.
std::string twoRuns(const Model& model, double input) {
    Builder values;
    const Array array = readConstant(values.model(), values.scalar(real, input));
    Interpreter interpreter(model);
    const std::string first = formatValues(interpreter.run({array}).outputs[0], 1);
    return first + ' ' + formatValues(interpreter.run({array}).outputs[0], 1);
}

Model edited(const Model& model, const std::string& line) {
    return applyLines(model, std::vector{line}).model;
}

} // namespace

class EffectsTest : public QObject {
    Q_OBJECT

    const Model model_ = accumulator();
    const std::string needed_ = "CALL_ONCE ABS IF VAR_HANDLE READ_VARIABLE NEG";

private slots:
    void pruneAndFixKeepCallsWithEffects() {
        for (const Model& tidied :
             {edited(model_, "prune"), applySafeFixes(verify(model_, Target::None)).verification.model()}) {
            QCOMPARE(typesOf(tidied), needed_);
            QCOMPARE(twoRuns(tidied, -2), twoRuns(model_, -2));
            VERIFY_CONTAINS(twoRuns(tidied, -2), "-14");
        }
    }

    void safeSortingKeepsAWriteBeforeItsRead() {
        Builder b;
        const TensorId x = b.input("x", real, {});
        const TensorId late = b.add(Opcode::ABS, {x});
        assign(b, "v", late);
        b.output(b.add(Opcode::ADD, {readOf(b, "v"), x}));
        const IdList<OpId> operators = b.model().operators(0);
        b.editor().moveOperator(operators[0], operators[5]);
        const Model sorted = applySafeFixes(verify(b.model(), Target::None)).verification.model();
        QVERIFY(sorted.precedes(operators[2], operators[4]));
    }

    void verificationAgreesWithPrune() {
        const Verification verification = verify(model_, Target::None);
        std::size_t dead = 0;
        for (const Diagnostic& root : verification.diagnostics()) {
            dead += root.code == "dead-operator" ? 1 + root.consequences.size() : 0;
        }
        QCOMPARE(dead, model_.operatorCount() - edited(model_, "prune").operatorCount());
        QCOMPARE(dead, 2U);
    }

    void unknownOperatorsAndVariableTensorsAreEffects() {
        Builder builder;
        const TensorId x = builder.input("x", real, {2});
        const TensorId state = builder.add(Opcode::ABS, {x});
        builder.editor().changeTensor(state, [](Tensor& tensor) { tensor.isVariable = true; });
        builder.editor().addOperator(0, {.code = builder.editor().codeFor(Opcode::CUSTOM, "Log"),
                                         .inputs = {builder.add(Opcode::SIN, {x})},
                                         .outputs = {builder.tensor("logged", real, {2})}});
        builder.add(Opcode::COS, {state});
        builder.output(builder.add(Opcode::NEG, {x}));
        QCOMPARE(typesOf(edited(builder.finish(), "prune")), "ABS SIN Log NEG");
    }

    void extractBringsWhatWritesItsVariables() {
        const Model whole = edited(model_, "extract to tensor:\"y\"");
        QCOMPARE(typesOf(whole), needed_);
        QCOMPARE(twoRuns(whole, -2), twoRuns(model_, -2));
        const Model tail = edited(model_, "extract from tensor:\"size\" to tensor:\"y\"");
        QCOMPARE(twoRuns(tail, 2), twoRuns(model_, -2));
    }

    void chosenOperatorsGetTheAssignedValueAsAnInput() {
        const Model part = edited(model_, "extract op:6,op:7");
        QCOMPARE(typesOf(part), "CALL_ONCE IF VAR_HANDLE READ_VARIABLE NEG");
        QCOMPARE(part.subgraph(0).outputs.size(), 1U);
        QCOMPARE(twoRuns(part, 2), twoRuns(model_, -2));
        QCOMPARE(typesOf(edited(model_, "extract op:1")), "ABS");
    }

    void aCalledSubgraphGetsTheInitializer() {
        const IdList<OpId> body = model_.operators(2);
        const Model part = extractPart(model_, partOf(model_, {body.begin(), body.end()}));
        QVERIFY(typesOf(part).starts_with("CALL_ONCE "));
        QCOMPARE(twoRuns(part, 2), twoRuns(edited(model_, "extract op:7"), 2));
    }

    void extractRefusesStateThatCannotComeAlong() {
        Editor editor(model_);
        Builder main(editor, 0);
        assign(main, "sum", main.scalar(real, 0));
        VERIFY_FAILS(partOf(editor.model(), {editor.model().operators(2)[1]}), "reads the variable \"sum\"");
        const TensorId handle = model_.op(model_.operators(0)[5]).output();
        VERIFY_FAILS(partBetween(model_, {handle}, {}), "is the handle of a variable");
    }
};

QTEST_GUILESS_MAIN(EffectsTest)
#include "effects_test.moc"
