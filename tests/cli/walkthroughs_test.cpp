// Runs the `console` blocks of docs/walkthroughs.md. An ellipsis in what they show stands for any text.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QRegularExpression>

using namespace circlet;

namespace {

struct ShownCommand {
    std::string line;
    std::string output;
};

std::vector<ShownCommand> commandsUnder(std::string_view heading) {
    const std::string page = readFile(test::sourcePath("docs/walkthroughs.md"));
    const std::size_t start = page.find("```console\n", page.find(heading));
    std::vector<ShownCommand> commands;
    for (const std::string_view line :
         split(std::string_view(page).substr(start, page.find("\n```\n", start) - start), '\n')) {
        if (line.starts_with("$ ")) {
            commands.push_back({std::string(line.substr(2)), ""});
        } else if (!commands.empty()) {
            commands.back().output += std::string(line) + '\n';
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

void followSection(std::string_view heading, const test::Scratch& folder) {
    const std::vector<ShownCommand> commands = commandsUnder(heading);
    QVERIFY(commands.size() >= 3);
    for (const ShownCommand& command : commands) {
        const std::string script = "cd \"$1\"; PATH=$2:$PATH; exec 2>&1; " + command.line;
        const std::string output =
            test::runProgram("bash", {"-c", script, "bash", folder.path(), test::programPath("")}).output;
        QVERIFY2(looksAsShown(output, command.output), (command.line + " printed:\n" + output).c_str());
    }
}

} // namespace

class WalkthroughsTest : public QObject {
    Q_OBJECT
private slots:
    void findWhyTheImporterRefuses() { followSection("## Find why", {}); }
    void editCheckAndSave() { followSection("## Edit, check", {}); }

    void fromPyTorch() {
        REQUIRE_CORPUS();
        const test::Scratch folder;
        for (const std::string ending : {".pt2", ".npz"}) {
            folder.write("net" + ending, readFile(test::corpusPath("torch/net_resnet18" + ending)));
        }
        followSection("## From PyTorch", folder);
    }
};

QTEST_GUILESS_MAIN(WalkthroughsTest)
#include "walkthroughs_test.moc"
