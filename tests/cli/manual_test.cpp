// Runs every command in the code blocks of docs/. One after `$ ` must print what follows it, where an
// ellipsis stands for any text. Any other must succeed, or end with 1 if its comment says "status 1".
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/collectives.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/formats/zip.h"
#include "core/run/inputs.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QImage>
#include <QRegularExpression>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;
namespace fs = std::filesystem;

namespace {

struct ShownCommand {
    std::string line;
    std::optional<std::string> output;
};

std::vector<ShownCommand> commandsIn(const std::string& block) {
    std::vector<ShownCommand> commands;
    for (const std::string_view line : split(trimmed(block), '\n')) {
        if (line.starts_with("$ ")) {
            commands.push_back({std::string(line.substr(2)), ""});
        } else if (!commands.empty() && commands.back().output) {
            *commands.back().output += std::string(line) + '\n';
        } else if (line.starts_with("circlet-cli ") || line.starts_with("circlet ")) {
            commands.push_back({std::string(line)});
        }
    }
    return commands;
}

bool looksAsShown(const std::string& output, const std::string& shown) {
    QStringList parts = QString::fromStdString(shown).replace("…\n", "…").split("…");
    for (QString& part : parts) {
        part = QRegularExpression::escape(part);
    }
    const QRegularExpression pattern(QRegularExpression::anchoredPattern(parts.join(".*")),
                                     QRegularExpression::DotMatchesEverythingOption);
    return pattern.match(QString::fromStdString(output)).hasMatch();
}

/// A window that nobody closes would never end, so each takes its picture and goes.
Outcome runIn(const Scratch& folder, const std::string& line) {
    const std::string script =
        R"(cd "$1"; PATH=$2:$PATH; exec 2>&1; circlet() { command circlet --screenshot seen.png "$@"; }; )";
    return runProgram("bash", {"-c", script + line, "bash", folder.path(), programPath("")});
}

Model summingRank() {
    Builder b;
    b.output(build::allReduce(b, b.input("x", TensorType::FLOAT32, {2})));
    return b.finish();
}

Model withSecondSubgraph(const Model& model) {
    Editor editor(model);
    Builder b(editor, editor.addSubgraph({.name = "body"}));
    b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, {2})}));
    return b.finish();
}

void writeModels(const Scratch& folder) {
    const Model model = sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10});
    for (const char* name : {"model.circle", "model.tflite", "before.circle", "float.circle"}) {
        saveModel(model, folder.path(name));
    }
    const std::string change = "set op:0.fused_activation_function NONE\n";
    saveModel(applyScript(model, change).model, folder.path("after.circle"));
    folder.write("changes.circlet", change);
    const std::string pages =
        readFile(sourcePath("docs/recipes.md")) + readFile(sourcePath("docs/hand-over.md"));
    for (const std::string name : {"release.circlet", "hand-over.circlet"}) {
        const std::size_t recipe = pages.find("# " + name);
        folder.write(name, pages.substr(recipe, pages.find("```", recipe) - recipe));
    }
    saveModel(sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10, .quantized = true}),
              folder.path("int8.circle"));
    saveModel(sampleBrokenModel(), folder.path("broken.circle"));
    folder.write("build.log", "Error: Invalid operator: BATCH_TO_SPACE_ND\n");
    saveModel(sampleTransformer(1200), folder.path("llama.circle"));
    saveModel(withSecondSubgraph(sampleTransformer(1)), folder.path("loop.circle"));
    saveModel(summingRank(), folder.path("rank0.circle"));
    saveModel(summingRank(), folder.path("rank1.circle"));

    ZipWriter package;
    package.add("metadata/MANIFEST",
                {Bytes::copyOf(asBytes(R"({"models": ["first.circle", "second.circle"]})"))});
    package.add("first.circle", {saveToBytes(summingRank())});
    package.add("second.circle", {saveToBytes(sampleBrokenModel())});
    package.write(folder.path("package.zip"));

    fs::create_directory(folder.path("samples"));
    for (const char* name : {"in.npz", "samples/0.npz"}) {
        writeNpz(folder.path(name), {{"image", randomInputs(model, 1).front()}});
    }
    writeNpz(folder.path("x.npz"), {{"x", Array::filled(TensorType::FLOAT32, {2}, 1)}});
}

void writeDataSets(const Scratch& folder) {
    writeNpz(folder.path("test.npz"), {{"image", Array::filled(TensorType::FLOAT32, {2, 96, 96, 3}, 0.5)},
                                       {"labels", Array(TensorType::INT64, {2})}});
    for (const auto& [name, color] :
         {std::pair("photos/3/cat.png", Qt::darkYellow), {"photos/5/dog.png", Qt::gray}}) {
        fs::create_directories(fs::path(folder.path(name)).parent_path());
        QImage image(40, 30, QImage::Format_RGB32);
        image.fill(color);
        image.save(QString::fromStdString(folder.path(name)));
    }
}

/// Each starts with a comment that gives its name.
void writeProfiles(const Scratch& folder) {
    const QRegularExpression profile("^```ini\\n(# (\\S+)\\n.*?)^```",
                                     QRegularExpression::MultilineOption |
                                         QRegularExpression::DotMatchesEverythingOption);
    const QString page = QString::fromStdString(
        readFile(sourcePath("docs/devices.md")) + readFile(sourcePath("docs/memory.md")) +
        readFile(sourcePath("docs/partition.md")) + readFile(sourcePath("docs/walkthroughs.md")));
    for (const QRegularExpressionMatch& match : profile.globalMatch(page)) {
        folder.write(match.captured(2).toStdString(), match.captured(1).toStdString());
    }
}

/// The files that the examples name.
void furnish(const Scratch& folder) {
    writeProfiles(folder);
    writeModels(folder);
    writeDataSets(folder);
    fs::copy("/usr/share/libonnx-testdata/data/node/test_reshape_one_dim/model.onnx",
             folder.path("net.onnx"));
    writeNpy(folder.path("shape.npy"), Array::ofIntegers(TensorType::INT64, {1}, {24}));
    if (hasCorpus()) {
        folder.write("net.pt2", readFile(corpusPath("torch/net_resnet18.pt2")));
        folder.write("net.npz", readFile(corpusPath("torch/net_resnet18.npz")));
    }
}

QString proseOf(const fs::path& page) {
    static const QRegularExpression code("```.*?```", QRegularExpression::DotMatchesEverythingOption);
    return QString::fromStdString(readFile(page)).remove(code);
}

/// As links name them: "mouse-and-keys".
QStringList headingsOf(const fs::path& page) {
    static const QRegularExpression heading("^#+ (.*)", QRegularExpression::MultilineOption);
    static const QRegularExpression punctuation("[^\\w -]");
    QStringList anchors;
    for (const QRegularExpressionMatch& match : heading.globalMatch(proseOf(page))) {
        anchors << match.captured(1).toLower().remove(punctuation).replace(' ', '-');
    }
    return anchors;
}

std::vector<fs::path> pagesOfManual() {
    std::vector<fs::path> pages{sourcePath("README.md"), sourcePath("CONTRIBUTING.md")};
    std::ranges::copy_if(fs::directory_iterator(sourcePath("docs")), std::back_inserter(pages),
                         [](const fs::path& page) { return page.extension() == ".md"; });
    return pages;
}

} // namespace

class ManualTest : public QObject {
    Q_OBJECT

    Scratch furnished_;

private slots:
    void initTestCase() { furnish(furnished_); }

    void linksLeadSomewhere() {
        const QRegularExpression link(R"(\]\(([\w./-]*)(?:#([\w-]+))?\))");
        QStringList dead;
        int links = 0;
        for (const fs::path& page : pagesOfManual()) {
            for (const QRegularExpressionMatch& match : link.globalMatch(proseOf(page))) {
                const std::string name = match.captured(1).toStdString();
                const fs::path file = name.empty() ? page : page.parent_path() / name;
                if (!fs::exists(file) ||
                    (match.hasCaptured(2) && !headingsOf(file).contains(match.captured(2)))) {
                    dead << QString::fromStdString(page.filename()) + match.captured();
                }
                ++links;
            }
        }
        QVERIFY(links > 100);
        QVERIFY2(dead.isEmpty(), qPrintable(dead.join('\n')));
    }

    void commandsWorkAsShown_data() {
        QTest::addColumn<QString>("block");
        const QRegularExpression fenced("^```\\w*\\n(.*?)^```",
                                        QRegularExpression::MultilineOption |
                                            QRegularExpression::DotMatchesEverythingOption);
        int blocks = 0;
        for (const fs::directory_entry& page : fs::directory_iterator(sourcePath("docs"))) {
            const QString text = page.is_regular_file() ? QString::fromStdString(readFile(page.path())) : "";
            for (const QRegularExpressionMatch& match : fenced.globalMatch(text)) {
                if (!commandsIn(match.captured(1).toStdString()).empty()) {
                    const int line = int(text.left(match.capturedStart()).count('\n')) + 1;
                    QTest::addRow("%s:%d", page.path().filename().c_str(), line) << match.captured(1);
                    ++blocks;
                }
            }
        }
        QVERIFY(blocks >= 15);
    }

    void commandsWorkAsShown() {
        QFETCH(QString, block);
        if (block.contains("net.pt2")) {
            REQUIRE_CORPUS();
        }
        const Scratch folder;
        fs::copy(furnished_.path(), folder.path(), fs::copy_options::recursive);
        for (const ShownCommand& command : commandsIn(block.toStdString())) {
            const Outcome outcome = runIn(folder, command.line);
            const int status = command.line.find("status 1") == std::string::npos ? 0 : 1;
            QVERIFY2(
                command.output ? looksAsShown(outcome.output, *command.output) : outcome.status == status,
                fmt::format("{} ended with {}:\n{}", command.line, outcome.status, outcome.output).c_str());
        }
    }
};

QTEST_GUILESS_MAIN(ManualTest)
#include "manual_test.moc"
