#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/edit/command.h"
#include "core/verify/repair.h"

#include <benchmark/benchmark.h>

#include <map>

namespace circlet {
namespace {

const Model& transformerOf(std::int64_t operators) {
    static std::map<std::int64_t, Model> models;
    const auto known = models.find(operators);
    return known != models.end() ? known->second
                                 : models.emplace(operators, sampleTransformer(operators)).first->second;
}

void verifyAfresh(benchmark::State& state) {
    const Model& model = transformerOf(state.range(0));
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(verify(model));
    }
    state.SetComplexityN(static_cast<std::int64_t>(model.operatorCount()));
}
BENCHMARK(verifyAfresh)
    ->Arg(1000)
    ->Arg(10000)
    ->Arg(50000)
    ->Arg(100000)
    ->Iterations(5)
    ->Unit(benchmark::kMillisecond)
    ->Complexity(benchmark::oN);

void verifyAfterOptionEdit(benchmark::State& state) {
    const Model& model = transformerOf(100000);
    const Verification previous = verify(model);
    const IdList<OpId> operators = model.operators(0);
    const auto sum = std::find_if(operators.begin() + 50000, operators.end(),
                                  [&](OpId id) { return model.opcode(id) == Opcode::ADD; });
    const Model edited =
        applyScript(model, "set " + objectName(model, Object::of(*sum)) + ".fused_activation_function RELU")
            .model;
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(verify(previous, edited, changesBetween(model, edited)));
    }
}
BENCHMARK(verifyAfterOptionEdit)->Iterations(10)->Unit(benchmark::kMillisecond);

/// Every TRANSPOSE has an INT64 permutation, as PyTorch's converters write it.
Model withWidePermutations(std::int64_t operators) {
    return applyScript(transformerOf(operators), "cast ops(type:TRANSPOSE).perm INT64").model;
}

void verifyManyErrors(benchmark::State& state) {
    const Model model = withWidePermutations(100000);
    while (state.KeepRunning()) {
        state.counters["errors"] = static_cast<double>(verify(model).counts().errors);
    }
}
BENCHMARK(verifyManyErrors)->Iterations(2)->Unit(benchmark::kMillisecond);

/// Every tenth operator is a TRANSPOSE with an INT64 permutation of its own.
void fixManyErrors(benchmark::State& state) {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {4, 4});
    for (std::int64_t index = 0; index < state.range(0); ++index) {
        x = index % 10 != 0 ? b.add(Opcode::RELU, {x})
                            : b.add(Opcode::TRANSPOSE,
                                    {x, b.weights({}, Array::ofIntegers(TensorType::INT64, {2}, {1, 0}))});
    }
    b.output(x);
    const Verification broken = verify(b.finish());
    while (state.KeepRunning()) {
        state.counters["fixes"] = static_cast<double>(applySafeFixes(broken).applied.size());
    }
}
BENCHMARK(fixManyErrors)->Arg(10000)->Arg(100000)->Iterations(1)->Unit(benchmark::kMillisecond);

enum class Fault : std::uint8_t { SharedConstant, UnusedTensors, EqualNames };

/// A chain of TRANSPOSEs, each of which has the fault. The time includes the first verification.
void fixEveryOperator(benchmark::State& state, Fault fault) {
    Builder b;
    const TensorType type = fault == Fault::SharedConstant ? TensorType::INT64 : TensorType::INT32;
    const TensorId order = b.weights("order", Array::ofIntegers(type, {2}, {1, 0}));
    TensorId x = b.input("x", TensorType::FLOAT32, {4, 4});
    for (std::int64_t index = 0; index < state.range(0); ++index) {
        x = b.add(Opcode::TRANSPOSE, {x, order});
        if (fault == Fault::EqualNames) {
            b.editor().changeTensor(x, [](Tensor& tensor) { tensor.name = "same"; });
        } else if (fault == Fault::UnusedTensors) {
            b.editor().addTensor(0, {.name = "unused_" + std::to_string(index)});
        }
    }
    b.output(x);
    while (state.KeepRunning()) {
        const Repair repair = applySafeFixes(verify(b.model()));
        state.counters["fixes"] = static_cast<double>(repair.applied.size());
        state.counters["left"] = static_cast<double>(repair.verification.diagnostics().size());
    }
}

void atTwoSizes(benchmark::internal::Benchmark* run) {
    run->Arg(10000)->Arg(100000)->Iterations(1)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(fixEveryOperator, sharedConstant, Fault::SharedConstant)->Apply(atTwoSizes);
BENCHMARK_CAPTURE(fixEveryOperator, unusedTensors, Fault::UnusedTensors)->Apply(atTwoSizes);
BENCHMARK_CAPTURE(fixEveryOperator, equalNames, Fault::EqualNames)->Apply(atTwoSizes);

} // namespace
} // namespace circlet
