// The table of operators against targets, and device profiles in the target box.
#include "core/builder/builder.h"
#include "core/targets/profile.h"
#include "core/verify/verify.h"
#include "tests/gui/window_fixture.h"
#include "tests/support/checks.h"

#include <QLabel>
#include <QTableView>

using namespace circlet;
using namespace circlet::test;

namespace {

Model twoNegations() {
    Builder b;
    b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, {2})}));
    b.output(b.add(Opcode::NEG, {b.input("z", TensorType::FLOAT32, {2, 2})}));
    return b.finish();
}

} // namespace

class TargetsTest : public QObject {
    Q_OBJECT

private slots:
    void aProfileIsLoadedShownAndRemembered() {
        WindowFixture f;
        const std::string path = f.scratch().write("board.profile", "version = 1\n[NEG]\nrank = 1\n");
        f.open(twoNegations());
        f.workbench().showPanel("targets");
        f.chooseNextFile(path);
        f.choose("target", "Device profile…");
        QCOMPARE(addressOf(f.document().target()), path);
        QCOMPARE(f.document().verification()->counts().errors, 1U);

        auto* table = f.find<QTableView>("target-table");
        const QModelIndex cell = table->model()->index(1, table->model()->columnCount() - 1);
        QCOMPARE(cell.data().toString(), "1 refused");
        table->scrollTo(cell);
        f.click(table->viewport(), table->visualRect(cell).center());
        QCOMPARE(circlet::objectName(f.document().model(), f.document().current()), "op:1");
        VERIFY_CONTAINS(f.find<QLabel>("target-reason")->text().toStdString(), "board needs rank 1");

        // Choosing it again reads the file again.
        f.scratch().write("board.profile", "version = 1\n[NEG]\nrank = 1..2\n");
        f.choose("target", "board");
        QCOMPARE(f.document().verification()->counts().errors, 0U);

        f.restart();
        QCOMPARE(addressOf(f.open(twoNegations()).target()), path);
        f.scratch().write("board.profile", "version = 1\n[NEG]\nrnak = 1\n");
        QVERIFY(f.open(twoNegations()).target() == Target::Luci);
        VERIFY_CONTAINS(f.banners(), "board.profile:3:");
    }
};

QTEST_MAIN(TargetsTest)
#include "targets_test.moc"
