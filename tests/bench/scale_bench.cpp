// Whole commands on 100,000 and on 1,000,000 operators, to show how time and memory grow.
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

namespace circlet::test {
namespace {

const Scratch& folder() {
    static const Scratch scratch;
    return scratch;
}

struct Usage {
    double seconds = 0;
    double mebibytes = 0;
};

/// In the command, $1 is the model.
Usage usageOf(const std::string& command, std::int64_t operators) {
    const std::string model = folder().path(std::to_string(operators));
    if (!std::filesystem::exists(model)) {
        saveModel(sampleTransformer(operators), model);
    }
    const std::string script =
        R"(cd "$2"; exec /usr/bin/time -o usage -f '%e %M' "$3" )" + command + " >printed";
    const Outcome outcome =
        runProgram("bash", {"-c", script, "bash", model, folder().path(), programPath("circlet-cli")});
    if (outcome.status != 0) {
        fail("{}: {}", command, outcome.messages);
    }
    Usage usage;
    std::ifstream(folder().path("usage")) >> usage.seconds >> usage.mebibytes;
    return {usage.seconds, usage.mebibytes / 1024};
}

/// The mean of as many runs as make a million operators, so that both sizes meet as much of the machine's
/// noise.
Usage meanUsageOf(const std::string& command, std::int64_t operators) {
    const std::int64_t runs = 1'000'000 / operators;
    Usage mean;
    for (std::int64_t run = 0; run < runs; ++run) {
        const Usage usage = usageOf(command, operators);
        mean = {mean.seconds + usage.seconds / static_cast<double>(runs),
                std::max(mean.mebibytes, usage.mebibytes)};
    }
    return mean;
}

void growth(benchmark::State& state, const std::string& command) {
    for ([[maybe_unused]] const auto iteration : state) {
        Usage small = meanUsageOf(command, 100'000);
        Usage large = meanUsageOf(command, 1'000'000);
        small.seconds = std::min(small.seconds, meanUsageOf(command, 100'000).seconds);
        large.seconds = std::min(large.seconds, meanUsageOf(command, 1'000'000).seconds);
        state.SetIterationTime(large.seconds);
        state.SetLabel(fmt::format(
            "100,000: {:.2f} s, {:.0f} MiB; 1,000,000: {:.1f} s, {:.0f} MiB; growth {:.1f}, {:.1f}",
            small.seconds, small.mebibytes, large.seconds, large.mebibytes, large.seconds / small.seconds,
            large.mebibytes / small.mebibytes));
    }
}

/// The lines are spread over the model, and go by index, which is the dearest kind of reference.
void longScript(benchmark::State& state) {
    std::string script;
    for (int line = 0; line < 5000; ++line) {
        script += fmt::format("insert RESHAPE op:{}.outputs[0]\n", line * 20);
    }
    folder().write("long.circlet", script);
    for ([[maybe_unused]] const auto iteration : state) {
        const Usage usage = usageOf(R"(edit "$1" -o out.circle --script long.circlet)", 100'000);
        state.SetIterationTime(usage.seconds);
        state.SetLabel(
            fmt::format("5,000 inserts at 100,000: {:.2f} s, {:.0f} MiB", usage.seconds, usage.mebibytes));
    }
}

void once(benchmark::internal::Benchmark* benchmark) {
    benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(growth, info, R"(info "$1")")->Apply(once);
BENCHMARK_CAPTURE(growth, verify, R"(verify "$1")")->Apply(once);
BENCHMARK_CAPTURE(growth, find, R"(find "$1" type:SOFTMAX)")->Apply(once);
BENCHMARK_CAPTURE(growth, edit, R"(edit "$1" -o out.circle -e 'insert RELU op:9.outputs[0]')")->Apply(once);
BENCHMARK_CAPTURE(growth, resize,
                  R"(resize "$1" -o out.circle --input 0=1x6 --input 1=1x1x6x6 --input 2=1x1x6x8)")
    ->Apply(once);
BENCHMARK(longScript)->Apply(once);
BENCHMARK_CAPTURE(growth, render, R"(render "$1" -o out.svg --groups auto)")->Apply(once);
BENCHMARK_CAPTURE(growth, diff, R"(diff "$1" "$1")")->Apply(once);
BENCHMARK_CAPTURE(growth, run, R"(run "$1")")->Apply(once);
BENCHMARK_CAPTURE(growth, optimize, R"(optimize "$1" -o out.circle --no-compare)")->Apply(once);

} // namespace
} // namespace circlet::test
