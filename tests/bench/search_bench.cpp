// Searches and edits in a transformer of 100,000 operators.
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/search/query.h"

#include <benchmark/benchmark.h>

namespace circlet {
namespace {

const Model& searchedModel() {
    static const Model model = sampleTransformer(100'000);
    return model;
}

void search(benchmark::State& state, const char* text) {
    const Model& model = searchedModel();
    std::size_t matches = Query(text).find(model).size();
    for ([[maybe_unused]] auto round : state) {
        matches = Query(text).find(model).size();
    }
    state.counters["matches"] = static_cast<double>(matches);
}

void edit(benchmark::State& state, const char* line) {
    const Model& model = searchedModel();
    std::size_t changed = 0;
    for ([[maybe_unused]] auto round : state) {
        const ChangeSet changes = applyScript(model, line).changes;
        changed = changes.operators.changed.size() + changes.tensors.changed.size();
    }
    state.counters["changed"] = static_cast<double>(changed);
}

void fewRounds(benchmark::internal::Benchmark* benchmark) {
    benchmark->Unit(benchmark::kMillisecond)->Iterations(5);
}

BENCHMARK_CAPTURE(search, one_letter, "a")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, name, "layers/77/attention")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, no_match, "nothing_like_this")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, index, "54321")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, type, "type:SOFTMAX")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, shape_and_dtype, "dtype:FLOAT32 shape:1x*x*")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, option, "keep_num_dims=true")->Apply(fewRounds);
BENCHMARK_CAPTURE(search, regex, R"(/\d+7\/.*(query|key)/)")->Apply(fewRounds);
BENCHMARK_CAPTURE(edit, option, "set ops(type:SOFTMAX op:0-200).beta 2")->Apply(fewRounds);
BENCHMARK_CAPTURE(edit, rename, "set op:50000.name x")->Apply(fewRounds);
BENCHMARK_CAPTURE(edit, insert, "insert RELU op:50000")->Apply(fewRounds);

} // namespace
} // namespace circlet
