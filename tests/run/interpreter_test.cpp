#include "core/builder/collectives.h"
#include "core/builder/layers.h"
#include "core/run/collectives.h"
#include "core/run/inputs.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;

namespace {

constexpr TensorType f32 = TensorType::FLOAT32;
constexpr TensorType i32 = TensorType::INT32;
using Floats = std::vector<float>;

Array vectorOf(const Floats& values) {
    return Array::of({std::ssize(values)}, values);
}

/// x, then `make` of it.
Model modelOf(const Shape& shape, const std::function<TensorId(Builder&, TensorId)>& make) {
    Builder b;
    b.output(make(b, b.input("x", f32, shape)));
    return b.finish();
}

Model chainOf(int length, const Shape& shape) {
    return modelOf(shape, [=](Builder& b, TensorId x) {
        for (int count = 0; count < length; ++count) {
            x = b.add(Opcode::ADD, {x, b.scalar(f32, 1)});
        }
        return x;
    });
}

/// Doubles the length of x while it is shorter than `limit`.
Model growingLoop(std::int64_t limit) {
    Builder b;
    Builder condition(b.editor(), b.editor().addSubgraph());
    const TensorId length = condition.add(Opcode::SHAPE, {condition.input("x", f32, {dynamicDim})});
    condition.output(condition.add(Opcode::LESS, {length, condition.integers({limit})}));
    Builder body(b.editor(), b.editor().addSubgraph());
    const TensorId x = body.input("x", f32, {dynamicDim});
    body.output(body.add(Opcode::CONCATENATION, {x, body.add(Opcode::NEG, {x})}, {{"axis", 0}}));
    b.output(b.add(Opcode::WHILE, {b.input("x", f32, {dynamicDim})},
                   {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}));
    return b.finish();
}

/// Adds x to a resource variable, which a CALL_ONCE sets to 100, and gives the sum.
Model accumulator() {
    const auto handle = [](Builder& b) {
        return b.add(Opcode::VAR_HANDLE, {}, {{"shared_name", "sum"}},
                     b.tensor("", TensorType::RESOURCE, {}));
    };
    Builder b;
    Builder start(b.editor(), b.editor().addSubgraph());
    start.addMany(Opcode::ASSIGN_VARIABLE, {handle(start), start.constant(vectorOf({100}))});
    b.addMany(Opcode::CALL_ONCE, {}, {{"init_subgraph_index", 1}});
    const TensorId variable = handle(b);
    const TensorId before = b.add(Opcode::READ_VARIABLE, {variable}, {}, b.tensor("before", f32, {1}));
    const TensorId sum = b.add(Opcode::ADD, {before, b.input("x", f32, {1})});
    b.addMany(Opcode::ASSIGN_VARIABLE, {variable, sum});
    b.output(sum);
    return b.finish();
}

/// Hidden units [first, first + count) of a two-layer perceptron with eight.
Model perceptronPart(std::int64_t first, std::int64_t count) {
    Floats values(32);
    std::ranges::generate(values, [phase = 0.0F]() mutable { return std::sin(phase += 2.3F); });
    const Array weights = vectorOf(values);
    return modelOf({3, 4}, [&](Builder& b, TensorId x) {
        const TensorId up = b.weights("up", weights.strided({count, 4}, {4, 1}, 4 * first));
        const TensorId down = b.weights("down", weights.strided({4, count}, {8, 1}, first));
        const TensorId hidden = b.add(Opcode::RELU, {build::matmul(b, x, up, {.transposeRight = true})});
        const TensorId y = build::matmul(b, hidden, down, {.transposeRight = true});
        return count < 8 ? build::allReduce(b, y) : y;
    });
}

using RankBody = std::function<TensorId(Builder&, TensorId)>;

/// Rank n gets the input [n + 1, 10 n].
std::vector<RunResult> runBodies(const std::vector<RankBody>& bodies) {
    std::vector<RankRun> ranks;
    for (float rank = 0; const RankBody& body : bodies) {
        ranks.push_back({modelOf({2}, body), {vectorOf({rank + 1, 10 * rank})}});
        ++rank;
    }
    return runRanks(ranks);
}

RankBody reducing(Collective::Reduction reduction) {
    return [=](Builder& b, TensorId x) { return build::allReduce(b, x, reduction); };
}

RankBody receiving(std::int64_t source, std::int64_t destination, const Shape& shape = {2}) {
    return [=](Builder& b, TensorId) { return build::receive(b, source, destination, f32, shape); };
}

} // namespace

class InterpreterTest : public QObject {
    Q_OBJECT

private slots:
    void theArenaIsReused() {
        Interpreter interpreter(chainOf(50, {1024}));
        QCOMPARE(interpreter.run({Array(f32, {1024})}).outputs[0].real(1023), 50.0);
        QCOMPARE(interpreter.arenaBytes(), 2U * 4096);
    }

    void reshapingSharesItsInput() {
        Interpreter interpreter(modelOf({1024}, [](Builder& b, TensorId x) {
            const TensorId matrix = b.add(Opcode::RESHAPE, {x, b.integers({32, 32})});
            return b.add(Opcode::SQUEEZE, {b.add(Opcode::EXPAND_DIMS, {matrix, b.scalar(i32, 0)})});
        }));
        QVERIFY(interpreter.run({Array::filled(f32, {1024}, 3)}).outputs[0] ==
                Array::filled(f32, {32, 32}, 3));
        QCOMPARE(interpreter.arenaBytes(), 4096U);
    }

    void aSharedPlaceLastsAsLongAsItsLastReader() {
        const Model model = modelOf({2}, [](Builder& b, TensorId x) {
            const TensorId kept = b.add(Opcode::RESHAPE, {b.add(Opcode::NEG, {x}), b.integers({1, 2})});
            return b.add(Opcode::ADD, {b.add(Opcode::SQUARE, {b.add(Opcode::SQUARE, {x})}), kept});
        });
        QCOMPARE(runModel(model, {vectorOf({2, 3})})[0].toFloats(), (Floats{14, 78}));
    }

    void dynamicShapesArePlannedAgain() {
        Interpreter interpreter(chainOf(2, {dynamicDim}));
        for (const std::int64_t length : {3, 500, 0, 3}) {
            QVERIFY(interpreter.run({Array(f32, {length})}).outputs[0] == Array::filled(f32, {length}, 2));
        }
    }

    void shapesMayDependOnData() {
        Interpreter interpreter(modelOf({4}, [](Builder& b, TensorId x) {
            const TensorId places = b.add(Opcode::WHERE, {b.add(Opcode::GREATER, {x, b.scalar(f32, 0)})});
            return b.add(Opcode::NEG, {b.add(Opcode::GATHER_ND, {x, places})});
        }));
        QCOMPARE(interpreter.run({vectorOf({1, -2, 3, 0})}).outputs[0].toFloats(), (Floats{-1, -3}));
        QCOMPARE(interpreter.run({vectorOf({0, 0, 0, 0})}).outputs[0].shape(), Shape{0});
    }

    void loopsMayGrowButMustEnd() {
        QCOMPARE(runModel(growingLoop(4), {vectorOf({1})})[0].toFloats(), (Floats{1, -1, -1, 1}));
        VERIFY_FAILS(runModel(growingLoop(4), {vectorOf({})}, {.maxIterations = 50}),
                     "not ended after 50 rounds");
        VERIFY_FAILS(runModel(growingLoop(1 << 30), {vectorOf({1})}, {.memoryLimit = 1 << 20}), "limit is 1");
    }

    void variablesLastBetweenRuns() {
        Interpreter interpreter(accumulator());
        QCOMPARE(interpreter.run({vectorOf({1})}).outputs[0].real(0), 101.0);
        QCOMPARE(interpreter.run({vectorOf({2})}).outputs[0].real(0), 103.0);
        interpreter.resetVariables();
        QCOMPARE(interpreter.run({vectorOf({5})}).outputs[0].real(0), 105.0);
    }

    void runsToAnOperatorAndKeepsEveryTensor() {
        const Model model = chainOf(5, {1});
        const OpId third = model.operators(0)[2];
        const RunResult result =
            Interpreter(model, {.stopAfter = third, .keepTensors = true, .profile = true})
                .run({vectorOf({0})});
        QCOMPARE(result.outputs[0].real(0), 3.0);
        QCOMPARE(result.tensors.size(), 4U);
        QCOMPARE(result.tensors.at(model.op(third).input(0)).real(0), 2.0);
        QCOMPARE(result.times.size(), 3U);
    }

    void tooMuchMemoryIsRefusedBeforeAnythingRuns() {
        int published = 0;
        const RunOptions options{.memoryLimit = 6000,
                                 .observer = [&](TensorId, const Array&) { ++published; }};
        VERIFY_FAILS(runModel(chainOf(3, {1024}), {Array(f32, {1024})}, options), "needs 8");
        QCOMPARE(published, 0);
    }

    void aRunCanBeCancelled() {
        int published = 0;
        RunOptions options{.progress = Progress::cancellable()};
        options.observer = [&, progress = options.progress](TensorId, const Array&) {
            if (++published == 3) {
                progress.cancel();
            }
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, runModel(chainOf(10, {1}), {vectorOf({0})}, options));
        QCOMPARE(published, 3);
    }

    void aMissingKernelIsNamedFirst() {
        Editor editor(chainOf(2, {1}));
        const OpId last = editor.model().operators(0)[1];
        const CodeId code = editor.codeFor(Opcode::CUSTOM, "Mystery");
        editor.changeOperator(last, [&](Operator& op) { op.code = code; });
        QCOMPARE(missingKernels(editor.model()), std::vector{last});
        VERIFY_FAILS(Interpreter(editor.model()), "no kernel for Mystery (op:1)");
    }

    void wrongInputsAreToldWhatIsExpected() {
        const Model model = chainOf(1, {2, dynamicDim});
        VERIFY_FAILS(runModel(model, {Array(f32, {3, 1})}), "must be FLOAT32 2×?, but is given FLOAT32 3×1");
        VERIFY_FAILS(runModel(model, {Array(i32, {2, 1})}), "given INT32");
        VERIFY_FAILS(runModel(model, {}), "takes 1 input");
    }

    void randomInputsSuitTheirReaders() {
        Builder b;
        const TensorId ids = b.add(Opcode::RESHAPE, {b.input("ids", i32, {1000}), b.integers({10, 100})});
        b.output(b.add(Opcode::GATHER, {b.constant(Array(f32, {37, 2})), ids}));
        b.output(b.add(Opcode::LOG, {b.input("x", f32, {1000})}));
        const Model model = b.finish();
        const std::vector<Array> inputs = randomInputs(model, 7);
        QCOMPARE(std::ranges::min(inputs[0].toIntegers()), 0);
        QCOMPARE(std::ranges::max(inputs[0].toIntegers()), 36);
        QVERIFY(std::ranges::min(inputs[1].toFloats()) > 0);
        QVERIFY(inputs == randomInputs(model, 7) && inputs != randomInputs(model, 8));
    }

    void aTensorParallelPerceptronEqualsTheWhole() {
        const Model whole = perceptronPart(0, 8);
        const std::vector<Array> inputs = randomInputs(whole, 1);
        const Floats expected = runModel(whole, inputs)[0].toFloats();
        for (const RunResult& rank :
             runRanks({{perceptronPart(0, 4), inputs}, {perceptronPart(4, 4), inputs}})) {
            QVERIFY(std::ranges::equal(rank.outputs[0].toFloats(), expected,
                                       [](float a, float b) { return std::abs(a - b) < 1e-5; }));
        }
        VERIFY_FAILS(runModel(perceptronPart(0, 4), inputs), "one model for each rank");
    }

    void collectivesCombineAndCarry() {
        using enum Collective::Reduction;
        const auto onLast = [](const std::vector<RankBody>& bodies) {
            return runBodies(bodies).back().outputs[0].toFloats();
        };
        const auto ofThree = [&](const RankBody& body) { return onLast({body, body, body}); };
        QCOMPARE(ofThree(reducing(Product)), (Floats{6, 0}));
        QCOMPARE(ofThree(reducing(Minimum)), (Floats{1, 0}));
        QCOMPARE(ofThree(reducing(Maximum)), (Floats{3, 20}));
        QCOMPARE(ofThree(reducing(Average)), (Floats{2, 10}));
        QCOMPARE(ofThree([](Builder& b, TensorId x) { return build::allGather(b, x, 3)[1]; }),
                 (Floats{2, 10}));
        QCOMPARE(ofThree([](Builder& b, TensorId x) { return build::broadcast(b, x, 0); }), (Floats{1, 0}));
        QCOMPARE(onLast({[](Builder& b, TensorId x) { return build::send(b, x, 0, 1); }, receiving(0, 1)}),
                 (Floats{1, 0}));
    }

    void mismatchesAndDeadlocksAreReported() {
        using enum Collective::Reduction;
        const RankBody sending = [](Builder& b, TensorId x) { return build::send(b, x, 0, 1); };
        const RankBody silent = [](Builder& b, TensorId x) { return b.add(Opcode::NEG, {x}); };
        VERIFY_FAILS(runBodies({reducing(Sum), reducing(Maximum)}),
                     "do not match: rank 0 waits at op:0 AllReduce");
        VERIFY_FAILS(runBodies({sending, receiving(0, 1, {3})}), "do not match");
        VERIFY_FAILS(runBodies({receiving(1, 0), receiving(0, 1)}), "deadlock");
        VERIFY_FAILS(runBodies({reducing(Sum), silent}), "rank 1 has finished");
        VERIFY_FAILS(runBodies({reducing(Sum), receiving(5, 1)}), "names rank 5");
    }
};

QTEST_GUILESS_MAIN(InterpreterTest)
#include "interpreter_test.moc"
