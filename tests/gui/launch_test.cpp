// The window's own command line.
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QImage>

using namespace circlet;
using namespace circlet::test;

class LaunchTest : public QObject {
    Q_OBJECT

private slots:
    void takesScreenshots() {
        const Scratch scratch;
        const std::string model = scratch.path("decoder.circle");
        saveModel(sampleBrokenModel(), model);
        const std::string picture = scratch.path("window.png");
        const auto run = [&](std::vector<std::string> arguments) {
            arguments.insert(arguments.end(), {"--screenshot", picture});
            return runProgram(programPath("circlet"), arguments);
        };
        QCOMPARE(run({model, "--select", "op:99"}).status, 1);
        QCOMPARE(run({model, "--size", "large"}).status, 2);
        VERIFY_CONTAINS(run({scratch.write("page.circle", "")}).messages, "empty");
        QVERIFY(!std::filesystem::exists(picture));

        QCOMPARE(run({model, "--select", "op:3", "--size", "900x600", "--theme", "dark"}).status, 0);
        const QImage image(picture.c_str());
        QCOMPARE(image.size(), QSize(900, 600));
        QVERIFY(image.pixelColor(800, 5).lightness() < 60);
    }
};

QTEST_GUILESS_MAIN(LaunchTest)
#include "launch_test.moc"
