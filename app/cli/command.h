// What a command of circlet-cli needs. CLI11 does the parsing, behind this header because it is slow
// to compile.
#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming): CLI11's own name
class App;
}

namespace circlet::cli {

/// Exit statuses. A thrown `Error` ends in `Failure`; a `FileError` or `UsageError` in `BadInput`.
enum class Status : std::uint8_t { Success = 0, Failure = 1, BadInput = 2 };

class UsageError : public Error {
public:
    using Error::Error;
};

/// What `parse` gives. Its `Error` counts as wrong usage, and stands between the two texts.
template <class Parse>
auto parsedArgument(Parse parse, std::string_view before = {}, std::string_view after = {}) {
    try {
        return parse();
    } catch (const Error& error) {
        fail<UsageError>("{}{}{}", before, error.what(), after);
    }
}

/// Binds arguments to variables. A name without dashes ("FILE") is positional, and "-o,--output" gives
/// an option two spellings.
class Arguments {
public:
    /// A vector takes one or more values, and its option may be repeated.
    using Variable =
        std::variant<std::reference_wrapper<std::string>, std::reference_wrapper<std::vector<std::string>>,
                     std::reference_wrapper<std::optional<std::int64_t>>,
                     std::reference_wrapper<std::optional<double>>>;

    explicit Arguments(CLI::App& app) : app_(app) {}

    void flag(const std::string& name, bool& into, const std::string& help);
    void required(const std::string& name, Variable into, const std::string& help);
    void optional(const std::string& name, Variable into, const std::string& help);

    struct Occurrence {
        std::string option;
        std::string value;
    };
    /// Takes one value each time. Options that share a list appear in it in the order they were given.
    void repeated(const std::string& name, std::vector<Occurrence>& into, const std::string& help);

private:
    CLI::App& app_;
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Arguments& arguments) = 0;
    virtual Status run() = 0;
};

struct CommandEntry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry>& commands();

/// Each command's file defines one: `const Registration<Info> registration("info", "Summarise a model");`
template <class T>
struct Registration {
    Registration(const char* name, const char* summary) {
        commands().push_back(
            {name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }});
    }
};

} // namespace circlet::cli
