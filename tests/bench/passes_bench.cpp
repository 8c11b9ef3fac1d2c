#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/passes/passes.h"

#include <benchmark/benchmark.h>

namespace circlet {
namespace {

/// A residual network as a plain conversion from NCHW leaves it: six of each eight operators can go.
Model untidyNetwork(std::int64_t operators) {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {1, 4, 8, 8});
    const auto weights = [&](const Shape& shape) {
        return b.weights(
            {}, Array::filled(TensorType::FLOAT32, shape, 2 + static_cast<double>(b.model().tensorSlots())));
    };
    while (static_cast<std::int64_t>(b.model().operatorCount()) < operators) {
        TensorId y =
            b.add(Opcode::PAD,
                  {x, b.constant(Array::ofIntegers(TensorType::INT32, {4, 2}, {0, 0, 0, 0, 1, 1, 1, 1}))});
        y = b.add(Opcode::TRANSPOSE, {y, b.integers({0, 2, 3, 1})});
        y = b.add(Opcode::CONV_2D, {y, weights({4, 3, 3, 4}), weights({4})}, {{"padding", Padding::VALID}});
        y = b.add(Opcode::TRANSPOSE, {y, b.integers({0, 3, 1, 2})});
        y = b.add(Opcode::ADD, {b.add(Opcode::MUL, {y, weights({4, 1, 1})}), weights({4, 1, 1})});
        x = b.add(Opcode::RELU, {b.add(Opcode::ADD, {x, y})});
    }
    b.output(x);
    return b.finish();
}

void defaultPreset(benchmark::State& state, Model (*make)(std::int64_t)) {
    const Model model = make(state.range(0));
    Optimization result;
    while (state.KeepRunning()) {
        result = optimize(model, {.target = Target::Luci, .compare = false});
        state.SetLabel(result.summary());
        if (!std::ranges::all_of(result.steps, &PassStep::kept)) {
            state.SkipWithError("a pass was rolled back");
        }
    }
}
BENCHMARK_CAPTURE(defaultPreset, transformer, sampleTransformer)
    ->Arg(10000)
    ->Arg(100000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(defaultPreset, untidy, untidyNetwork)
    ->Arg(10000)
    ->Arg(100000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

} // namespace
} // namespace circlet
