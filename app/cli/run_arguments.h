// The arguments of the commands that run models.
#pragma once

#include "app/cli/command.h"
#include "core/run/interpreter.h"

namespace circlet::cli {

struct RunArguments {
    std::optional<std::int64_t> seed;
    std::optional<std::int64_t> subgraph;
    std::optional<double> tolerance;
    std::optional<std::int64_t> threads;
    std::optional<std::int64_t> memoryLimit;
    std::optional<std::int64_t> maxIterations;
    bool reference = false;

    void declare(Arguments& arguments);
    /// Without `--seed` and `--tolerance`.
    void declareEngine(Arguments& arguments);
    /// Throws a `UsageError` if any of the numbers is out of range.
    RunOptions options() const;
    std::uint64_t seedOrDefault() const { return static_cast<std::uint64_t>(seed.value_or(0)); }
    int subgraphOrDefault() const { return static_cast<int>(subgraph.value_or(0)); }
};

/// Throws a `UsageError` that names the option if it is given and lies outside the range.
void checkRange(std::string_view option, std::optional<std::int64_t> value, std::int64_t least,
                std::int64_t most);

} // namespace circlet::cli
