#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/base/version.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace circlet::cli {

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

void Arguments::flag(const std::string& name, bool& into, const std::string& help) {
    app_.add_flag(name, into, help);
}

void Arguments::required(const std::string& name, Variable into, const std::string& help) {
    std::visit([&](auto variable) { app_.add_option(name, variable.get(), help)->required(); }, into);
}

void Arguments::optional(const std::string& name, Variable into, const std::string& help) {
    std::visit([&](auto variable) { app_.add_option(name, variable.get(), help); }, into);
}

void Arguments::repeated(const std::string& name, std::vector<Occurrence>& into, const std::string& help) {
    const auto add = [&into, name](const std::string& value) { into.push_back({name, value}); };
    app_.add_option_function<std::string>(name, add, help)->trigger_on_parse();
}

namespace {

Status report(std::string_view message, Status status) {
    std::string text = "circlet-cli: ";
    for (const std::string_view line : split(message, '\n')) {
        text += printable(line) + '\n';
    }
    text.pop_back();
    printMessage(text);
    return status;
}

/// In reverse, as CLI11 takes them. It would cut `[1,16,32]` into three words, and a blank after it prevents
/// that.
std::vector<std::string> wordsToParse(int count, char** words) {
    std::vector<std::string> reversed;
    for (int index = count - 1; index > 0; --index) {
        const std::string word = words[index];
        const bool isSearchedShape =
            index > 2 && std::string_view(words[1]) == "find" && word.starts_with('[');
        reversed.push_back(isSearchedShape ? word + ' ' : word);
    }
    return reversed;
}

Status dispatch(int count, char** words) {
    CLI::App app("Inspect, verify, edit, convert and run Circle models", "circlet-cli");
    app.set_version_flag("--version", std::string("circlet-cli ") + version());
    app.require_subcommand(0, 1);
    std::sort(commands().begin(), commands().end(),
              [](const CommandEntry& a, const CommandEntry& b) { return std::strcmp(a.name, b.name) < 0; });
    std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> declared;
    for (const CommandEntry& entry : commands()) {
        auto& [parser, command] =
            declared.emplace_back(app.add_subcommand(entry.name, entry.summary), entry.make());
        Arguments arguments(*parser);
        command->declare(arguments);
    }
    try {
        app.parse(wordsToParse(count, words));
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? Status::Success : Status::BadInput;
    }
    for (const auto& [parser, command] : declared) {
        if (parser->parsed()) {
            return command->run();
        }
    }
    printMessage(app.help());
    return Status::BadInput;
}

/// The JSON library allocates in a destructor, so running out of memory can end the program before any
/// handler. No file is half-written then, as a write takes effect only at its end.
void reportLateLackOfMemory() {
    static const std::terminate_handler usual = std::set_terminate([] {
        try {
            if (std::current_exception()) {
                throw;
            }
        } catch (const std::bad_alloc&) {
            std::fputs("circlet-cli: there is not enough memory\n", stderr);
            std::_Exit(static_cast<int>(Status::Failure));
        } catch (...) {
            usual();
        }
        usual();
    });
}

Status runGuarded(int count, char** words) {
    try {
        const Status status = dispatch(count, words);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            return report("cannot write to standard output", Status::Failure);
        }
        return status;
    } catch (const FileError& error) {
        return report(error.what(), Status::BadInput);
    } catch (const UsageError& error) {
        return report(error.what(), Status::BadInput);
    } catch (const std::bad_alloc&) {
        return report("there is not enough memory", Status::Failure);
    } catch (const std::exception& error) {
        return report(error.what(), Status::Failure);
    }
}

} // namespace
} // namespace circlet::cli

int main(int count, char** words) {
    // A write past the file size limit should fail with a message and leave nothing behind.
    std::signal(SIGXFSZ, SIG_IGN);
    circlet::cli::reportLateLackOfMemory();
    return static_cast<int>(circlet::cli::runGuarded(count, words));
}
