// `circlet-cli quantize`, as a whole command.
#include "core/base/input_file.h"
#include "core/builder/builder.h"
#include "core/files/open.h"
#include "core/recipes/recipe.h"
#include "tests/bench/measure.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"
#include "tests/support/uneven_network.h"

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <fstream>

namespace circlet::test {
namespace {

double cpuSecondsOfCommands() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void quantizeTrained(benchmark::State& state, const char* method) {
    if (!hasCorpus()) {
        state.SkipWithError("../shared/corpus is absent");
        return;
    }
    const Row row = readIndex(corpusPath("trained.tsv")).at(static_cast<std::size_t>(state.range()));
    const Scratch scratch;
    const double before = cpuSecondsOfCommands();
    for ([[maybe_unused]] const auto round : state) {
        const Outcome outcome =
            runCli({"quantize", corpusPath("trained/" + row.at("name") + ".tflite"), "--method", method,
                    "--data", corpusPath("trained/calibration.npz"), "-o", scratch.path("out.tflite")});
        if (outcome.status != 0) {
            state.SkipWithError(outcome.messages.c_str());
        }
    }
    state.SetLabel(row.at("name"));
    state.counters["cpu_s"] = (cpuSecondsOfCommands() - before) / static_cast<double>(state.iterations());
    state.counters["converter_cpu_s"] = std::stod(row.at("tf_int8_cpu_s"));
}

/// Sixteen layers with 64 MiB of weights each, none equal to another.
void quantizeGibibyte(benchmark::State& state, const char* scheme) {
    constexpr std::int64_t width = 4096;
    constexpr std::uint64_t layerBytes = width * width * sizeof(float);
    const Scratch scratch;
    {
        const Array piece = noiseArray({1 << 20}, 1);
        for (std::ofstream pool(scratch.path("pool"), std::ios::binary);
             std::cmp_less_equal(std::streamoff(pool.tellp()), layerBytes);) {
            pool << asText(piece.block().bytes());
        }
        const auto file = InputFile::open(scratch.path("pool"));
        Builder b;
        TensorId x = b.input("x", TensorType::FLOAT32, {1, width});
        for (std::uint64_t layer = 0; layer < 16; ++layer) {
            x = b.add(Opcode::FULLY_CONNECTED, {x,
                                                b.weights({}, TensorType::FLOAT32, {width, width},
                                                          Bytes(file, layer * sizeof(float), layerBytes)),
                                                {}});
        }
        b.output(x);
        saveModel(b.finish(), scratch.path("large.circle"));
    }
    forgetPeakMemory();
    for ([[maybe_unused]] const auto round : state) {
        Recipe recipe{openModel(scratch.path("large.circle")).model};
        recipe.run(fmt::format("quantize {}\nsave \"{}\"", scheme, scratch.path("small.circle")));
        recipe.writeFiles();
    }
    state.counters["peak_MiB"] = peakMebibytes();
}

void once(benchmark::internal::Benchmark* benchmark) {
    benchmark->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();
}

BENCHMARK_CAPTURE(quantizeTrained, best, "best")->DenseRange(0, 4)->Apply(once);
BENCHMARK_CAPTURE(quantizeTrained, minmax, "minmax")->DenseRange(0, 4)->Apply(once);
BENCHMARK_CAPTURE(quantizeGibibyte, int8, "weights-int8")->Apply(once);
BENCHMARK_CAPTURE(quantizeGibibyte, int4, "weights-int4")->Apply(once);
BENCHMARK_CAPTURE(quantizeGibibyte, dynamic, "dynamic")->Apply(once);
BENCHMARK_CAPTURE(quantizeGibibyte, float16, "float16")->Apply(once);

} // namespace
} // namespace circlet::test
