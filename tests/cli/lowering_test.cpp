// `convert` on PyTorch and ONNX, and `report`.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/model/editor.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <QCryptographicHash>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

const std::string reshapeCase = "/usr/share/libonnx-testdata/data/node/test_reshape_reordered_all_dims/";

std::string cloneThen(const std::string& target, const std::string& path) {
    return TorchArchive()
        .input("x", {2, 3})
        .node("aten.clone.default", {{"self", TorchArchive::tensor("x")}}, "a", {2, 3})
        .node(target, {{"self", TorchArchive::tensor("a")}}, "b", {2, 3})
        .save(path);
}

std::size_t occurrences(const std::string& text, const char* part) {
    return static_cast<std::size_t>(QByteArray::fromStdString(text).count(part));
}

} // namespace

class LoweringCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void convertTakesSizesAProgramAndATarget() {
        const Scratch scratch;
        const auto applying = [](const char* function) {
            return TorchArchive()
                .input("x", {dynamicDim, 3})
                .node(function, {{"self", TorchArchive::tensor("x")}}, "y", {dynamicDim, 3})
                .entries();
        };
        TorchArchive::Entries entries = applying("aten.tanh.default");
        entries["net/models/decoder.json"] = applying("aten.atan.default").at(TorchArchive::programEntry);
        const std::string archive = TorchArchive::save(entries, scratch.path("two.pt2"));
        const std::string out = scratch.path("out.circle");
        const test::Outcome first = runCli({"convert", archive, "-o", out, "--input", "x=4x3"});
        QVERIFY2(first.messages.find("--model chooses among: decoder, model") != std::string::npos,
                 first.messages.c_str());
        Model model = loadModel(out);
        QCOMPARE(model.opcode(model.operators(0).front()), Opcode::TANH);
        QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).dims(), (Shape{4, 3}));

        QCOMPARE(runCli({"convert", archive, "-o", out, "--model", "decoder", "--input", "2x3", "--target",
                         "tflite"})
                     .status,
                 0);
        model = loadModel(out);
        QCOMPARE(model.opcode(model.operators(0).back()), Opcode::ATAN2);
        QCOMPARE(runCli({"convert", archive, "-o", out, "--model", "decoder", "--input", "2x3"}).status, 0);
        QCOMPARE(verify(loadModel(out), Target::Luci).counts().errors, 0U);

        QVERIFY(runCli({"convert", archive, "-o", out, "--model", "2"})
                    .messages.ends_with("it holds: decoder, model\n"));
        QCOMPARE(runCli({"convert", archive, "-o", out, "--input", "x=wide"}).status, 2);
        QVERIFY(runCli({"convert", out, "-o", out, "--input", "x=4x3"}).messages.find("resize changes") !=
                std::string::npos);
    }

    void convertAppliesThePassesUnlessRaw() {
        const Scratch scratch;
        const std::string archive = cloneThen("aten.tanh.default", scratch.path("no_ending"));
        const std::string out = scratch.path("out.circle");
        QCOMPARE(runCli({"convert", archive, "-o", out, "--raw"}).status, 0);
        QCOMPARE(loadModel(out).operatorCount(), 2U);
        QCOMPARE(runCli({"convert", archive, "-o", out}).status, 0);
        QCOMPARE(loadModel(out).operatorCount(), 1U);
        QCOMPARE(runCli({"convert", archive, "-o", scratch.path("out.pt2")}).status, 2);
    }

    void convertSaysWhatItChangedOrCannotDo() {
        const Scratch scratch;
        const std::string out = scratch.path("out.circle");
        const Outcome refused =
            runCli({"convert", cloneThen("aten.lgamma.default", scratch.path("a.pt2")), "-o", out});
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(refused.messages,
                        "aten.lgamma.default (1 node): it has no lowering\n    at net.py:2");
        QVERIFY(!std::filesystem::exists(out));
        VERIFY_CONTAINS(
            runCli({"convert", cloneThen("aten.erf.default", scratch.path("b.pt2")), "-o", out}).messages,
            "note: erf is an approximation");
        const std::string cut = scratch.write("cut.onnx", readFile(reshapeCase + "model.onnx").substr(0, 60));
        QCOMPARE(runCli({"convert", cut, "-o", out}).status, 2);
    }

    void halfPrecisionRecordingsFitTheWidenedModel() {
        REQUIRE_CORPUS();
        const std::string values = corpusPath("torch/fp16_linear.npz");
        const Outcome outcome = runCli({"run", corpusPath("torch/fp16_linear.pt2"), "--inputs", values,
                                        "--expect", values, "--tolerance", "2e-3"});
        QVERIFY2(outcome.status == 0, (outcome.output + outcome.messages).c_str());
    }

    void bindFixesAnInput() {
        const Scratch scratch;
        const std::string out = scratch.path("out.circle");
        const auto convert = [&](const std::string& binding) {
            return runCli({"convert", reshapeCase + "model.onnx", "-o", out, "--bind", binding});
        };
        VERIFY_CONTAINS(runCli({"convert", reshapeCase + "model.onnx", "-o", out}).messages,
                        "--bind shape=FILE");
        QCOMPARE(convert("shape=" + reshapeCase + "test_data_set_0/input_1.pb").status, 0);
        writeNpy(scratch.path("shape.npy"), Array::of<std::int32_t>({3}, {2, 6, 2}));
        QCOMPARE(convert("shape=" + scratch.path("shape.npy")).status, 0);
        const Model model = loadModel(out);
        QCOMPARE(model.subgraph(0).inputs.size(), 1U);
        QCOMPARE(model.tensor(model.subgraph(0).outputs[0]).shape, (Shape{2, 6, 2}));
        QCOMPARE(convert("shape").status, 2);
        QCOMPARE(convert("shape=" + scratch.path("absent.npy")).status, 2);
        QCOMPARE(convert("other=" + scratch.path("shape.npy")).status, 1);
    }

    void theReportHoldsHashVerdictsPicturesAndDifferences() {
        const Scratch scratch;
        const Model broken = sampleBrokenModel();
        Editor editor(broken);
        for (const TensorId id : broken.tensors(0)) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.name += "<script src=x>"; });
        }
        saveModel(broken, scratch.path("old.circle"));
        saveModel(editor.model(), scratch.path("new.circle"));
        const std::string path = scratch.path("report.html");
        QCOMPARE(runCli({"report", scratch.path("new.circle"), "-o", path, "--against",
                         scratch.path("old.circle")})
                     .status,
                 0);

        const std::string page = readFile(path);
        const QByteArray file = QByteArray::fromStdString(readFile(scratch.path("new.circle")));
        VERIFY_CONTAINS(page,
                        QCryptographicHash::hash(file, QCryptographicHash::Sha256).toHex().toStdString());
        const Verification verification = verify(editor.model());
        VERIFY_CONTAINS(page, xmlEscaped(verification.status()));
        QVERIFY(!verification.diagnostics().empty());
        for (const Diagnostic& problem : verification.diagnostics()) {
            VERIFY_CONTAINS(page, xmlEscaped(problem.message));
        }
        QCOMPARE(occurrences(page, "<figure><svg"), verification.diagnostics().size());
        VERIFY_CONTAINS(page.substr(page.find("Differences from old.circle")), "&lt;script src=x&gt;");
        QCOMPARE(occurrences(page, "<script") + occurrences(page, "src=\""), 0U);
        QCOMPARE(occurrences(page, "href="), occurrences(page, "href=\"data:"));
        QCOMPARE(runCli({"report", scratch.path("new.circle"), "-o", scratch.path("new.circle")}).status, 2);
    }

    void theReportNamesUnsupportedOperators() {
        const Scratch scratch;
        QCOMPARE(runCli({"report", cloneThen("aten.lgamma.default", scratch.path("a.pt2")), "-o",
                         scratch.path("a.html")})
                     .status,
                 0);
        VERIFY_CONTAINS(readFile(scratch.path("a.html")), "aten.lgamma.default (1 node): it has no lowering");
    }
};

QTEST_GUILESS_MAIN(LoweringCommandsTest)
#include "lowering_test.moc"
