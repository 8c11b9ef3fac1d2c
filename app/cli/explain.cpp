#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/ops/codes.h"

namespace circlet::cli {
namespace {

void printParagraph(const std::string& text) {
    constexpr std::size_t width = 80;
    std::string line;
    for (const std::string_view word : split(text, ' ')) {
        if (!line.empty() && line.size() + word.size() >= width) {
            printLine(std::exchange(line, {}));
        }
        line.append(line.empty() ? "" : " ").append(word);
    }
    printLine(line);
}

void listCodes() {
    std::vector<std::vector<std::string>> rows;
    for (const CodeDefinition& explanation : codeDefinitions()) {
        rows.push_back({explanation.code, explanation.title});
    }
    printTable(rows);
}

[[noreturn]] void failUnknownCode(const std::string& code) {
    std::vector<std::string> similar;
    for (const CodeDefinition& explanation : codeDefinitions()) {
        const std::string lower = lowercased(code);
        const auto isShared = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
        if (std::ranges::any_of(split(explanation.code, '-'), isShared)) {
            similar.push_back(explanation.code);
        }
    }
    fail<UsageError>("{} is not a diagnostic code; {}", inQuotes(code),
                     similar.empty() ? "`circlet-cli explain` lists them"
                                     : "similar ones are " + joined(similar, ", "));
}

class Explain : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.optional("CODE", code_, "Such as input-type. Without one, all codes are listed");
        arguments.flag("--markdown", markdown_, "Print every explanation as one page");
    }

    Status run() override {
        if (markdown_) {
            print(codesAsMarkdown());
        } else if (code_.empty()) {
            listCodes();
        } else if (const CodeDefinition* explanation = findCode(code_)) {
            printParagraph(explanation->code + ": " + explanation->title);
            for (const std::string& text : {explanation->meaning, "Example: " + explanation->example,
                                            "Repair: " + explanation->repair}) {
                printLine();
                printParagraph(text);
            }
        } else {
            failUnknownCode(code_);
        }
        return Status::Success;
    }

private:
    std::string code_;
    bool markdown_ = false;
};

const Registration<Explain> explainRegistration("explain", "Say what a diagnostic means, with an example");

} // namespace
} // namespace circlet::cli
