// Most cases build one graph at two sizes, resize the first, and run it against the second.

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/resize/answers.h"
#include "core/model/constants.h"
#include "core/run/inputs.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"

#include <cmath>
#include <random>

using namespace circlet;
using namespace circlet::test;

namespace {

constexpr TensorType f32 = TensorType::FLOAT32;
constexpr TensorType i32 = TensorType::INT32;

/// The same weights at any size.
class Graph : public Builder {
public:
    TensorId table(const Shape& shape) {
        Array values(f32, shape);
        for (std::int64_t i = 0; i < values.size(); ++i) {
            values.setReal(i, std::sin(static_cast<double>(i * i + 1)) / 2);
        }
        return constant(values);
    }
    TensorId reshape(TensorId x, const Shape& shape) { return add(Opcode::RESHAPE, {x, integers(shape)}); }
    /// As converters write it: a RESHAPE where it moves only sizes of 1.
    TensorId transpose(TensorId x, const Shape& order) {
        Shape moved;
        Shape larger;
        for (const std::int64_t axis : order) {
            moved.push_back(dims(x)[static_cast<std::size_t>(axis)]);
            if (moved.back() != 1) {
                larger.push_back(axis);
            }
        }
        return std::ranges::is_sorted(larger) ? reshape(x, moved)
                                              : add(Opcode::TRANSPOSE, {x, integers(order)});
    }
    TensorId dense(TensorId x, std::int64_t units) {
        return add(Opcode::FULLY_CONNECTED, {x, table({units, dims(x).back()}), table({units})},
                   {{"keep_num_dims", true}});
    }
    TensorId convolve(TensorId x, std::int64_t stride = 1) {
        return add(Opcode::CONV_2D, {x, table({4, 3, 3, dims(x).back()}), table({4})},
                   {{"padding", Padding::SAME}, {"stride_h", stride}, {"stride_w", stride}});
    }
    TensorId reduce(Opcode opcode, TensorId x, const Shape& axes, bool keeps = false) {
        return add(opcode, {x, integers(axes)}, {{"keep_dims", keeps}});
    }
    TensorId pool(Opcode opcode, TensorId x, std::int64_t height, std::int64_t width) {
        return add(opcode, {x},
                   {{"padding", Padding::VALID},
                    {"filter_height", height},
                    {"filter_width", width},
                    {"stride_h", height},
                    {"stride_w", width}});
    }
    /// x[:, begin:end], or with `shrinks` x[:, begin].
    TensorId slice(TensorId x, std::int64_t begin, std::int64_t end, bool shrinks = false) {
        return add(Opcode::STRIDED_SLICE, {x, integers({0, begin}), integers({0, end}), integers({1, 1})},
                   {{"begin_mask", 1}, {"end_mask", 1}, {"shrink_axis_mask", shrinks ? 2 : 0}});
    }
};

/// `s` is the shape of `x`.
using Layer = TensorId (*)(Graph& g, TensorId x, const Shape& s);

Model modelOf(const std::vector<Layer>& layers, const Shape& shape) {
    Graph g;
    TensorId x = g.input("x", f32, shape);
    for (const Layer layer : layers) {
        x = layer(g, x, g.dims(x));
    }
    g.output(x, "y");
    return g.finish();
}

bool computeTheSame(const Model& resized, const Model& source) {
    const std::vector<Array> inputs = randomInputs(source, 1);
    const Array found = runModel(resized, inputs).at(0);
    const Array expected = runModel(source, inputs).at(0);
    return found.shape() == expected.shape() &&
           std::ranges::equal(found.toDoubles(), expected.toDoubles(),
                              [](double a, double b) { return std::abs(a - b) <= 1e-3 * (1 + std::abs(b)); });
}

EditResult resized(const Model& model, const Shape& shape, const std::string& more = "") {
    return applyScript(model, fmt::format("resize tensor:\"x\" {} {}", formatList(shape), more));
}

/// "right", "wrong", "right, assumes RESHAPE" or the refusal.
std::string outcomeOf(const std::vector<Layer>& layers, const Shape& from, const Shape& to,
                      const std::string& more = "") {
    const Model model = modelOf(layers, from);
    EditResult result;
    if (std::string error = errorOf([&] { result = resized(model, to, more); }); result.script.empty()) {
        return error;
    }
    std::string text = firstErrorOf(result.model);
    text += computeTheSame(result.model, modelOf(layers, to)) ? "right" : "wrong";
    for (const Assumption& assumption : result.assumptions) {
        text += assumption.chosen ? "" : ", assumes " + model.typeName(assumption.op);
    }
    return text;
}

TensorId convolution(Graph& g, TensorId x, const Shape& /*s*/) {
    return g.add(Opcode::TANH, {g.convolve(x)});
}

/// With a batch of 1 the gate broadcasts without its RESHAPE, which converters then drop.
TensorId squeezeAndExcite(Graph& g, TensorId x, const Shape& s) {
    const TensorId gate = g.dense(g.reduce(Opcode::MEAN, x, {1, 2}), s[3]);
    return g.add(Opcode::MUL, {x, s[0] == 1 ? gate : g.reshape(gate, {s[0], 1, 1, s[3]})});
}

TensorId pooledGate(Graph& g, TensorId x, const Shape& s) {
    return g.add(Opcode::MUL, {x, g.pool(Opcode::AVERAGE_POOL_2D, x, s[1], s[2])});
}

TensorId pyramid(Graph& g, TensorId x, const Shape& s) {
    return g.add(Opcode::ADD,
                 {x, g.add(Opcode::RESIZE_BILINEAR, {g.convolve(x, 2), g.integers({s[1], s[2]})})});
}

TensorId imagePooling(Graph& g, TensorId x, const Shape& s) {
    const TensorId mean = g.reduce(Opcode::MEAN, x, {1, 2}, true);
    return g.add(Opcode::SUB, {x, g.add(Opcode::RESIZE_NEAREST_NEIGHBOR, {mean, g.integers({s[1], s[2]})})});
}

TensorId downAndUp(Graph& g, TensorId x, const Shape& s) {
    const TensorId up =
        g.add(Opcode::TRANSPOSE_CONV, {g.integers(s), g.table({4, 3, 3, 4}), g.convolve(x, 2)},
              {{"padding", Padding::SAME}, {"stride_h", 2}, {"stride_w", 2}});
    return g.add(Opcode::ADD, {x, up});
}

TensorId channelShuffle(Graph& g, TensorId x, const Shape& s) {
    return g.reshape(g.transpose(g.reshape(x, {s[0], s[1], s[2], 2, 2}), {0, 1, 2, 4, 3}), s);
}

TensorId pixelShuffle(Graph& g, TensorId x, const Shape& s) {
    const TensorId moved = g.transpose(g.reshape(x, {s[0], s[1], s[2], 2, 2, 1}), {0, 1, 3, 2, 4, 5});
    return g.convolve(g.reshape(moved, {s[0], 2 * s[1], 2 * s[2], 1}), 2);
}

TensorId rowsOfPixels(Graph& g, TensorId x, const Shape& s) {
    return g.reshape(g.dense(g.reshape(x, {s[0] * s[1] * s[2], s[3]}), 4), s);
}

TensorId swapSides(Graph& g, TensorId x, const Shape& /*s*/) {
    return g.transpose(x, {0, 2, 1, 3});
}

TensorId attention(Graph& g, TensorId x, const Shape& s) {
    const TensorId projected = g.dense(x, 8);
    const TensorId heads = s[1] == 1 ? g.reshape(projected, {s[0], 2, 1, 4})
                                     : g.transpose(g.reshape(projected, {s[0], s[1], 2, 4}), {0, 2, 1, 3});
    const TensorId scores = g.add(Opcode::BATCH_MATMUL, {heads, heads}, {{"adjoint_rhs", true}});
    const TensorId mixed = g.add(Opcode::BATCH_MATMUL, {g.add(Opcode::SOFTMAX, {scores}), heads});
    return g.dense(g.reshape(s[1] == 1 ? mixed : g.transpose(mixed, {0, 2, 1, 3}), {s[0], s[1], 8}), 3);
}

TensorId windows(Graph& g, TensorId x, const Shape& s) {
    return g.reduce(Opcode::REDUCE_MAX, g.reshape(x, {s[0], s[1] / 2, 2, s[2]}), {2});
}

TensorId halves(Graph& g, TensorId x, const Shape& s) {
    return g.reduce(Opcode::REDUCE_MAX, g.reshape(x, {s[0], 2, s[1] / 2, s[2]}), {1});
}

TensorId lastStep(Graph& g, TensorId x, const Shape& s) {
    return g.slice(x, s[1] - 1, s[1], true);
}

TensorId meanByHand(Graph& g, TensorId x, const Shape& s) {
    return g.add(Opcode::MUL, {g.reduce(Opcode::SUM, x, {1}), g.scalar(f32, 1 / static_cast<double>(s[1]))});
}

/// h = tanh(h + x[:, i]) for each i, from a state of zeros.
TensorId recurrence(Graph& g, TensorId x, const Shape& s) {
    const Shape state{s[0], s[2]};
    Builder condition(g.editor(), g.editor().addSubgraph());
    condition.output(condition.add(
        Opcode::LESS, {condition.input("i", i32, {}), condition.scalar(i32, static_cast<double>(s[1]))}));
    condition.input("h", f32, state);
    condition.input("all", f32, s);
    Builder body(g.editor(), g.editor().addSubgraph());
    const TensorId i = body.input("i", i32, {});
    const TensorId h = body.input("h", f32, state);
    const TensorId all = body.input("all", f32, s);
    body.output(body.add(Opcode::ADD, {i, body.scalar(i32, 1)}));
    body.output(body.add(Opcode::TANH,
                         {body.add(Opcode::ADD, {h, body.add(Opcode::GATHER, {all, i}, {{"axis", 1}})})}));
    body.output(all);
    return g.addMany(Opcode::WHILE, {g.scalar(i32, 0), g.constant(Array(f32, state)), x},
                     {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}})[1];
}

TensorId positions(Graph& g, TensorId x, const Shape& s) {
    return g.add(Opcode::ADD, {x, g.table({s[1], s[2]})});
}

} // namespace

class ResizeTest : public QObject {
    Q_OBJECT

private slots:
    void convolutionalNetworksResizeWithoutAWord() {
        const std::vector<Layer> all{convolution, squeezeAndExcite, pooledGate,   pyramid,      imagePooling,
                                     downAndUp,   channelShuffle,   pixelShuffle, rowsOfPixels, swapSides};
        // In the first, batch, height and width come out equal, so that a mix-up would still fit.
        const std::vector<Shape> sizes{{8, 8, 8, 4}, {1, 16, 16, 4}, {3, 11, 14, 4}, {1, 4, 6, 4}};
        std::mt19937 random(1);
        for (std::size_t round = 0; round < 120; ++round) {
            std::vector<Layer> layers{convolution};
            while (layers.size() < 5) {
                layers.push_back(all[random() % all.size()]);
            }
            const std::string outcome = outcomeOf(layers, {1, 8, 8, 4}, sizes[round % sizes.size()]);
            QVERIFY2(outcome == "right", fmt::format("round {}: {}", round, outcome).c_str());
        }
    }

    void attentionFollowsItsLength() {
        QCOMPARE(outcomeOf({attention}, {1, 4, 8}, {3, 6, 8}), "right");
        QCOMPARE(outcomeOf({attention}, {2, 2, 8}, {4, 4, 8}), "right");
        QCOMPARE(outcomeOf({attention}, {1, 1, 8}, {3, 1, 8}), "right");
        QCOMPARE(outcomeOf({attention}, {1, 1, 8}, {1, 5, 8}),
                 "right, assumes FULLY_CONNECTED, assumes RESHAPE, assumes RESHAPE");
    }

    void aReshapeThatMovesTheBatchBecomesATranspose() {
        const Layer timeFirst = [](Graph& g, TensorId x, const Shape&) { return g.transpose(x, {1, 0, 2}); };
        QCOMPARE(outcomeOf({timeFirst}, {1, 4, 8}, {3, 4, 8}), "right, assumes RESHAPE");
        const Model model = modelOf({timeFirst}, {1, 4, 8});
        QCOMPARE(typesOf(resized(model, {3, 4, 8}).model), "TRANSPOSE");
        QCOMPARE(shapeAt(resized(model, {3, 4, 8}, "assume op:0 shape=12x1x8").model, "y"), "[12, 1, 8]");
    }

    void aSplitDimensionIsAChoice() {
        QCOMPARE(outcomeOf({windows}, {1, 4, 3}, {1, 8, 3}), "right, assumes RESHAPE");
        QCOMPARE(outcomeOf({halves}, {1, 4, 3}, {1, 8, 3}), "wrong, assumes RESHAPE");
        QCOMPARE(outcomeOf({halves}, {1, 4, 3}, {1, 8, 3}, "assume op:0 shape=1x2x4x3"), "right");
        QCOMPARE(outcomeOf({windows}, {1, 2, 3}, {1, 8, 3}, "assume op:0 shape=1x4x2x3"), "right");
        QCOMPARE(outcomeOf({windows}, {1, 4, 3}, {5, 4, 3}), "right");
    }

    void laterOperatorsSettleASplit() {
        const Layer frames = [](Graph& g, TensorId x, const Shape& s) {
            return g.dense(g.reshape(x, {s[0], s[1] / 2, 2 * s[2]}), 3);
        };
        QCOMPARE(outcomeOf({frames}, {1, 4, 3}, {1, 8, 3}), "right");
    }

    void theLastHeadOfADetectorHasOnePlace() {
        const Layer heads = [](Graph& g, TensorId x, const Shape& s) {
            const auto boxes = [&](TensorId map) {
                return g.reshape(map, {s[0], 2 * g.dims(map)[1] * g.dims(map)[2], 1, 2});
            };
            return g.add(Opcode::CONCATENATION, {boxes(g.convolve(x)), boxes(g.convolve(x, 2))},
                         {{"axis", 1}});
        };
        QVERIFY(outcomeOf({heads}, {1, 2, 2, 4}, {1, 4, 4, 4}).starts_with("right"));
    }

    void thePartsOfASplitFollowWhatTheyMeet() {
        const Layer sides = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId both =
                g.add(Opcode::CONCATENATION, {g.reduce(Opcode::MEAN, x, {2}), g.reduce(Opcode::MEAN, x, {1})},
                      {{"axis", 1}});
            const auto parts = g.addMany(Opcode::SPLIT_V, {both, g.integers({s[1], s[2]}), g.scalar(i32, 1)},
                                         {{"num_splits", 2}});
            const auto spread = [&](TensorId part, double axis) {
                return g.add(Opcode::EXPAND_DIMS, {part, g.scalar(i32, axis)});
            };
            return g.add(Opcode::MUL, {g.add(Opcode::MUL, {x, spread(parts[0], 2)}), spread(parts[1], 1)});
        };
        QCOMPARE(outcomeOf({sides}, {1, 8, 8, 4}, {1, 16, 12, 4}), "right");
    }

    void anotherAnswerReplacesTheOld() {
        const Model model = modelOf({lastStep}, {1, 8, 4});
        EditResult result = resized(model, {1, 16, 4}, "assume op:0 dim1=7");
        result.assumptions.at(0).chosen = 2;
        const Model revised = applyLines(model, resize::withAnswers(result.script, result.assumptions)).model;
        QCOMPARE(valuesAt(revised, "op:0.begin"), "[0, 14]");
    }

    void positionsCountFromEitherEnd() {
        const Layer firstStep = [](Graph& g, TensorId x, const Shape&) { return g.slice(x, 0, 1, true); };
        const Layer firstEight = [](Graph& g, TensorId x, const Shape&) { return g.slice(x, 0, 8); };
        const Layer allButLast = [](Graph& g, TensorId x, const Shape&) { return g.slice(x, 0, -1); };
        const Layer gathered = [](Graph& g, TensorId x, const Shape& s) {
            return g.add(Opcode::GATHER, {x, g.integers({s[1] - 1})}, {{"axis", 1}});
        };
        QCOMPARE(outcomeOf({lastStep}, {1, 8, 4}, {1, 16, 4}), "right, assumes STRIDED_SLICE");
        QCOMPARE(outcomeOf({lastStep}, {1, 8, 4}, {1, 3, 4}), "right, assumes STRIDED_SLICE");
        QCOMPARE(outcomeOf({lastStep}, {1, 1, 4}, {1, 5, 4}, "assume op:0 dim1=4 assume op:0 length1=any"),
                 "right");
        QCOMPARE(outcomeOf({gathered}, {1, 8, 4}, {1, 16, 4}), "right, assumes GATHER");
        QCOMPARE(outcomeOf({firstStep}, {1, 8, 4}, {2, 16, 4}), "right");
        QCOMPARE(outcomeOf({allButLast}, {1, 8, 4}, {2, 16, 4}), "right");
        QCOMPARE(outcomeOf({firstEight}, {1, 8, 4}, {1, 16, 4}), "wrong, assumes STRIDED_SLICE");
        QCOMPARE(outcomeOf({firstEight}, {1, 8, 4}, {1, 16, 4}, "assume op:0 dim1=0:8"), "right");
    }

    void loopsFollowTheirSequence() {
        QCOMPARE(outcomeOf({recurrence}, {1, 4, 3}, {1, 7, 3}), "right, assumes WHILE");
        QCOMPARE(outcomeOf({recurrence}, {1, 4, 3}, {1, 7, 3}, "assume op:0 steps=same"), "wrong");
        QCOMPARE(outcomeOf({recurrence}, {1, 4, 3}, {5, 4, 3}), "right");
        VERIFY_FAILS(resized(modelOf({recurrence}, {1, 4, 3}), {1, -1, 3}), "goes round a constant 4 times");
        VERIFY_FAILS(resized(modelOf({recurrence}, {1, 4, 3}), {1, 2, 3}, "assume op:0 steps=same"),
                     "no longer runs");
    }

    void numbersThatComeFromASize() {
        const Layer foldedMean = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId weights = g.constant(Array::filled(f32, {1, s[2]}, 1 / static_cast<double>(s[1])));
            return g.add(Opcode::FULLY_CONNECTED, {g.reduce(Opcode::SUM, x, {1}), weights, g.table({1})});
        };
        const Layer rowOfPeak = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId peak =
                g.add(Opcode::ARG_MAX, {g.reshape(x, {s[0], s[1] * s[2]}), g.scalar(i32, 1)},
                      {{"output_type", i32}});
            return g.add(Opcode::FLOOR_DIV, {peak, g.scalar(i32, static_cast<double>(s[2]))});
        };
        const Layer sixth = [](Graph& g, TensorId x, const Shape&) {
            return g.add(Opcode::MUL, {x, g.scalar(f32, 1 / 6.0)});
        };
        const Layer gram = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId products = g.add(Opcode::BATCH_MATMUL, {x, x}, {{"adjoint_lhs", true}});
            return g.add(Opcode::DIV, {products, g.scalar(f32, static_cast<double>(s[1] * s[2]))});
        };
        const Layer plusLength = [](Graph& g, TensorId x, const Shape& s) {
            return g.add(Opcode::ADD,
                         {g.reduce(Opcode::MEAN, x, {1}), g.scalar(f32, static_cast<double>(s[1]))});
        };
        QCOMPARE(outcomeOf({gram}, {1, 5, 3}, {1, 8, 3}), "right, assumes DIV");
        QCOMPARE(outcomeOf({plusLength}, {1, 5, 3}, {1, 8, 3}), "wrong, assumes ADD");
        QCOMPARE(outcomeOf({plusLength}, {1, 5, 3}, {1, 8, 3}, "assume op:1 constant=follows"), "right");
        QCOMPARE(outcomeOf({meanByHand}, {1, 5, 3}, {1, 8, 3}), "right, assumes MUL");
        QCOMPARE(outcomeOf({meanByHand}, {1, 5, 3}, {4, 5, 3}), "right");
        QCOMPARE(outcomeOf({foldedMean}, {1, 5, 3}, {1, 8, 3}), "wrong, assumes FULLY_CONNECTED");
        QCOMPARE(outcomeOf({foldedMean}, {1, 5, 3}, {1, 8, 3}, "assume op:1 input=mean"), "right");
        QCOMPARE(outcomeOf({rowOfPeak}, {1, 5, 3}, {1, 9, 7}), "right, assumes FLOOR_DIV");
        const Layer scaledScores = [](Graph& g, TensorId x, const Shape&) {
            return g.add(Opcode::MUL, {x, g.scalar(f32, 1 / std::sqrt(8.0))});
        };
        QCOMPARE(outcomeOf({scaledScores}, {1, 2, 4, 4}, {1, 2, 6, 6}), "right");
        QCOMPARE(outcomeOf({sixth}, {1, 6, 6, 4}, {1, 8, 8, 4}), "right");
    }

    void aPoolOverTheWholeImage() {
        const Layer global = [](Graph& g, TensorId x, const Shape& s) {
            return g.pool(Opcode::AVERAGE_POOL_2D, x, s[1], s[2]);
        };
        const Layer classify = [](Graph& g, TensorId x, const Shape& s) {
            return g.dense(g.reshape(x, {s[0], s[3]}), 3);
        };
        const Layer halve = [](Graph& g, TensorId x, const Shape&) {
            return g.pool(Opcode::MAX_POOL_2D, x, 2, 2);
        };
        const Layer quarters = [](Graph& g, TensorId x, const Shape& s) {
            return g.pool(Opcode::AVERAGE_POOL_2D, x, s[1] / 2, s[2] / 2);
        };
        QCOMPARE(outcomeOf({quarters}, {1, 8, 8, 4}, {1, 16, 12, 4}), "wrong, assumes AVERAGE_POOL_2D");
        QCOMPARE(outcomeOf({quarters}, {1, 8, 8, 4}, {1, 16, 12, 4}, "assume op:0 window=whole"), "right");
        QCOMPARE(outcomeOf({global, classify}, {1, 8, 8, 4}, {2, 12, 20, 4}), "right");
        QCOMPARE(outcomeOf({global}, {1, 8, 8, 4}, {1, 16, 16, 4}), "right, assumes AVERAGE_POOL_2D");
        QCOMPARE(outcomeOf({halve, halve}, {1, 4, 4, 4}, {1, 8, 8, 4}), "right, assumes MAX_POOL_2D");
    }

    void repeatsFollowWhatTheyMeet() {
        const Layer tiled = [](Graph& g, TensorId x, const Shape& s) {
            return g.add(Opcode::TILE, {g.reduce(Opcode::MEAN, x, {1}, true), g.integers({1, s[1], 1})});
        };
        const Layer joined = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId ones = g.constant(Array::filled(f32, s, 1));
            const TensorId spread = g.add(Opcode::MUL, {g.reduce(Opcode::MEAN, x, {1}, true), ones});
            return g.add(Opcode::CONCATENATION, {x, spread}, {{"axis", 2}});
        };
        const Layer classToken = [](Graph& g, TensorId x, const Shape& s) {
            const Array token = Array::of<float>({3}, {1, 2, 3}).strided({s[0], 1, 3}, {0, 0, 1});
            return g.add(Opcode::CONCATENATION, {g.constant(token), x}, {{"axis", 1}});
        };
        QCOMPARE(outcomeOf({joined}, {1, 5, 3}, {2, 8, 3}), "right");
        QCOMPARE(outcomeOf({classToken}, {1, 5, 3}, {2, 8, 3}), "right");
        QCOMPARE(outcomeOf({tiled}, {1, 5, 3}, {1, 8, 3}), "wrong, assumes TILE");
        QCOMPARE(outcomeOf({tiled}, {1, 5, 3}, {1, 8, 3}, "assume op:1 dim1=8"), "right");
    }

    void refusalsNameTheOperatorAndTheReason() {
        const Layer flatten = [](Graph& g, TensorId x, const Shape&) {
            return g.dense(g.reshape(x, {1, -1}), 2);
        };
        VERIFY_CONTAINS(outcomeOf({flatten}, {1, 4, 3}, {1, 8, 3}),
                        "its weights are made for a last dimension of 12, not 24");
        VERIFY_CONTAINS(outcomeOf({positions}, {1, 4, 3}, {1, 8, 3}),
                        "stops at op:0 (ADD \"y\"): its input y is a constant");
        // It would broadcast, and give four rows.
        VERIFY_CONTAINS(outcomeOf({positions}, {1, 4, 3}, {1, 1, 3}), "made for a size of 4");
        VERIFY_FAILS(edited(twoConvolutions(), "resize tensor:0 1x8x8x8"),
                     "stops at op:0 (CONV_2D \"a\"): its weights are made for");
        VERIFY_FAILS(resized(modelOf({lastStep}, {1, 8, 4}), {1, 16, 4}, "assume op:0 dim1=3"),
                     "it offers dim1=15, dim1=7, dim1=14");
    }

    void everyReadingReplays() {
        const Model model = modelOf({lastStep}, {1, 8, 4});
        const Assumption assumption = resized(model, {1, 16, 4}).assumptions.at(0);
        QVERIFY(assumption.text().starts_with("assumes that op:0 (STRIDED_SLICE \"y\") takes index 15"));
        std::string indices;
        for (const Assumption::Reading& reading : assumption.readings) {
            const EditResult chosen = resized(model, {1, 16, 4}, reading.words);
            const EditResult again = applyLines(model, chosen.script);
            QCOMPARE(assumption.readings.at(again.assumptions.at(0).chosen.value()).words, reading.words);
            indices += valuesAt(again.model, "op:0.begin");
        }
        QCOMPARE(indices, "[0, 15][0, 7][0, 14]");
    }

    void constantsAreRewrittenInPlace() {
        QCOMPARE(valuesAt(edited(twoConvolutions(), "resize tensor:0 3x8x8x4"), "sizes"), "[3, -1]");
        const Model dynamic = edited(twoConvolutions(), "resize tensor:0 ?x8x8x4");
        QCOMPARE(valuesAt(dynamic, "sizes"), "[-1, 256]");
        QCOMPARE(shapeAt(dynamic, "y"), "[-1, 256]");
        QCOMPARE(shapeAt(edited(dynamic, "resize tensor:0 ?x4x8x4"), "y"), "[-1, 128]");
        QCOMPARE(shapeAt(edited(dynamic, "resize tensor:0 5x8x8x4"), "y"), "[5, 256]");
    }

    void aSharedConstantStaysShared() {
        const Model model = modelOf({rowsOfPixels, rowsOfPixels, rowsOfPixels}, {1, 8, 8, 4});
        QCOMPARE(resized(model, {2, 4, 6, 4}).model.tensorCount(), model.tensorCount());
    }

    void aDynamicSizeMustRun() {
        const std::vector<Layer> layers{convolution, squeezeAndExcite, channelShuffle};
        const Model model = resized(modelOf(layers, {1, 8, 8, 4}), {-1, 8, 8, 4}).model;
        QVERIFY(computeTheSame(model, modelOf(layers, {1, 8, 8, 4})));
        QVERIFY(computeTheSame(model, modelOf(layers, {8, 8, 8, 4})));
        QVERIFY(computeTheSame(resized(modelOf({lastStep}, {1, 8, 4}), {1, -1, 4}).model,
                               modelOf({lastStep}, {1, 5, 4})));
        VERIFY_FAILS(edited(twoConvolutions(), "resize tensor:0 ?x?x8x4"), "stops at op:2");
        // Inference lets this through, since the size may turn out to be 4.
        const Layer unpacked = [](Graph& g, TensorId x, const Shape& s) {
            return g.addMany(Opcode::UNPACK, {x}, {{"axis", 1}, {"num", s[1]}})[0];
        };
        VERIFY_FAILS(resized(modelOf({unpacked}, {1, 4, 3}), {1, -1, 3}), "the one at 1×8×3 fails");
    }

    void numbersInAComputedShapeFollow() {
        const Layer tokens = [](Graph& g, TensorId x, const Shape& s) {
            const TensorId batch = g.add(Opcode::GATHER, {g.add(Opcode::SHAPE, {x}), g.scalar(i32, 0)});
            const TensorId target = g.add(
                Opcode::PACK, {batch, g.scalar(i32, static_cast<double>(s[1] * s[2])), g.scalar(i32, 4)},
                {{"values_count", 3}});
            return g.add(Opcode::RESHAPE, {x, target});
        };
        const Model model = resized(modelOf({tokens}, {-1, 3, 3, 4}), {-1, 5, 6, 4}).model;
        QCOMPARE(shapeAt(model, "y"), "[-1, 30, 4]");
        QVERIFY(computeTheSame(model, modelOf({tokens}, {2, 5, 6, 4})));
    }
};

QTEST_GUILESS_MAIN(ResizeTest)
#include "resize_test.moc"
