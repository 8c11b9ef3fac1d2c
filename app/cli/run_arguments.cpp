#include "app/cli/run_arguments.h"

namespace circlet::cli {

void checkRange(std::string_view option, std::optional<std::int64_t> value, std::int64_t least,
                std::int64_t most) {
    if (value && (*value < least || *value > most)) {
        fail<UsageError>("{} must be from {} to {}, not {}", option, least, most, *value);
    }
}

void RunArguments::declare(Arguments& arguments) {
    arguments.optional("--seed", seed, "Make random inputs from this number (default 0)");

    arguments.optional("--tolerance", tolerance,
                       "The error allowed, as a share of a tensor's largest magnitude (default: rounding)");
    declareEngine(arguments);
}

void RunArguments::declareEngine(Arguments& arguments) {
    arguments.optional("--subgraph", subgraph, "Start in this subgraph (default 0)");
    arguments.optional("--threads", threads, "How many threads to use (default: one on each core)");
    arguments.optional("--memory-limit", memoryLimit,
                       "Refuse a run that needs more MiB (default: 3/4 of the memory)");
    arguments.optional("--max-iterations", maxIterations,
                       "Stop a WHILE after this many rounds (default 1000000)");
    arguments.flag("--reference", reference, "Use only the plain reference kernels");
}

RunOptions RunArguments::options() const {
    checkRange("--subgraph", subgraph, 0, INT32_MAX);
    checkRange("--threads", threads, 1, 256);
    checkRange("--memory-limit", memoryLimit, 1, INT32_MAX);
    checkRange("--max-iterations", maxIterations, 0, INT64_MAX);
    if (tolerance && !(*tolerance >= 0)) {
        fail<UsageError>("--tolerance must be 0 or more, not {}", *tolerance);
    }
    return {.threads = static_cast<int>(threads.value_or(0)),
            .referenceKernels = reference,
            .memoryLimit = static_cast<std::uint64_t>(memoryLimit.value_or(0)) << 20,
            .maxIterations = maxIterations.value_or(RunOptions().maxIterations)};
}

} // namespace circlet::cli
