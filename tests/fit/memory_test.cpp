// Arenas, the order of operators, stored plans, and the RAM and flash of a device.
#include "core/builder/builder.h"
#include "core/data/tensor_files.h"
#include "core/edit/command.h"
#include "core/formats/metadata/entries.h"
#include "core/formats/model_file.h"
#include "core/memory/stored_plans.h"
#include "core/run/evaluate.h"
#include "core/run/fast/families.h"
#include "core/run/inputs.h"
#include "core/targets/profile.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <random>

using namespace circlet;
using namespace circlet::memory;
using namespace circlet::test;

namespace {

bool collide(const std::vector<Claim>& claims, const Offsets& offsets, std::size_t a, std::size_t b) {
    return claims[a].first <= claims[b].last && claims[b].first <= claims[a].last &&
           offsets[a] < offsets[b] + claims[b].bytes && offsets[b] < offsets[a] + claims[a].bytes;
}

bool anyCollide(const std::vector<Claim>& claims, const Offsets& offsets) {
    for (std::size_t a = 0; a < claims.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            if (collide(claims, offsets, a, b)) {
                return true;
            }
        }
    }
    return false;
}

/// Runs a model as a microcontroller does: between two operators, an activation exists only in the arena.
class ArenaRun {
public:
    explicit ArenaRun(const ArenaPlan& plan) : model_(plan.model), arena_(plan.arenaBytes) {
        for (std::size_t index = 0; const TensorId id : plan.timeline.tensors) {
            offsets_[id] = plan.offsets[index++];
        }
    }

    std::vector<Array> call(std::int64_t index, const std::vector<Array>& inputs) {
        const auto subgraph = static_cast<int>(index);
        write(model_.subgraph(subgraph).inputs, inputs);
        for (const OpId id : model_.operators(subgraph)) {
            step(id);
        }
        return read(model_.subgraph(subgraph).outputs);
    }

private:
    void write(const std::vector<TensorId>& ids, const std::vector<Array>& values) {
        for (std::size_t index = 0; index < ids.size(); ++index) {
            std::ranges::copy(values[index].block().bytes(), bytesOf(ids[index]).begin());
        }
    }

    std::span<std::uint8_t> bytesOf(TensorId id) {
        return std::span(arena_).subspan(offsets_.at(id), tensorBytes(model_.tensor(id)));
    }

    std::vector<Array> read(const std::vector<TensorId>& ids) {
        std::vector<Array> values;
        values.reserve(ids.size());
        for (const TensorId id : ids) {
            const Tensor& tensor = model_.tensor(id);
            values.emplace_back(tensor.type, tensor.shape,
                                offsets_.contains(id) ? Block::copyOf(bytesOf(id)) : model_.data(id).load());
        }
        return values;
    }

    void step(OpId id) {
        const Operator& op = model_.op(id);
        const std::vector<std::int64_t> callees = calledSubgraphs(op);
        if (model_.opcode(id) == Opcode::IF) {
            const std::vector<Array> inputs = read(op.inputs);
            write(op.outputs,
                  call(callees[inputs[0].integer(0) != 0 ? 0 : 1], {inputs.begin() + 1, inputs.end()}));
        } else if (model_.opcode(id) == Opcode::WHILE) {
            for (write(op.outputs, read(op.inputs)); call(callees[0], read(op.outputs))[0].integer(0) != 0;) {
                write(op.outputs, call(callees[1], read(op.outputs)));
            }
        } else {
            compute(id);
        }
    }

    void compute(OpId id) {
        const Operator& op = model_.op(id);
        // A kernel may write its output before it has read all its input.
        for (const TensorId output : op.outputs) {
            std::ranges::fill(bytesOf(output), 0x55);
        }
        std::vector<Array> values(op.inputs.size());
        std::vector<const Array*> inputs(op.inputs.size());
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            if (offsets_.contains(op.inputs[slot])) {
                inputs[slot] = &(values[slot] = read({op.inputs[slot]})[0]);
            } else if (const Tensor* state = model_.findTensor(op.inputs[slot]);
                       state != nullptr && state->isVariable) {
                const auto zero =
                    static_cast<double>(state->isQuantized() ? state->quantization->zeroPoint[0] : 0);
                inputs[slot] = &(values[slot] = Array::filled(state->type, state->shape, zero));
            }
        }
        write(op.outputs, evaluateOperator(model_, id, inputs));
    }

    Model model_;
    std::vector<std::uint8_t> arena_;
    std::unordered_map<TensorId, std::int64_t> offsets_;
};

/// Two branches that each swell to 1,024 bytes and shrink again, stored so that both swell first.
Model twoBranches() {
    Builder b;
    const TensorId x = b.input("x", TensorType::FLOAT32, {4});
    const TensorId left = b.add(Opcode::TILE, {x, b.integers({64})});
    const TensorId right = b.add(Opcode::TILE, {x, b.integers({64})});
    const TensorId sum = b.add(Opcode::SUM, {left, b.integers({0})});
    b.output(b.add(Opcode::SUB, {sum, b.add(Opcode::REDUCE_MAX, {right, b.integers({0})})}), "y");
    return b.finish();
}

/// Sizes of 96, 64, 64 and 80 bytes in a row, which placing the largest first does not pack.
Model awkwardChain() {
    Builder b;
    TensorId x = b.input("x", TensorType::FLOAT32, {24});
    x = b.add(Opcode::NEG, {b.add(Opcode::SLICE, {x, b.integers({0}), b.integers({16})})});
    b.output(b.add(Opcode::PAD, {x, b.constant(Array::ofIntegers(TensorType::INT32, {1, 2}, {0, 4}))}), "y");
    return b.finish();
}

Model edited(const Model& model, const std::string& script) {
    return applyScript(model, script).model;
}

Model reopened(const Model& model) {
    return loadModel(saveToBytes(model), "model");
}

Target device(const std::string& keys) {
    const Scratch scratch;
    return loadProfile(scratch.write("board.profile", "version = 1\n" + keys));
}

/// "error[code] message; fix" for each problem that concerns memory.
std::string problemsOf(const Model& model, Target target) {
    std::string text;
    const Verification verification = verify(model, target);
    for (const Diagnostic& problem : verification.diagnostics()) {
        if (problem.code == Code::STALE_PLAN || problem.code == Code::TARGET_MEMORY) {
            text += fmt::format("{}[{}] {}; {}\n", nameOf(problem.severity), problem.code, problem.message,
                                problem.fixes.empty() ? "" : problem.fixes[0].commands[0]);
        }
    }
    return text;
}

} // namespace

class MemoryTest : public QObject {
    Q_OBJECT

    const Target micro_ = findTarget("tflite-micro");

private slots:
    void placesRandomClaimsApartAndLowest() {
        std::minstd_rand random(7);
        for (int round = 0; round < 40; ++round) {
            std::vector<Claim> claims(1 + random() % 30);
            for (Claim& claim : claims) {
                claim = {.bytes = 1 + std::int64_t(random() % 9), .first = random() % 20};
                claim.last = claim.first + random() % 7;
            }
            Offsets offsets = placeBySize(claims);
            QVERIFY(!anyCollide(claims, offsets) && !findOverlap(claims, offsets));
            const Offsets tight = tighten(claims, offsets, std::ranges::max(liveBytes(claims)), {});
            QVERIFY(!anyCollide(claims, tight) && extentOf(claims, tight) <= extentOf(claims, offsets));
            for (std::int64_t& offset : offsets) {
                if (offset > 0) {
                    const std::int64_t placed = std::exchange(offset, std::int64_t(random()) % offset);
                    QVERIFY(anyCollide(claims, offsets) && findOverlap(claims, offsets));
                    offset = placed;
                }
            }
        }
    }

    void beatsPlacingBySize() {
        const ArenaPlan plan = planArena(awkwardChain());
        QCOMPARE(plan.livePeak, 160);
        QCOMPARE(plan.arenaBytes, 160);
        QCOMPARE(plan.microBytes, 208);
        QCOMPARE(plan.peakPlace(), "op:0 (SLICE)");
    }

    void plansTheCorpusTightly() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("networks", ".circle");
        for (const Row& row : readIndex(corpusPath("large.tsv"))) {
            if (const std::string& file = row.at("file"); file.ends_with(".circle.zst")) {
                paths.push_back(corpusPath("large/" + file.substr(0, file.size() - 4)));
            }
        }
        std::ranges::copy(corpusFiles("trained", ".tflite"), std::back_inserter(paths));
        QVERIFY(paths.size() >= 35);
        for (const std::string& path : paths) {
            const ArenaPlan plan = planArena(loadModel(path));
            QVERIFY2(!anyCollide(plan.timeline.claims, plan.offsets), path.c_str());
            QVERIFY2(plan.arenaBytes * 100 <= plan.livePeak * 105 && plan.arenaBytes <= plan.microBytes,
                     path.c_str());
            QVERIFY(std::ranges::all_of(plan.offsets, [](std::int64_t offset) { return offset % 16 == 0; }));
        }
    }

    void networksRunInTheirArena() {
        REQUIRE_CORPUS();
        int runs = 0;
        int matching = 0;
        for (const std::string& path : corpusFiles("networks", ".circle")) {
            const std::string recording = path.substr(0, path.rfind('.')) + ".npz";
            const Model stored = loadModel(path);
            const EntryPoint entry = EntryPoint::ofSubgraph(stored);
            const auto isFixed = [&](TensorId id) { return isStatic(stored.tensor(id).dims()); };
            if (!std::ranges::all_of(timelineOf(stored).tensors, isFixed)) {
                continue;
            }
            const std::vector<Array> inputs = readInputs(stored, entry, {recording});
            const Model model = edited(stored, "reorder");
            const std::vector<Array> outputs = ArenaRun(planArena(stored)).call(0, inputs);
            const RunOptions plain{.referenceKernels = true};
            QVERIFY2(outputs == runModel(stored, inputs, plain), path.c_str());
            const std::vector<OutputCheck> checks =
                checkAgainstFile(recording, stored, entry, inputs, outputs, plain);
            QVERIFY2(std::ranges::count(checks, Agreement::Differs, &OutputCheck::agreement) == 0,
                     path.c_str());
            // Rounding adds up in some quantised networks, wherever their tensors lie (docs/running.md).
            matching += std::ranges::all_of(checks, &OutputCheck::matches) ? 1 : 0;
            QVERIFY2(model.isSameValue(stored) || ArenaRun(planArena(model)).call(0, inputs) == outputs,
                     path.c_str());
            ++runs;
        }
        QVERIFY(runs >= 21 && matching >= (run::hasXnnpack() ? 16 : 15));
    }

    void aRunInASpoiltArenaGoesWrong() {
        ArenaPlan plan = planArena(awkwardChain());
        const std::vector<Array> inputs = randomInputs(plan.model, 1);
        QVERIFY(ArenaRun(plan).call(0, inputs) == runModel(plan.model, inputs));
        plan.offsets[2] = plan.offsets[1];
        QVERIFY(ArenaRun(plan).call(0, inputs) != runModel(plan.model, inputs));
    }

    void reorderingLowersThePeak() {
        const Model model = twoBranches();
        const EditResult result = applyScript(model, "reorder");
        QCOMPARE(result.notes.at(0),
                 "the live peak falls from 2,064 bytes (2.0 KiB) to 1,056 bytes (1.0 KiB)");
        QCOMPARE(planArena(result.model).livePeak, 1056);
        QVERIFY(runModel(result.model, randomInputs(model, 1)) == runModel(model, randomInputs(model, 1)));
        QVERIFY(edited(result.model, "reorder").isSameValue(result.model));
    }

    void operatorsWithUnknownEffectsKeepTheirOrder() {
        Editor editor(twoBranches());
        const CodeId code = editor.codeFor(Opcode::CUSTOM, "Secret");
        for (const OpId id : editor.model().operators(0)) {
            editor.changeOperator(id, [&](Operator& op) { op.code = code; });
        }
        QVERIFY(applyScript(editor.model(), "reorder").changes.empty());
    }

    void refusesWhatCannotBePlanned() {
        Editor editor(twoBranches());
        editor.moveOperator(editor.model().operators(0)[0], {});
        VERIFY_FAILS(planArena(editor.model()), "before it is written");
        VERIFY_CONTAINS(problemsOf(editor.model(), device("base = none\nram = 1M")), "cannot tell");
        VERIFY_FAILS(edited(twoBranches(), "set tensor:0.shape 2000000000x2000000000x9 keep-shapes\nplan"),
                     "too large");
        VERIFY_FAILS(edited(twoBranches(), "plan onert"), "for tflite-micro or for one");
        VERIFY_FAILS(edited(twoBranches(), "duplicate op:0\nplan one"), "no output depends on it");
    }

    void microFollowsTheStoredPlan() {
        const Model model = reopened(edited(awkwardChain(), "plan"));
        QCOMPARE(microBytesAsSaved(model), 160);
        QCOMPARE(problemsOf(model, micro_), "");
        QVERIFY(edited(model, "plan").isSameValue(model));
        // The edit leaves the plan's bytes as they were, and the save must still keep it.
        QCOMPARE(microBytesAsSaved(reopened(edited(model, "set tensor:0.shape 23\nplan"))), 160);
    }

    void onesPlanHasARowForEachNode() {
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {1, 4});
        const TensorId w = b.weights("w", Array(TensorType::FLOAT32, {8, 4}));
        b.output(b.add(Opcode::FULLY_CONNECTED, {x, w, {}}));
        const Model model = edited(b.finish(), "plan one");
        // The input, the weights, the omitted bias, the operator and the output.
        const formats::WordTable expected{{0, {0, 32}}, {1, {1, 48}}, {2, {2, 0}}, {3, {3, 0}}, {4, {4, 0}}};
        QVERIFY(formats::readWordTable(*formats::metadataContent(model, formats::executionPlanName)) ==
                expected);
        QCOMPARE(problemsOf(model, Target::Luci), "");
        VERIFY_CONTAINS(problemsOf(edited(model, "insert RELU op:0"), Target::Luci),
                        "has 5 rows for a graph of 6 nodes");
    }

    void aStalePlanIsReported() {
        const std::string longerLife = "mark-output op:0.outputs[0]";
        const Model stale = reopened(edited(twoBranches(), "reorder\nplan\n" + longerLife));
        VERIFY_CONTAINS(problemsOf(stale, micro_),
                        "error[stale-plan] the plan in metadata \"OfflineMemoryAllocation\" puts");
        VERIFY_CONTAINS(problemsOf(stale, Target::Tflite), "warning[stale-plan]");
        VERIFY_CONTAINS(problemsOf(stale, micro_), "which is still needed; plan tflite-micro");
        QCOMPARE(problemsOf(edited(stale, "plan"), micro_), "");

        const Model opened = reopened(edited(twoBranches(), "reorder\nplan"));
        VERIFY_CONTAINS(problemsOf(edited(opened, longerLife), micro_), "warning[stale-plan]");
        QCOMPARE(problemsOf(reopened(edited(opened, longerLife)), micro_), "");
    }

    void anAcceleratorsPlanIsNotStale() {
        REQUIRE_CORPUS();
        QCOMPARE(problemsOf(loadModel(corpusPath("wild/tflite/person_detect_vela.tflite")), micro_), "");
    }

    void ramAndFlashAreLimits() {
        const Model model = awkwardChain();
        QCOMPARE(problemsOf(model, device("base = none\nram = 160")), "");
        QCOMPARE(problemsOf(model, device("base = none\nram = 159")),
                 "error[target-memory] the activations need at least 160 bytes of RAM, and board has 159 "
                 "bytes; \n");
        VERIFY_CONTAINS(problemsOf(twoBranches(), device("base = none\nram = 2K")), "; reorder");
        const Target board = device("base = tflite-micro\nram = 0.2 KiB");
        VERIFY_CONTAINS(problemsOf(model, board),
                        "need 208 bytes of RAM, and board has 204 bytes; plan tflite-micro");
        QCOMPARE(problemsOf(edited(model, "plan"), board), "");
        const std::uint64_t size = saveToBytes(model).size();
        QCOMPARE(problemsOf(model, device(fmt::format("base = none\nflash = {}", size))), "");
        VERIFY_CONTAINS(problemsOf(model, device(fmt::format("base = none\nflash = {}", size - 1))),
                        "of flash");
    }

    void theCommandPrintsAndStoresThePlan() {
        const Scratch scratch;
        const std::string path = scratch.path("model.circle");
        saveModel(twoBranches(), path);
        const Outcome outcome =
            runCli({"plan", path, "--json", "--reorder", "-o", scratch.path("out.tflite")});
        const QJsonObject plan = QJsonDocument::fromJson(outcome.output.c_str()).object();
        QCOMPARE(plan["arena_bytes"].toInt(), 1056);
        QCOMPARE(plan["tensors"].toArray().size(), 6);
        const QJsonObject last = plan["tensors"].toArray().last().toObject();
        QVERIFY(last["subgraph"] == 0 && last["bytes"] == 4 && last["tensor"].isDouble() &&
                last["offset"].isDouble());
        QCOMPARE(microBytesAsSaved(loadModel(scratch.path("out.tflite"))), 1056);
        VERIFY_CONTAINS(runCli({"plan", path, "--tensors"}).output, "scratch buffers");
        const std::string small = scratch.write("small.profile", "version = 1\nbase = none\nram = 2K");
        QCOMPARE(runCli({"plan", path, "--target", small}).status, 1);
        QCOMPARE(runCli({"plan", path, "--target", small, "--reorder"}).status, 0);
        QCOMPARE(runCli({"plan", path, "--store", "one"}).status, 2);
    }
};

QTEST_GUILESS_MAIN(MemoryTest)
#include "memory_test.moc"
