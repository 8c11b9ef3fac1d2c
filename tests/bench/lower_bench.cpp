// Converting PyTorch archives, as `circlet-cli convert` does it: read, lower, optimise, save.
#include "core/base/input_file.h"
#include "core/files/open.h"
#include "tests/bench/measure.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <benchmark/benchmark.h>

#include <algorithm>

namespace circlet::test {
namespace {

void convertEachRound(benchmark::State& state, const std::string& archive, const Scratch& scratch) {
    for ([[maybe_unused]] const auto round : state) {
        const Model model = openModel(archive).model;
        saveModel(model, scratch.path("out.circle"));
        state.counters["operators"] = static_cast<double>(model.operatorCount());
    }
    // That of the whole program, so the smaller cases come first.
    state.counters["peak_MiB"] = peakMebibytes();
}

void convertLlama32(benchmark::State& state) {
    if (!hasCorpus()) {
        state.SkipWithError("../shared/corpus is absent");
        return;
    }
    convertEachRound(state, corpusPath("large/llama32.pt2"), Scratch());
}

/// Sixteen layers with 64 MiB of weights each, none equal to another.
void convertGibibyte(benchmark::State& state, const std::string& target, const Shape& activations,
                     const Shape& weights) {
    constexpr int layers = 16;
    constexpr std::int64_t layerElements = 16 << 20;
    const Scratch scratch;
    {
        Array pool(TensorType::FLOAT32, {layerElements + layers});
        std::ranges::generate(pool.mutableValues<float>(),
                              [next = 0.0F]() mutable { return next = next > 1 ? -1 : next + 0.001F; });
        const Bytes bytes(InputFile::open(scratch.write("pool", asText(pool.block().bytes()))), 0,
                          pool.block().size());
        TorchArchive archive;
        archive.input("x0", activations);
        for (int layer = 0; layer < layers; ++layer) {
            const std::string weight = "w" + std::to_string(layer);
            archive.weight(weight, weights,
                           bytes.slice(layer * sizeof(float), layerElements * sizeof(float)));
            TorchArchive::Arguments arguments{{"input", TorchArchive::tensor("x" + std::to_string(layer))},
                                              {"weight", TorchArchive::tensor(weight)}};
            if (weights.size() > 2) {
                arguments.emplace_back("padding", TorchArchive::text("same"));
            }
            archive.node(target, arguments, "x" + std::to_string(layer + 1), activations);
        }
        archive.save(scratch.path("large.pt2"));
    }
    convertEachRound(state, scratch.path("large.pt2"), scratch);
}

void convertGibibyteOfLinear(benchmark::State& state) {
    convertGibibyte(state, "aten.linear.default", {1, 4096}, {4096, 4096});
}

/// These weights must be transposed, so they pass through memory.
void convertGibibyteOfConvolution(benchmark::State& state) {
    convertGibibyte(state, "aten.conv2d.default", {1, 2048, 2, 2}, {2048, 2048, 2, 2});
}

BENCHMARK(convertLlama32)->Unit(benchmark::kMillisecond)->Iterations(3)->UseRealTime();
BENCHMARK(convertGibibyteOfLinear)->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();
BENCHMARK(convertGibibyteOfConvolution)->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();

} // namespace
} // namespace circlet::test
