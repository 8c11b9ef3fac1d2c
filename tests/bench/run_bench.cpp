// A generated MobileNetV2 (1.0, 224) on the fast and the reference kernels, and the cost of comparing.
#include "core/analysis/diff.h"
#include "core/builder/samples.h"
#include "core/model/editor.h"
#include "core/run/evaluate.h"
#include "core/run/inputs.h"

#include <benchmark/benchmark.h>

namespace circlet {
namespace {

/// The argument says whether it is quantised.
void mobileNet(benchmark::State& state, RunOptions options) {
    options.profile = true;
    const Model model = sampleMobileNet({.quantized = state.range(0) != 0});
    const std::vector<Array> inputs = randomInputs(model, 0);
    Interpreter interpreter(model, options);
    interpreter.run(inputs);
    double total = 0;
    double inFastKernels = 0;
    double best = 1e9;
    for ([[maybe_unused]] auto round : state) {
        const RunResult result = interpreter.run(inputs);
        total += result.seconds;
        best = std::min(best, result.seconds);
        for (const OperatorTime& time : result.times) {
            inFastKernels += time.kernel != "reference" ? time.seconds : 0;
        }
    }
    state.counters["best_ms"] = best * 1000;
    state.counters["fast_percent"] = inFastKernels / total * 100;
    state.counters["arena_MiB"] = static_cast<double>(interpreter.arenaBytes()) / (1 << 20);
}

void firstRunOfMobileNet(benchmark::State& state) {
    const Model model = sampleMobileNet();
    const std::vector<Array> inputs = randomInputs(model, 0);
    for ([[maybe_unused]] auto round : state) {
        benchmark::DoNotOptimize(runModel(model, inputs, {.threads = 1}));
    }
}

/// As in calibration: a small network, many times, with every tensor seen.
void observedSmallNetwork(benchmark::State& state) {
    const Model model = sampleTransformer(200);
    const std::vector<Array> inputs = randomInputs(model, 0);
    Interpreter interpreter(model, {.threads = 1, .observer = [](TensorId, const Array& values) {
                                        benchmark::DoNotOptimize(values.size());
                                    }});
    interpreter.run(inputs);
    for ([[maybe_unused]] auto round : state) {
        benchmark::DoNotOptimize(interpreter.run(inputs));
    }
}

void evaluateOneOperator(benchmark::State& state) {
    const Array operand = Array::of<std::int32_t>({4}, {1, 2, 3, 4});
    for ([[maybe_unused]] auto round : state) {
        benchmark::DoNotOptimize(evaluateOperator(Opcode::ADD, {}, {&operand, &operand}));
    }
}

/// Of 100,000 operators; the argument says whether the second model has lost its names.
void diffOfTransformers(benchmark::State& state) {
    const Model model = sampleTransformer(100'000);
    Editor editor(model);
    for (const TensorId id : model.tensors(0)) {
        if (state.range(0) != 0) {
            editor.changeTensor(id, [](Tensor& tensor) { tensor.name.clear(); });
        }
    }
    for ([[maybe_unused]] auto round : state) {
        state.counters["paired"] =
            static_cast<double>(diffModels(model, editor.model()).match.operators.size());
    }
}

void inFloatAndInt8(benchmark::internal::Benchmark* benchmark) {
    benchmark->ArgName("int8")->Arg(0)->Arg(1)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(mobileNet, one_thread, {.threads = 1})->Apply(inFloatAndInt8)->Iterations(30);
BENCHMARK_CAPTURE(mobileNet, all_cores, {})->Apply(inFloatAndInt8)->Iterations(30);
BENCHMARK_CAPTURE(mobileNet, reference, {.referenceKernels = true})->Apply(inFloatAndInt8)->Iterations(2);
BENCHMARK(firstRunOfMobileNet)->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK(observedSmallNetwork)->Iterations(10'000)->Unit(benchmark::kMicrosecond);
BENCHMARK(evaluateOneOperator)->Iterations(10'000)->Unit(benchmark::kMicrosecond);
BENCHMARK(diffOfTransformers)
    ->ArgName("renamed")
    ->Arg(0)
    ->Arg(1)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

} // namespace
} // namespace circlet
