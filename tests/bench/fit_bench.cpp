// Planning, reordering and splitting 100,000 operators.
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/memory/arena.h"
#include "core/memory/reorder.h"
#include "core/partition/partition.h"
#include "core/targets/record.h"

#include <benchmark/benchmark.h>

#include <random>

namespace circlet {
namespace {

constexpr int operatorCount = 100'000;

const Model& transformer() {
    static const Model model = sampleTransformer(operatorCount);
    return model;
}

/// Each operator has a size of its own and reads one of the 64 results before it, so no search ends early.
const Model& irregular() {
    static const Model model = [] {
        Builder b;
        std::minstd_rand random;
        std::vector<TensorId> results{b.input("x", TensorType::FLOAT32, {1})};
        const CodeId code = b.editor().codeFor(Opcode::CUSTOM, "Any");
        for (int index = 0; index < operatorCount; ++index) {
            const TensorId input =
                results[results.size() - 1 - random() % std::min<std::size_t>(results.size(), 64)];
            results.push_back(b.tensor({}, TensorType::FLOAT32, {1 + std::int64_t(random() % 4096)}));
            b.editor().addOperator(0, {.code = code, .inputs = {input}, .outputs = {results.back()}});
        }
        b.output(results.back());
        return b.finish();
    }();
    return model;
}

void plan(benchmark::State& state, const Model& (*make)()) {
    const Model& model = make();
    ArenaPlan made;
    for ([[maybe_unused]] auto round : state) {
        made = planArena(model);
    }
    state.counters["arena/peak"] = static_cast<double>(made.arenaBytes) / static_cast<double>(made.livePeak);
    state.counters["micro/peak"] = static_cast<double>(made.microBytes) / static_cast<double>(made.livePeak);
}

void reorder(benchmark::State& state) {
    const Model& model = transformer();
    for ([[maybe_unused]] auto round : state) {
        Editor editor(model);
        reorderForMemory(editor);
    }
}

void split(benchmark::State& state) {
    const Model& model = transformer();
    TargetRecord record = recordOf(Target::None);
    record.name = record.label = "npu";
    record.lacks({Opcode::SOFTMAX});
    const Target device = addTarget(record);
    std::size_t parts = 0;
    for ([[maybe_unused]] auto round : state) {
        parts = partitionModel(model, assignToDevice(model, device)).parts.size();
    }
    state.counters["parts"] = static_cast<double>(parts);
}

void fewRounds(benchmark::internal::Benchmark* benchmark) {
    benchmark->Unit(benchmark::kMillisecond)->Iterations(3);
}

BENCHMARK_CAPTURE(plan, transformer, transformer)->Apply(fewRounds);
BENCHMARK_CAPTURE(plan, irregular, irregular)->Apply(fewRounds);
BENCHMARK(reorder)->Apply(fewRounds);
BENCHMARK(split)->Apply(fewRounds);

} // namespace
} // namespace circlet
