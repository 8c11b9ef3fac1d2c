// Feeds the fuzzer's targets fixed inputs. A target throws when one of its own checks fails.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/layout/ranks.h"
#include "core/scene/scene_maker.h"
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"

#include <QImage>

#include <random>

using namespace circlet;

namespace {

std::string findingOf(std::string_view targetName, std::string_view input) {
    const auto targets = test::fuzzTargets();
    try {
        std::ranges::find(targets, targetName, &test::FuzzTarget::name)->feed(input);
    } catch (const std::exception& finding) {
        return finding.what();
    }
    return {};
}

} // namespace

class TargetsTest : public QObject {
    Q_OBJECT
private slots:
    void damagedModelsGoThroughEveryStage() {
        const std::string whole(asText(saveToBytes(sampleTransformer(1)).load().bytes()));
        std::mt19937 random(1);
        for (int round = 0; round < 100; ++round) {
            std::string damaged = whole;
            damaged[random() % damaged.size()] = static_cast<char>(random());
            QCOMPARE(findingOf("circle", damaged), "");
        }
    }

    /// With a lane for each of these edges, Graphviz ran into its time-out.
    void aTensorWithManyProducersAndReadersTakesFewLanes() {
        for (const int reader : {0, 9}) {
            Builder b;
            TensorId x = b.input("x", TensorType::FLOAT32, {2});
            for (int step = 0; step < 10; ++step) {
                x = b.add(Opcode::NEG, {x});
            }
            Editor editor(b.finish());
            const IdList<OpId> operators = editor.model().operators(0);
            const TensorId shared = editor.addTensor(0, {.name = "shared"});
            for (const OpId id : std::span(operators.begin() + 1, 8)) {
                editor.changeOperator(id, [&](Operator& op) { op.outputs.push_back(shared); });
            }
            // Read by the first operator, it also makes cycles.
            editor.changeOperator(operators[reader], [&](Operator& op) { op.inputs.resize(400, shared); });
            const layout::Graph graph = scene::graphOf(scene::SceneMaker().sketch({.model = editor.model()}));
            QVERIFY(graph.edges.size() > 3000);
            QVERIFY(layout::rankGraph(graph).bundleCount < 40);
            QCOMPARE(findingOf("circle", asText(saveToBytes(editor.model()).load().bytes())), "");
        }
    }

    void damagedDataSetsAreRefusedOrRead() {
        const test::Scratch scratch;
        writeNpz(scratch.path("npz"),
                 {{"x", Array(TensorType::FLOAT64, {3, 2, 2, 3})}, {"y", Array(TensorType::INT8, {3})}});
        writeNpy(scratch.path("npy"), Array(TensorType::INT16, {2, 2, 2, 3}));
        scratch.write("csv", "file,label\n\"a.raw\", 1\n");
        QImage image(9, 5, QImage::Format_RGB32);
        image.fill(Qt::darkCyan);
        for (const char* format : {"png", "jpeg"}) {
            QVERIFY(image.save(QString::fromStdString(scratch.path(format)), format));
        }
        std::mt19937 random(1);
        for (const char* name : {"npz", "npy", "csv", "png", "jpeg"}) {
            for (int round = 0; round < 60; ++round) {
                std::string damaged = readFile(scratch.path(name));
                damaged[random() % damaged.size()] = static_cast<char>(random());
                QCOMPARE(findingOf("data", damaged), "");
            }
        }
    }

    void damagedLogsAreAnswered() {
        const std::string seeds = readFile(test::sourcePath("tests/fuzz/log_seeds.txt"));
        std::mt19937 random(1);
        for (const std::string_view line : split(trimmed(seeds), '\n')) {
            std::string damaged(line);
            for (int round = 0; round < 4; ++round) {
                QCOMPARE(findingOf("log", damaged), "");
                damaged[random() % damaged.size()] = static_cast<char>(random());
            }
        }
    }

    void theSeedScriptsGoThroughEveryStage() {
        const std::string seeds = readFile(test::sourcePath("tests/fuzz/seeds.circlet"));
        for (const std::string_view line : split(seeds, '\n')) {
            QCOMPARE(findingOf("script", line), "");
        }
    }
};

QTEST_GUILESS_MAIN(TargetsTest)
#include "targets_test.moc"
