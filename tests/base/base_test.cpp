#include "core/base/atomic_file.h"
#include "core/base/checked.h"
#include "core/base/input_file.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <limits>
#include <random>

using namespace circlet;
namespace fs = std::filesystem;

namespace {

std::ptrdiff_t entriesIn(const test::Scratch& scratch) {
    return std::distance(fs::directory_iterator(scratch.path()), fs::directory_iterator());
}

/// Runs `attempt` in a child process, which may give up rights and resources, and says whether it succeeded.
template <class Attempt>
bool holdsInChild(Attempt&& attempt) {
    const pid_t child = fork();
    if (child == 0) {
        _exit(attempt() ? 0 : 1);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

} // namespace

class BaseTest : public QObject {
    Q_OBJECT
private slots:
    void escapesWhatWouldDisturbADisplay() {
        QCOMPARE(printable("a\n\x1b[31m\xff\xc3\xa9"), "a\\n\\x1b[31m\\xff\xc3\xa9");
        QCOMPARE(printable("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
        QCOMPARE(printable("\xed\xa0\x80\xc0\x80"), "\\xed\\xa0\\x80\\xc0\\x80");
        QCOMPARE(xmlEscaped("<b a='1'>&"), "&lt;b a=&#39;1&#39;&gt;&amp;");
    }

    void quotedTextReadsBackExactly() {
        std::mt19937 random(1);
        for (int round = 0; round < 500; ++round) {
            std::string bytes(random() % 12, '\0');
            std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<char>(random()); });
            const std::string line = inQuotes(bytes) + " rest";
            std::string_view rest = line;
            QCOMPARE(takeQuoted(rest), bytes);
            QCOMPARE(std::string(rest), " rest");
        }
        std::string_view open = "\"abc";
        VERIFY_FAILS(takeQuoted(open), "closing quote");
    }

    void elidesWholeCharacters() {
        QCOMPARE(elided("abcdefgh", 5), "ab…gh");
        QCOMPARE(elided("ééééé", 5), "ééééé");
        QCOMPARE(elided("éééééé", 3), "é…é");
    }

    void formatsAndParsesNumbers() {
        QCOMPARE(formatCount(-1234567), "-1,234,567");
        QCOMPARE(formatCount(999), "999");
        QCOMPARE(formatBytes(14050918), "13.4 MiB");
        QCOMPARE(counted(2, "axis", "axes"), "2 axes");
        QCOMPARE(formatNumber(0.1F), "0.1");
        const float tiny = std::numeric_limits<float>::denorm_min();
        QVERIFY(parseFloat(formatNumber(tiny)) == tiny);
        QVERIFY(parseInteger(" +12 ") == 12);
        QVERIFY(!parseInteger("12x") && !parseInteger("") && !parseFloat("1,5") && !parseFloat("1e99"));
        QVERIFY(!checkedMultiply(INT64_MAX, 2));
        VERIFY_FAILS(narrow<std::int8_t>(128), "128 does not fit in 8 bits");
    }

    void jsonKeepsOddBytesAndNumbers() {
        JsonWriter json;
        json.beginObject()
            .field("a\"", "\xff\x01")
            .field("v", std::vector<float>{-0.0F, NAN, 1.5F})
            .endObject();
        QCOMPARE(json.take(), "{\n  \"a\\\"\": \"\\udcff\\u0001\",\n  \"v\": [-0.0, \"NaN\", 1.5]\n}\n");
    }

    void bytesAreEqualWhereverTheyLie() {
        const test::Scratch scratch;
        std::string content(3 << 20, 'x');
        content.back() = 'y';
        const Bytes inFile(InputFile::open(scratch.write("f", "--" + content)), 2, content.size());
        QVERIFY(inFile == Bytes::copyOf(asBytes(content)));
        QCOMPARE(inFile.hash(), Bytes::copyOf(asBytes(content)).hash());
        content.back() = 'z';
        QVERIFY(inFile != Bytes::copyOf(asBytes(content)));
        VERIFY_FAILS(inFile.slice(1, content.size()), "lie outside");
    }

    void noticesAFileThatWasOverwritten() {
        const test::Scratch scratch;
        const Bytes weights(InputFile::open(scratch.write("f", "abcdef")), 2, 4);
        AtomicFile copy(scratch.path("copy"));
        copy.write(weights);
        scratch.write("f", "ab");
        VERIFY_FAILS(weights.load(), "was overwritten");
        VERIFY_FAILS(copy.commit(), "was overwritten");
        QVERIFY(!fs::exists(scratch.path("copy")));
    }

    void savesOverTheOpenFileThroughALink() {
        const test::Scratch scratch;
        const std::string path = scratch.write("real", "abcdef");
        fs::permissions(path, fs::perms(0640));
        fs::create_symlink("real", scratch.path("link"));
        const Bytes tail(InputFile::open(path), 3, 3);
        AtomicFile file(scratch.path("link"));
        file.write(tail);
        file.write("!");
        QCOMPARE(readFile(path), "abcdef");
        file.commit();
        QCOMPARE(readFile(path), "def!");
        QVERIFY(fs::is_symlink(scratch.path("link")));
        QVERIFY(fs::status(path).permissions() == fs::perms(0640));
        QCOMPARE(std::string(asText(tail.load().bytes())), "def");
        QCOMPARE(entriesIn(scratch), 2);
    }

    void aFailedWriteLeavesTheOriginal() {
        const test::Scratch scratch;
        const std::string path = scratch.write("f", "old");
        QVERIFY(holdsInChild([&] {
            std::signal(SIGXFSZ, SIG_IGN);
            const rlimit room{100, 100};
            setrlimit(RLIMIT_FSIZE, &room);
            return test::errorOf([&] { writeFile(path, std::string(1000, 'x')); })
                .starts_with("cannot write");
        }));
        fs::permissions(path, fs::perms(0666));
        fs::permissions(scratch.path(), fs::perms(0555));
        QVERIFY(holdsInChild([&] {
            constexpr uid_t nobody = 65534;
            return (geteuid() != 0 || setuid(nobody) == 0) &&
                   test::errorOf([&] { writeFile(path, "new"); }).ends_with("Permission denied");
        }));
        fs::permissions(scratch.path(), fs::perms(0700));
        QCOMPARE(readFile(path), "old");
        QCOMPARE(entriesIn(scratch), 1);
    }

    void refusesWhatIsNoRegularFile() {
        const test::Scratch scratch;
        QCOMPARE(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
        VERIFY_FAILS(readFile(scratch.path("pipe")), "not a regular file");
        VERIFY_FAILS(writeFile(scratch.path("pipe"), "x"), "not a regular file");
        VERIFY_FAILS(readFile(scratch.path("absent")), "No such file");
    }
};

QTEST_GUILESS_MAIN(BaseTest)
#include "base_test.moc"
