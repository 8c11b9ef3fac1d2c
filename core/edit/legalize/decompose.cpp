#include "core/builder/builder.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <array>
#include <map>

namespace circlet {
namespace {

using enum BuiltinOperator;

/// Unrolling more steps than this makes a graph that nobody wants.
constexpr std::int64_t longestUnrolling = 256;

/// The operator to be written out, and a builder in front of it.
struct Expansion {
    Builder& b;
    const Operator& op;
    const Options& options;

    TensorId in(std::size_t slot = 0) const { return op.input(slot); }
    TensorId number(double value) const { return b.scalar(TensorType::FLOAT32, value); }
    TensorId reshaped(TensorId x, const Shape& shape, TensorId output = {}) const {
        return b.add(RESHAPE, {x, b.integers(shape)}, {{"new_shape", shape}}, output);
    }
    TensorId mean(TensorId x, const Shape& axes) const {
        return b.add(MEAN, {x, b.integers(axes)}, {{"keep_dims", true}});
    }
    /// x over the root of its mean square.
    TensorId normalized(TensorId x, const Shape& axes) const {
        const TensorId spread = b.add(ADD, {mean(b.add(MUL, {x, x}), axes), number(options.real("epsilon"))});
        return b.add(MUL, {x, b.add(RSQRT, {spread})});
    }
    std::vector<TensorId> parts(TensorId x, std::int64_t axis, std::int64_t count) const {
        return b.addMany(SPLIT, {b.scalar(TensorType::INT32, static_cast<double>(axis)), x},
                         {{"num_splits", count}});
    }
    void finish(Opcode opcode, std::vector<TensorId> inputs,
                const std::vector<NamedValue>& values = {}) const {
        b.add(opcode, std::move(inputs), values, op.output());
    }
};

void expandRmsNorm(const Expansion& e) {
    const TensorId gamma = e.b.rank(e.in(1)) == 1 ? e.in(1) : e.reshaped(e.in(1), {-1});
    e.finish(MUL, {e.normalized(e.in(), {e.b.rank(e.in()) - 1}), gamma});
}

void expandInstanceNorm(const Expansion& e) {
    const bool image = e.b.rank(e.in()) == 4;
    const Shape axes = image ? Shape{1, 2} : Shape{2};
    const auto alongChannels = [&](TensorId values) {
        return image && e.b.rank(values) == 1 ? values : e.reshaped(values, image ? Shape{-1} : Shape{-1, 1});
    };
    const TensorId centred = e.b.add(SUB, {e.in(), e.mean(e.in(), axes)});
    const TensorId scaled = e.b.add(MUL, {e.normalized(centred, axes), alongChannels(e.in(1))});
    e.finish(ADD, {scaled, alongChannels(e.in(2))},
             {{"fused_activation_function", e.options.integer("fused_activation_function")}});
}

void expandRope(const Expansion& e) {
    const std::vector<TensorId> halves = e.parts(e.in(), 3, 2);
    const TensorId turned = e.b.add(CONCATENATION, {e.b.add(NEG, {halves[1]}), halves[0]}, {{"axis", 3}});
    e.finish(ADD, {e.b.add(MUL, {e.in(), e.in(2)}), e.b.add(MUL, {turned, e.in(1)})});
}

const char* obstacleOfRope(const Model& model, const Operator& op, const Options& options) {
    const auto isOneRow = [&](TensorId id) {
        const Shape dims = model.tensor(id).dims();
        return dims.size() == 4 && elementCount(dims) == dims.back();
    };
    if (options.choice<RoPEMode>("mode") != RoPEMode::GPT_NEOX) {
        return "no kernel of ONE defines a mode other than GPT_NEOX";
    }
    return isOneRow(op.input(1)) && isOneRow(op.input(2))
               ? nullptr
               : "its tables have several rows, and ONE's kernels, unlike the formula, use only the first";
}

void expandGru(const Expansion& e) {
    Builder& b = e.b;
    const Shape sequence = b.dims(e.in());
    const std::int64_t units = b.dims(e.in(5)).back();
    const TensorId projected = b.add(FULLY_CONNECTED, {e.in(), e.in(1), e.in(2)});
    TensorId state = e.reshaped(e.in(5), {1, units});
    for (const TensorId step : e.parts(projected, 0, sequence[0])) {
        const std::vector<TensorId> fresh = e.parts(step, 1, 3);
        const std::vector<TensorId> carried =
            e.parts(b.add(FULLY_CONNECTED, {state, e.in(3), e.in(4)}), 1, 3);
        const TensorId update = b.add(LOGISTIC, {b.add(ADD, {fresh[0], carried[0]})});
        const TensorId reset = b.add(LOGISTIC, {b.add(ADD, {fresh[1], carried[1]})});
        const TensorId candidate = b.add(TANH, {b.add(ADD, {fresh[2], b.add(MUL, {reset, carried[2]})})});
        state = b.add(ADD, {candidate, b.add(MUL, {update, b.add(SUB, {state, candidate})})});
    }
    e.reshaped(state, {1, 1, units}, e.op.output());
}

const char* obstacleOfGru(const Model& model, const Operator& op, const Options& options) {
    const Shape sequence = model.tensor(op.input(0)).dims();
    const Shape state = model.tensor(op.input(5)).dims();
    // Some files have the two matrices the other way round.
    const Shape inputWeights = model.tensor(op.input(1)).dims();
    if (sequence.size() != 3 || inputWeights.size() != 2 || inputWeights[1] != sequence[2] || state.empty()) {
        return "its weights do not fit its input";
    }
    if (sequence[0] < 1 || sequence[0] > longestUnrolling) {
        return "it has no fixed number of steps, or too many to unroll";
    }
    if (sequence[1] != 1 || elementCount(state) != state.back()) {
        return "no kernel of ONE defines a batch other than 1";
    }
    return options.flag("return_sequences") ? "no kernel of ONE defines return_sequences" : nullptr;
}

void expandHardSwish(const Expansion& e) {
    const TensorId gate =
        e.b.add(ADD, {e.in(), e.number(3)}, {{"fused_activation_function", Activation::RELU6}});
    e.finish(MUL, {e.b.add(MUL, {e.in(), gate}), e.number(1.0 / 6)});
}

template <int Lower>
void expandClampToOne(const Expansion& e) {
    e.finish(MINIMUM, {e.b.add(MAXIMUM, {e.in(), e.number(Lower)}), e.number(1)});
}

void expandPrelu(const Expansion& e) {
    e.finish(ADD,
             {e.b.add(RELU, {e.in()}), e.b.add(MUL, {e.b.add(MINIMUM, {e.in(), e.number(0)}), e.in(1)})});
}

void expandCeil(const Expansion& e) {
    e.finish(NEG, {e.b.add(FLOOR, {e.b.add(NEG, {e.in()})})});
}

struct Decomposition {
    Opcode opcode;
    void (*expand)(const Expansion&);
    /// Gives null if there is none.
    const char* (*obstacle)(const Model&, const Operator&, const Options&) = nullptr;
};

constexpr std::array decompositions{
    Decomposition{RMS_NORM, expandRmsNorm},
    Decomposition{INSTANCE_NORM, expandInstanceNorm},
    Decomposition{ROPE, expandRope, obstacleOfRope},
    Decomposition{GRU, expandGru, obstacleOfGru},
    Decomposition{HARD_SWISH, expandHardSwish},
    Decomposition{RELU_0_TO_1, expandClampToOne<0>},
    Decomposition{RELU_N1_TO_1, expandClampToOne<-1>},
    Decomposition{PRELU, expandPrelu},
    Decomposition{CEIL, expandCeil},
};

const Decomposition* decompositionOf(Opcode opcode) {
    const auto* found = std::ranges::find(decompositions, opcode, &Decomposition::opcode);
    return found != decompositions.end() ? found : nullptr;
}

void expand(Builder& builder, OpId id) {
    Editor& editor = builder.editor();
    const Opcode opcode = editor.model().opcode(id);
    const Operator op = editor.model().op(id);
    builder.insertBefore(id);
    builder.setNamePrefix(std::string(editor.model().name(id)) + "/");
    editor.setCurrentOrigins(op.origins);
    editor.changeOperator(id, [](Operator& old) { old.outputs.clear(); });
    decompositionOf(opcode)->expand({builder, op, effectiveOptions(definitionOf(opcode), op)});
    editor.setCurrentOrigins({});
    removeWithLeftovers(editor, id);
}

} // namespace

std::optional<std::string> whyNotDecomposable(const Model& model, OpId id) {
    const Decomposition* decomposition = decompositionOf(model.opcode(id));
    const Operator& op = model.op(id);
    const auto isFloat32 = [&](TensorId tensor) {
        return tensor.isNone() || storedFacts(model, tensor).type == TensorType::FLOAT32;
    };
    if (decomposition == nullptr) {
        return "Circlet has no formula for it";
    }
    if (!std::ranges::all_of(op.inputs, isFloat32)) {
        return "its inputs are not all FLOAT32; the edit command `float` makes them so";
    }
    if (model.producers(op.output()).size() != 1 ||
        check(model, definitionOf(decomposition->opcode), op).firstError() != nullptr) {
        return "it has an error, which `verify` shows";
    }
    const char* obstacle = decomposition->obstacle != nullptr
                               ? decomposition->obstacle(model, op, effectiveOptions(model, id))
                               : nullptr;
    return obstacle != nullptr ? std::optional<std::string>(obstacle) : std::nullopt;
}

bool canDecompose(const Model& model, OpId id) {
    return !whyNotDecomposable(model, id);
}

void decompose(Editor& editor, const std::vector<OpId>& ids) {
    // A builder reads all the names of its subgraph, so one serves many operators.
    std::map<int, Builder> builders;
    for (const OpId id : ids) {
        if (const std::optional<std::string> reason = whyNotDecomposable(editor.model(), id)) {
            fail("{} cannot be written out in simpler operators: {}",
                 objectName(editor.model(), Object::of(id)), *reason);
        }
        const int subgraph = editor.model().subgraphOf(id);
        expand(builders.try_emplace(subgraph, editor, subgraph).first->second, id);
    }
}

} // namespace circlet
