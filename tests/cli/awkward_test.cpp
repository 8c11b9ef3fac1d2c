// Awkward names, paths and locales, through every command that prints or writes.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/awkward.h"
#include "tests/support/checks.h"
#include "tests/support/comma_locale.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"

#include <QJsonDocument>
#include <QXmlStreamReader>

#include <graphviz/cgraph.h>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

using Words = std::vector<std::string>;

/// The models of one name, and what the commands make of them.
class Named {
public:
    explicit Named(const std::string& name) {
        saveModel(modelNamed(name, false), folder_.path("GOOD"));
        saveModel(modelNamed(name, true), folder_.path("BAD"));
    }

    /// What it prints, or writes if it has a word OUT.ENDING.
    std::string resultOf(Words words) const {
        std::string written;
        for (std::string& word : words) {
            written = word.starts_with("OUT.") ? folder_.path(word) : written;
            word = word == "GOOD" || word == "BAD" || word.starts_with("OUT.") ? folder_.path(word) : word;
        }
        const Outcome outcome = runCli(words);
        if (outcome.status != 0 && outcome.status != 1) {
            fail("{} ended with {}: {}", words[0], outcome.status, elided(outcome.messages, 300));
        }
        return written.empty() ? outcome.output + outcome.messages : readFile(written);
    }

private:
    Scratch folder_;
};

std::string currentName() {
    QFETCH(QByteArray, name);
    return name.toStdString();
}

bool isHarmless(const std::string& text) {
    return std::ranges::all_of(split(text, '\n'),
                               [](std::string_view line) { return printable(line) == line; });
}

/// The kinds of element in a document; "error" if it is not well-formed.
std::set<QString> elementsOf(const std::string& xml) {
    std::set<QString> names;
    QXmlStreamReader reader(QByteArray::fromStdString(xml));
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement) {
            names.insert(reader.name().toString());
        }
    }
    return reader.hasError() ? std::set<QString>{"error"} : names;
}

std::pair<int, int> nodesAndEdgesOf(const std::string& dot) {
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(dot.c_str()), agclose);
    return graph ? std::pair(agnnodes(graph.get()), agnedges(graph.get())) : std::pair(0, 0);
}

/// With each cell reduced to its first character if that would start a formula, and otherwise to nothing.
std::string gridOf(const std::string& csv) {
    std::string grid;
    bool quoted = false;
    bool atStart = true;
    for (const char character : csv) {
        if (character == '"') {
            quoted = !quoted;
            continue;
        }
        const bool separates = !quoted && (character == ',' || character == '\n');
        grid += separates || (atStart && character == '=') ? std::string(1, character) : "";
        atStart = separates;
    }
    return grid;
}

/// Everything that a session with fractions in it prints and writes.
std::string transcriptIn(const std::string& folder) {
    const std::string script = R"(set -e; mkdir -p "$1"; cd "$1"; PATH=$2:$PATH; exec 2>&1
        circlet-cli sample broken -o ä.circle
        circlet-cli fix ä.circle -o 'б b.json'
        circlet-cli edit 'б b.json' -o '模 c.zip' -e 'insert LEAKY_RELU op:0.outputs[0] alpha=0.125'
        circlet-cli convert '模 c.zip' -o 'd é/'
        circlet-cli dump 'd é' --json
        circlet-cli find 'd é' 'alpha>0.12' 'alpha<0.13'
        circlet-cli info 'd é'
        circlet-cli values 'd é' op:0.filter
        circlet-cli run 'd é' -o 'ø.npz'
        circlet-cli run '模 c.zip' --expect 'ø.npz' --tolerance 0.001
        circlet-cli render 'd é' -o 'ß.svg' --options; cat 'ß.svg'
        circlet 'd é' --screenshot '図.png'; test -s '図.png')";
    const Outcome outcome = runProgram("bash", {"-c", script, "bash", folder, programPath("")});
    if (outcome.status != 0) {
        fail("a command failed: {}",
             outcome.output.substr(std::max<std::size_t>(outcome.output.size(), 600) - 600));
    }
    // How long a run took may differ, and newer releases of Qt remark on a locale without UTF-8.
    static const QRegularExpression incidental(
        R"([0-9.]+ (µs|ms|s)\b|Detected locale(?s:.*?)information\.\n)");
    return QString::fromStdString(outcome.output).remove(incidental).toStdString();
}

} // namespace

class AwkwardTest : public QObject {
    Q_OBJECT

    const Named plain_{"plain"};

private slots:
    void namesCannotDisturbATerminal_data() { addAwkwardNames(); }
    void namesCannotDisturbATerminal() {
        const Named awkward(currentName());
        for (const Words& command :
             std::vector<Words>{{"info", "BAD"},
                                {"dump", "BAD"},
                                {"find", "BAD", "rank=2"},
                                {"verify", "BAD"},
                                {"verify", "BAD", "--target", "onert"},
                                {"fix", "BAD", "--dry-run"},
                                {"values", "GOOD", "op:0.inputs[1]"},
                                {"diff", "GOOD", "BAD"},
                                {"diff", "GOOD", "GOOD", "--values"},
                                {"run", "GOOD", "--profile"},
                                {"run", "BAD"},
                                {"optimize", "GOOD", "--dry-run", "--changes"},
                                {"edit", "GOOD", "--dry-run", "-e", "bypass op:1"},
                                {"edit", "GOOD", "--dry-run", "-e", "set tensor:1.type INT32"}}) {
            const std::string printed = awkward.resultOf(command);
            QVERIFY2(isHarmless(printed), command[0].c_str());
            QVERIFY2(std::ranges::count(printed, '\n') == std::ranges::count(plain_.resultOf(command), '\n'),
                     (command[0] + " prints other lines:\n" + elided(printed, 3000)).c_str());
        }
    }

    void namesStayTextInEveryExport_data() { addAwkwardNames(); }
    void namesStayTextInEveryExport() {
        const Named awkward(currentName());
        for (const Words& command : std::vector<Words>{{"info", "BAD", "--json"},
                                                       {"dump", "BAD", "--json"},
                                                       {"find", "BAD", "rank=2", "--json"},
                                                       {"verify", "BAD", "--json"},
                                                       {"verify", "BAD", "--sarif"},
                                                       {"diff", "GOOD", "BAD", "--json"},
                                                       {"values", "GOOD", "op:0.inputs[1]", "--json"}}) {
            const QByteArray json = QByteArray::fromStdString(awkward.resultOf(command));
            QVERIFY2(!QJsonDocument::fromJson(json).isNull() && isHarmless(json.toStdString()),
                     command[0].c_str());
        }
        for (const char* table : {"operators", "tensors"}) {
            const Words csv{"dump", "BAD", "--csv", table};
            QCOMPARE(gridOf(awkward.resultOf(csv)), gridOf(plain_.resultOf(csv)));
        }
        const Words svg{"render", "BAD", "-o", "OUT.svg", "--names", "--options"};
        QVERIFY(elementsOf(awkward.resultOf(svg)).contains("text"));
        QVERIFY(elementsOf(awkward.resultOf(svg)) == elementsOf(plain_.resultOf(svg)));
        const Words dot{"render", "BAD", "-o", "OUT.dot", "--names"};
        QCOMPARE(nodesAndEdgesOf(awkward.resultOf(dot)), std::pair(4, 3));
        const Words html{"report", "BAD", "-o", "OUT.html", "--against", "GOOD"};
        const std::string page = awkward.resultOf(html);
        QCOMPARE(std::ranges::count(page, '<'), std::ranges::count(plain_.resultOf(html), '<'));
        QVERIFY(isHarmless(page));
    }

    void namesSurviveEveryKindOfSave_data() { addAwkwardNames(); }
    void namesSurviveEveryKindOfSave() {
        const Scratch folder;
        std::string path = folder.path("first.circle");
        saveModel(modelNamed(currentName(), true), path);
        const Model first = loadModel(path);
        for (const char* next : {"a.json", "b.tflite", "c.zip", "d/", "e.circle"}) {
            QCOMPARE(runCli({"convert", path, "-o", folder.path(next)}).status, 0);
            path = folder.path(next);
        }
        const std::string name = inQuotes(currentName() + "x");
        const std::string script = folder.write(
            "there and back", fmt::format("set tensor:{0}.name \"x\"\nset tensor:\"x\".name {0}\n", name));
        QCOMPARE(runCli({"edit", path, "-o", path, "--script", script}).status, 0);
        QCOMPARE(firstDifference(first, loadModel(path)).value_or(""), "");
    }

    void pathsAndADecimalCommaChangeNothing() {
        const Scratch folder;
        const std::string usual = transcriptIn(folder.path("usual"));
        VERIFY_CONTAINS(usual, "0.125");
        const CommaLocale german;
        QCOMPARE(transcriptIn(folder.path(awkwardFolder)), usual);
    }
};

QTEST_GUILESS_MAIN(AwkwardTest)
#include "awkward_test.moc"
