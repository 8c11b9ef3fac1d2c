#include "core/model/constants.h"
#include "core/model/object.h"
#include "tests/support/checks.h"

#include <random>

using namespace circlet;

namespace {

OpId addAbs(Editor& editor, TensorId from, TensorId to, OpId before = {}) {
    return editor.addOperator(0, {.code = editor.codeFor(Opcode::ABS), .inputs = {from}, .outputs = {to}},
                              before);
}

Model chainOf(int length) {
    Editor editor;
    editor.addSubgraph();
    const TensorId first = editor.addTensor(0, {.name = "in"});
    TensorId last = first;
    for (int i = 0; i < length; ++i) {
        const TensorId next = editor.addTensor(0, {.name = "t" + std::to_string(i)});
        addAbs(editor, std::exchange(last, next), next);
    }
    editor.setSubgraph(0, {.inputs = {first}, .outputs = {last}});
    return editor.model();
}

std::vector<OpId> orderOf(const Model& model) {
    const auto ids = model.operators(0);
    return {ids.begin(), ids.end()};
}

bool linksAreTrue(const Model& model) {
    std::size_t uses = 0;
    for (const TensorId id : model.tensors(0)) {
        for (const Use& use : model.consumers(id)) {
            uses += model.op(use.op).inputs.at(use.slot) == id ? 1 : model.operatorCount() + 1;
        }
    }
    return uses == model.operatorCount();
}

} // namespace

class EditorTest : public QObject {
    Q_OBJECT
private slots:
    void anEditLeavesTheOldValueAndNamesWhatChanged() {
        const Model before = chainOf(200);
        const TensorId renamed = before.tensors(0)[150];
        Editor editor(before);
        editor.changeTensor(renamed, [](Tensor& tensor) { tensor.name = "new"; });
        const auto [after, changes] = editor.commit();
        QCOMPARE(before.tensor(renamed).name, "t149");
        QVERIFY(changes.tensors.changed == std::vector{renamed});
        QVERIFY(changes.operators.empty() && !changes.structure);
        QVERIFY(changesBetween(after, before).tensors.changed == std::vector{renamed});
        QCOMPARE(firstDifference(before, after).value_or(""), "sg:0/tensor:150 name");
        QVERIFY(equalModels(before, chainOf(200)));
    }

    void randomEditsKeepOrderAndLinks() {
        std::mt19937 random(3);
        Editor editor(chainOf(20));
        const Model& model = editor.model();
        std::vector<OpId> expected = orderOf(model);
        for (int step = 0; step < 2000; ++step) {
            // Crowding one place uses up the room between labels.
            const auto at = expected.begin() +
                            static_cast<std::ptrdiff_t>(step % 500 < 300 ? 1 : random() % expected.size());
            const TensorId any = model.tensors(0)[random() % model.tensorCount()];
            const auto choice = random() % 8;
            if (choice == 0 && expected.size() > 2) {
                editor.removeOperator(*at);
                expected.erase(at);
            } else if (choice == 1) {
                editor.setInput(*at, 0, any);
            } else {
                expected.insert(at, addAbs(editor, any, editor.addTensor(0, {}), *at));
            }
        }
        QVERIFY(orderOf(model) == expected);
        QVERIFY(std::adjacent_find(expected.begin(), expected.end(),
                                   [&](OpId a, OpId b) { return !model.precedes(a, b); }) == expected.end());
        QVERIFY(linksAreTrue(model));
        QVERIFY(linksAreTrue(editor.base()));
    }

    /// A few changes between two looks mend the listings, and many make them anew.
    void indicesFollowEveryEdit() {
        std::mt19937 random(5);
        Editor editor(chainOf(4090));
        const Model& model = editor.model();
        std::vector<OpId> operators = orderOf(model);
        std::vector<TensorId> tensors(model.tensors(0).begin(), model.tensors(0).end());
        const auto anyOperator = [&] {
            return operators.begin() + std::ptrdiff_t(random() % operators.size());
        };
        for (int look = 0; look < 150; ++look) {
            const Model earlier = model;
            const std::vector<OpId> earlierOrder = operators;
            for (auto changes = random() % 7; changes > 0; --changes) {
                const OpId id = *anyOperator();
                const TensorId result = model.op(id).output();
                if (random() % 2 == 0) {
                    std::erase(operators, id);
                    editor.moveOperator(id, *std::next(operators.insert(anyOperator(), id)));
                } else if (random() % 2 == 0) {
                    const auto before = anyOperator();
                    tensors.push_back(editor.addTensor(0, {}));
                    operators.insert(before, addAbs(editor, result, tensors.back(), *before));
                } else if (!model.isOutput(result)) {
                    editor.replaceConsumers(result, tensors.front());
                    editor.removeOperator(id);
                    editor.removeTensor(result);
                    std::erase(operators, id);
                    std::erase(tensors, result);
                }
            }
            const std::size_t asked = random() % tensors.size();
            QCOMPARE(model.indexOf(tensors[asked]), std::int64_t(asked));
            // As in a script, it is often only the older copy that is looked at.
            QVERIFY(orderOf(earlier) == earlierOrder && !earlier.tensors(0).empty());
            if (look % 3 != 0) {
                continue;
            }
            const auto areNumbered = [&](const auto& ids) {
                return std::ranges::all_of(
                    ids, [&](const auto& id) { return model.indexOf(id) == &id - ids.data(); });
            };
            QVERIFY(orderOf(model) == operators && areNumbered(operators));
            QVERIFY(std::ranges::equal(model.tensors(0), tensors) && areNumbered(tensors));
        }
    }

    void sortsAndFindsCycles() {
        Editor editor(chainOf(4));
        const std::vector<OpId> right = orderOf(editor.model());
        editor.moveOperator(right[3], right[0]);
        QVERIFY(editor.commit().changes.structure);
        QVERIFY(editor.sortOperators(0));
        QVERIFY(orderOf(editor.model()) == right);
        QVERIFY(editor.commit().changes.empty());
        editor.setInput(right[1], 0, editor.model().op(right[2]).output());
        QVERIFY(!editor.sortOperators(0));
    }

    void aDanglingIndexNeverBecomesValid() {
        Editor editor(chainOf(1));
        const Model& model = editor.model();
        const OpId op = model.operators(0)[0];
        editor.setInput(op, 0, TensorId::dangling(3));
        editor.changeTensor(model.op(op).output(),
                            [](Tensor& tensor) { tensor.buffer = BufferId::dangling(1); });
        editor.addTensor(0, {});
        QCOMPARE(model.indexOf(model.op(op).input(0)), 3);
        addConstant(editor, 0, "c", Array::of<float>({1}, {1}));
        QVERIFY(model.indexOf(model.op(op).input(0)) >= std::ssize(model.tensors(0)));
        QVERIFY(model.indexOf(model.tensor(model.op(op).output()).buffer) >= std::ssize(model.buffers()));
    }

    void refusesToRemoveWhatIsInUse() {
        Editor editor(chainOf(1));
        VERIFY_FAILS(editor.removeTensor(editor.model().tensors(0)[0]), "in use");
        VERIFY_FAILS(editor.removeBuffer(editor.model().buffers()[0]), "in use");
        VERIFY_FAILS(editor.removeCode(editor.model().codes()[0]), "in use");
    }

    void writingASharedBufferMakesACopy() {
        Editor editor(chainOf(0));
        const Model& model = editor.model();
        const TensorId a = addConstant(editor, 0, "a", Array::of<float>({2}, {5, 6}));
        const TensorId b = editor.addTensor(0, model.tensor(a));
        writeConstant(editor, a, Array::of<float>({2}, {7, 8}));
        QCOMPARE(formatValues(readConstant(model, b)), "[5, 6]");
        const Model before = model;
        editor.setData(a, Bytes(Array::of<float>({2}, {9, 9}).block()));
        QCOMPARE(model.buffers().size(), before.buffers().size());
        QVERIFY(changesBetween(before, model).tensors.changed == std::vector{a});
    }

    void callsFollowARemovedSubgraph() {
        Editor editor(chainOf(1));
        const Model& model = editor.model();
        editor.addSubgraph();
        const TensorId inner = editor.addTensor(editor.addSubgraph(), {});
        const OpId call =
            editor.addOperator(0, {.options = Options("CallOnceOptions", {{"init_subgraph_index", 2}})});
        VERIFY_FAILS(editor.removeSubgraph(2), "calls it");
        editor.removeSubgraph(1);
        QVERIFY(calledSubgraphs(model.op(call)) == std::vector<std::int64_t>{1});
        QCOMPARE(circlet::objectName(model, Object::of(inner)), "sg:1/tensor:0");
    }

    void resolvesOldCircleCodes() {
        const OperatorCode old{.byteCode = -2};
        QVERIFY(old.resolve(Format::Circle) == Opcode::INSTANCE_NORM);
        QVERIFY(OperatorCode::of(Opcode::GELU).resolve(Format::Circle) == Opcode::GELU);
        QVERIFY(OperatorCode{.wideCode = Opcode::MUL}.resolve(Format::Tflite) == Opcode::MUL);
    }
};

QTEST_GUILESS_MAIN(EditorTest)
#include "editor_test.moc"
