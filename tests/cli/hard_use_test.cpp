// The real program, killed, out of disk space and out of memory.
#include "core/base/input_file.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QElapsedTimer>
#include <QProcess>

#include <filesystem>
#include <random>
#include <thread>

using namespace circlet;
using namespace circlet::test;
namespace fs = std::filesystem;

namespace {

Model modelOfFiveMegabytes() {
    return sampleMobileNet({.width = 0.75, .resolution = 96, .classes = 10});
}

/// Whether the process has a file open that has no name yet, as it has while it saves.
bool isWriting(const QProcess& process, const std::string& folder) {
    std::error_code gone;
    for (fs::directory_iterator each(fmt::format("/proc/{}/fd", process.processId()), gone);
         !gone && each != fs::directory_iterator(); each.increment(gone)) {
        const std::string target = fs::read_symlink(each->path(), gone);
        if (target.starts_with(folder + "#") || target.starts_with(folder + ".circlet-")) {
            return true;
        }
    }
    return false;
}

/// Starts an edit that saves over its input, and returns once the save is under way or over.
void startSaving(QProcess& process, const Scratch& folder, const std::string& path) {
    process.start(QString::fromStdString(programPath("circlet-cli")),
                  {"edit", path.c_str(), "-o", path.c_str(), "-e", "set model.description \"new\""});
    process.waitForStarted();
    while (!isWriting(process, folder.path()) && !process.waitForFinished(0)) {
    }
}

Outcome runWithin(int mebibytes, const Scratch& folder, const std::string& command) {
    const std::string script =
        fmt::format(R"(cd "$1"; ulimit -v {}; exec timeout 120 "$2" {})", mebibytes << 10, command);
    return runProgram("bash", {"-c", script, "bash", folder.path(), programPath("circlet-cli")});
}

/// With fewer mebibytes, the system's libraries fail before any code of ours runs.
int leastToBegin(const Scratch& folder) {
    constexpr int step = 4;
    int mebibytes = 44;
    const auto begins = [&] {
        const int status = runWithin(mebibytes, folder, "--version").status;
        return status == 0 || status == 1;
    };
    while (mebibytes < 256 && !begins()) {
        mebibytes += step;
    }
    return mebibytes + step;
}

} // namespace

class HardUseTest : public QObject {
    Q_OBJECT

private slots:
    void aKillDuringASaveLeavesTheOldFileOrTheNew() {
        const Scratch folder;
        const std::string old(asText(saveToBytes(modelOfFiveMegabytes()).load().bytes()));
        const std::string path = folder.write("model.circle", old);
        QProcess process;
        startSaving(process, folder, path);
        QElapsedTimer saving;
        saving.start();
        process.waitForFinished();
        auto span = static_cast<std::uint64_t>(saving.nsecsElapsed());
        const std::string edited = readFile(path);
        QCOMPARE(loadModel(path).info().description, "new");

        std::mt19937_64 random(3);
        int interrupted = 0;
        for (int round = 0; round < 200; ++round) {
            folder.write("model.circle", old);
            startSaving(process, folder, path);
            std::this_thread::sleep_for(std::chrono::nanoseconds(random() % span));
            process.kill();
            process.waitForFinished();
            const std::string found = readFile(path);
            QVERIFY(found == old || found == edited);
            interrupted += found == old ? 1 : 0;
            // Keeps the kills spread over the save and just past it, however fast the disk is at the moment.
            span = 1000 + (found == old ? span + span / 16 : span - span / 4);
        }
        qInfo("%d of 200 kills left the old file, and the others the new", interrupted);
        QVERIFY(interrupted > 0 && interrupted < 200);
    }

    void aFullDiskLeavesWhatWasThere_data() {
        QTest::addColumn<QString>("command");
        for (const char* ending : {".circle", ".tflite", ".json", ".zip", "/"}) {
            QTest::newRow(ending) << QString("convert ../large.circle -o old") + ending;
        }
        QTest::newRow("new folder") << "convert ../large.circle -o new/";
        QTest::newRow("svg") << "render ../long.circle -o old.svg";
        QTest::newRow("npy") << "values ../large.circle 'op:61.filter' -o old.circle";
    }

    void aFullDiskLeavesWhatWasThere() {
        QFETCH(QString, command);
        if (runProgram("unshare", {"--map-root-user", "--mount", "true"}).status != 0) {
            QVERIFY2(!qEnvironmentVariableIsSet("CI"), "CI may not skip");
            QSKIP("this system lets no test mount a small disk of its own");
        }
        const Scratch folder;
        saveModel(modelOfFiveMegabytes(), folder.path("large.circle"));
        saveModel(sampleTransformer(3000), folder.path("long.circle"));
        const std::string script =
            R"(set -e; cd "$1"; mkdir disk; mount -t tmpfs -o size=512k none disk; cd disk
            for ending in .circle .tflite .json .zip /; do "$2" sample broken -o old$ending; done; echo old >old.svg
            state() { find . | sort; find . -type f | sort | xargs cksum; }
            state >../before; status=0; "$2" )" +
            command.toStdString() + R"( || status=$?
            state | diff ../before -; echo $status)";
        const Outcome outcome = runProgram("unshare", {"--map-root-user", "--mount", "bash", "-c", script,
                                                       "bash", folder.path(), programPath("circlet-cli")});
        QCOMPARE(outcome.output, "1\n");
        VERIFY_CONTAINS(outcome.messages, "cannot write");
        VERIFY_CONTAINS(outcome.messages, "No space left on device");
    }

    void lackOfMemoryIsSaidAndLosesNothing_data() {
        QTest::addColumn<QString>("command");
        for (const char* command : {"convert model.json -o out.svg", "edit long.circle -o out.svg -e prune",
                                    "optimize long.circle -o out.svg", "render long.circle -o out.svg",
                                    "run model.circle --threads 16 -o out.svg"}) {
            QTest::newRow(command) << command;
        }
    }

    void lackOfMemoryIsSaidAndLosesNothing() {
        QFETCH(QString, command);
        const Scratch folder;
        saveModel(modelOfFiveMegabytes(), folder.path("model.circle"));
        saveModel(sampleMobileNet(), folder.path("model.json"));
        saveModel(sampleTransformer(30'000), folder.path("long.circle"));
        int refusals = 0;
        for (int mebibytes = leastToBegin(folder);; mebibytes += mebibytes / 4) {
            // Only `render` minds the ending.
            folder.write("out.svg", "old");
            const Outcome outcome = runWithin(mebibytes, folder, command.toStdString());
            if (outcome.status == 0) {
                break;
            }
            QVERIFY2(outcome.status == 1 && mebibytes < 4096,
                     fmt::format("{} at {} MiB: {}", outcome.status, mebibytes, outcome.messages).c_str());
            VERIFY_CONTAINS(outcome.messages, "not enough memory");
            QCOMPARE(readFile(folder.path("out.svg")), "old");
            ++refusals;
        }
        QVERIFY(refusals > 0);
    }
};

QTEST_GUILESS_MAIN(HardUseTest)
#include "hard_use_test.moc"
