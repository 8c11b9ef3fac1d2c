// Converting PyTorch archives, as `circlet-cli convert` does it: read, lower, optimise, save.
#include "core/base/input_file.h"
#include "core/files/open.h"
#include "tests/bench/measure.h"
#include "tests/support/corpus.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <fstream>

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
                     const Shape& weights, TensorType type = TensorType::FLOAT32) {
    constexpr int layers = 16;
    constexpr std::int64_t layerBytes = 64 << 20;
    const Scratch scratch;
    {
        // The pool is written in pieces, so that making it does not count as the peak.
        Array piece(TensorType::FLOAT32, {1 << 20});
        std::ranges::generate(piece.mutableValues<float>(),
                              [next = 0.0F]() mutable { return next = next > 1 ? -1 : next + 0.001F; });
        piece = piece.converted(type);
        std::ofstream pool(scratch.path("pool"), std::ios::binary);
        while (pool.tellp() <= layerBytes) {
            pool << asText(piece.block().bytes()) << std::flush;
        }
        const auto file = InputFile::open(scratch.path("pool"));
        TorchArchive archive;
        archive.input("x0", activations);
        for (int layer = 0; layer < layers; ++layer) {
            const std::string weight = "w" + std::to_string(layer);
            archive.weight(weight, weights, Bytes(file, layer * sizeof(float), layerBytes),
                           type == TensorType::FLOAT16 ? TorchArchive::Float16 : TorchArchive::Float32);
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

void convertGibibyteOfHalves(benchmark::State& state) {
    convertGibibyte(state, "aten.conv2d.default", {1, 4096, 1, 2}, {4096, 4096, 1, 2}, TensorType::FLOAT16);
}

/// These weights must be transposed, so they pass through a temporary file.
void convertGibibyteOfConvolution(benchmark::State& state) {
    convertGibibyte(state, "aten.conv2d.default", {1, 2048, 2, 2}, {2048, 2048, 2, 2});
}

BENCHMARK(convertLlama32)->Unit(benchmark::kMillisecond)->Iterations(3)->UseRealTime();
BENCHMARK(convertGibibyteOfLinear)->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();
BENCHMARK(convertGibibyteOfConvolution)->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();
BENCHMARK(convertGibibyteOfHalves)->Unit(benchmark::kMillisecond)->Iterations(1)->UseRealTime();

} // namespace
} // namespace circlet::test
