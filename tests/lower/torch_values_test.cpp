// Lowered archives against what PyTorch computed, before any pass has touched them.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/lower/torch/torch.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

std::string withoutEnding(const std::string& path) {
    return path.substr(0, path.rfind('.'));
}

/// Whatever is wrong with the archive's Circle model, as it reads back from a file.
std::string problemsOf(const std::string& archive, const std::string& npz,
                       const std::vector<Opcode>& lacking = {},
                       const std::vector<std::string_view>& labels = {}) {
    std::string problems;
    const std::string failure = errorOf([&] {
        const Lowered lowered = lowerTorch(archive);
        requireComplete(lowered.report, archive);
        const Model saved = loadModel(saveToBytes(lowered.model), archive);
        problems = luciErrors(saved, lacking);
        problems += outputMismatches(saved, npz, toleranceFor(lowered.report), labels);
    });
    return problems + failure;
}

} // namespace

class TorchValuesTest : public QObject {
    Q_OBJECT

private slots:
    void corpusVerifiesAndMatches() {
        REQUIRE_CORPUS();
        std::vector<std::string> archives = corpusFiles("torch", ".pt2");
        const std::size_t count = archives.size();
        QVERIFY(count >= 227);
        int failures = 0;
        const auto check = [&](const std::string& archive, const std::string& npz) {
            if (const std::string problems = problemsOf(archive, npz); !problems.empty()) {
                qWarning("%s: %s", archive.c_str(), problems.c_str());
                ++failures;
            }
        };
        for (const std::string& npz : corpusFiles("torch", ".npz")) {
            // NAME.SOMETHING.npz is a second case for NAME.pt2.
            const std::string archive = npz.substr(0, npz.find('.', npz.rfind('/'))) + ".pt2";
            std::erase(archives, archive);
            check(archive, npz);
        }
        check(corpusPath("large/llama32.pt2"), corpusPath("large/llama32.npz"));
        QCOMPARE(joined(archives, " "), std::string());
        QCOMPARE(failures, 0);
        qInfo("all %zu archives verify and match", count);
    }

    void recordedExpressionsMatch_data() {
        QTest::addColumn<QString>("list");
        QTest::addColumn<QString>("form");
        for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/lower/aten"))) {
            for (const char* form : {"", "_core"}) {
                if (entry.path().extension() == ".txt") {
                    QTest::addRow("%s%s", entry.path().stem().c_str(), form) << entry.path().c_str() << form;
                }
            }
        }
    }

    void recordedExpressionsMatch() {
        QFETCH(QString, list);
        QFETCH(QString, form);
        const std::string stem = withoutEnding(list.toStdString());
        const std::string expressions = readFile(list.toStdString());
        const std::string problems = problemsOf(stem + form.toStdString() + ".pt2", stem + ".npz",
                                                {Opcode::ATAN2}, split(expressions, '\n'));
        QVERIFY2(problems.empty(), problems.c_str());
    }
};

QTEST_GUILESS_MAIN(TorchValuesTest)
#include "torch_values_test.moc"
