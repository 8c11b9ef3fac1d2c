// The time and memory of `circlet-cli evaluate` on each kind of data set, at two sizes.
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "tests/support/data_files.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <benchmark/benchmark.h>

#include <filesystem>
#include <fstream>

namespace circlet::test {
namespace {

/// It does next to nothing, so that the time is that of reading.
Model meanColor() {
    Builder b;
    b.output(
        b.add(Opcode::MEAN, {b.input("image", TensorType::FLOAT32, {1, 32, 32, 3}), b.integers({1, 2})}));
    return b.finish();
}

void writeData(const std::string& kind, const Scratch& folder, std::int64_t count) {
    const Array sample = Array::filled(TensorType::FLOAT32, {1, 32, 32, 3}, 0.5);
    if (kind == "npz") {
        writeCompressedNpz(folder.path("data"), {{"image", sample}}, count);
    } else if (kind == "h5") {
        writeCalibrationHdf5(folder.path("data"), {sample}, count);
    } else {
        std::filesystem::create_directory(folder.path("data"));
        for (std::int64_t index = 0; index < count; ++index) {
            const std::string first = folder.path(fmt::format("data/{}.npy", index - index % 10'000));
            index % 10'000 == 0
                ? writeNpy(first, sample)
                : std::filesystem::create_hard_link(first, folder.path(fmt::format("data/{}.npy", index)));
        }
    }
}

void evaluate(benchmark::State& state, const std::string& kind) {
    const Scratch folder;
    saveModel(meanColor(), folder.path("model.circle"));
    writeData(kind, folder, state.range(0));
    const std::string script = R"(cd "$1"; ulimit -v 262144; exec /usr/bin/time -o usage -f '%e %M' "$2" )"
                               "evaluate model.circle --against model.circle --data data --threads 1";
    for ([[maybe_unused]] const auto iteration : state) {
        const Outcome outcome =
            runProgram("bash", {"-c", script, "bash", folder.path(), programPath("circlet-cli")});
        if (outcome.status != 0) {
            fail("{}", outcome.messages);
        }
        double seconds = 0;
        double kibibytes = 0;
        std::ifstream(folder.path("usage")) >> seconds >> kibibytes;
        state.SetIterationTime(seconds);
        state.SetLabel(fmt::format("{:.0f} MiB", kibibytes / 1024));
    }
}

void twoSizes(benchmark::internal::Benchmark* benchmark) {
    benchmark->Arg(10'000)->Arg(100'000)->Iterations(1)->UseManualTime()->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(evaluate, compressed_npz, "npz")->Apply(twoSizes);
BENCHMARK_CAPTURE(evaluate, h5, "h5")->Apply(twoSizes);
BENCHMARK_CAPTURE(evaluate, folder, "folder")->Apply(twoSizes);

} // namespace
} // namespace circlet::test
