// What a release stored must open in every later one, so the files under stored/ never change.
#include "core/formats/model_file.h"
#include "core/recipes/recovery.h"
#include "core/run/interpreter.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"

using namespace circlet;

class StoredTest : public QObject {
    Q_OBJECT
private slots:
    /// The folder holds version 1 of four formats: recovery, the edit script, JSON and provenance.
    void release01() {
        const RecoveryRecord record = readRecovery(test::sourcePath("tests/recipes/stored/0.1")).value();
        QCOMPARE(record.title, "net");
        const Recovered recovered = recover(record);
        QCOMPARE(recovered.failure, "");
        QCOMPARE(recovered.lineage.steps.size(), 2U);
        QCOMPARE(recovered.lineage.steps[0].label, "Fuse RELU6");

        const Model& model = recovered.lineage.steps.back().model;
        const Operator& first = model.op(model.operators(0).front());
        QCOMPARE(first.origins.at(0)->kind, "aten.linear.default");
        QCOMPARE(formatShape(model.tensor(first.input(0)).dims()), "?×?×8");
        const Array result = runModel(model, {Array::filled(TensorType::FLOAT32, {1, 1, 8}, 0)}).front();
        QCOMPARE(formatValues(result), "[-1, -2, -3]");
    }
};

QTEST_GUILESS_MAIN(StoredTest)
#include "stored_test.moc"
