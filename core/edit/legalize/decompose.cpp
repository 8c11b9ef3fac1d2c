// Each decomposition is a formula. A tensor's made-up name holds its slot, and stored scripts refer to such
// names, so a formula that has been released must keep making the same tensors in the same order.
#include "core/builder/builder.h"
#include "core/builder/formula/delivery.h"
#include "core/builder/formula/functions.h"
#include "core/builder/formula/images.h"
#include "core/builder/formula/normalization.h"
#include "core/edit/legalize.h"
#include "core/edit/legalize/calls.h"
#include "core/edit/quantized/encoding.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/geometry.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

namespace circlet {
namespace {

using enum BuiltinOperator;
using formula::emit;
using formula::Value;

/// Unrolling more steps than this makes a graph that nobody wants.
constexpr std::int64_t longestUnrolling = 256;

/// The operator to be written out, and a builder in front of it.
struct Expansion {
    Builder& builder;
    const Operator& op;
    const Options& options;

    Value in(std::size_t slot = 0) const { return {builder, op.input(slot)}; }
    /// An operator that writes the old output itself, and so takes no slot.
    Value last(Opcode opcode, const formula::Values& inputs,
               const std::vector<NamedValue>& values = {}) const {
        return {builder, builder.add(opcode, idsOf(inputs), values, op.output())};
    }
};

// Unlike `reshape` and `splitEvenly`, these two always emit their operator.
Value reshaped(const Value& x, const Shape& shape) {
    return emit(RESHAPE, {x, x.indices(shape)}, {{"new_shape", shape}});
}

formula::Values parts(const Value& x, std::int64_t axis, std::int64_t count) {
    return formula::emitAll(SPLIT, {formula::Size(axis).toValue(x), x}, {{"num_splits", count}});
}

Value expandRmsNorm(const Expansion& e) {
    const Value gamma = e.in(1).rank() == 1 ? e.in(1) : reshaped(e.in(1), {-1});
    return e.last(MUL, {overRootMeanSquare(e.in(), {-1}, e.options.real("epsilon")), gamma});
}

Value expandInstanceNorm(const Expansion& e) {
    const bool image = e.in().rank() == 4;
    const auto alongChannels = [&](const Value& values) {
        return image && values.rank() == 1 ? values : reshaped(values, image ? Shape{-1} : Shape{-1, 1});
    };
    const Value plain = standardized(e.in(), image ? Shape{1, 2} : Shape{2}, e.options.real("epsilon"));
    return e.last(ADD, {plain * alongChannels(e.in(1)), alongChannels(e.in(2))},
                  {{"fused_activation_function", e.options.integer("fused_activation_function")}});
}

Value expandRope(const Expansion& e) {
    const formula::Values halves = parts(e.in(), 3, 2);
    const Value turned = formula::concat({-halves[1], halves[0]}, 3);
    return e.last(ADD, {e.in() * e.in(2), turned * e.in(1)});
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

Value expandGru(const Expansion& e) {
    const Shape result{1, 1, e.in(5).dim(-1)};
    const Value projected = emit(FULLY_CONNECTED, {e.in(), e.in(1), e.in(2)});
    Value state = reshaped(e.in(5), {1, result.back()});
    for (const Value& step : parts(projected, 0, e.in().dim(0))) {
        const formula::Values fresh = parts(step, 1, 3);
        const formula::Values carried = parts(emit(FULLY_CONNECTED, {state, e.in(3), e.in(4)}), 1, 3);
        const Value update = sigmoid(fresh[0] + carried[0]);
        const Value candidate = tanh(fresh[2] + sigmoid(fresh[1] + carried[1]) * carried[2]);
        state = candidate + update * (state - candidate);
    }
    return e.last(RESHAPE, {state, state.indices(result)}, {{"new_shape", result}});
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

/// The gate runs from 0 to 1 on a grid of its own, so the result is within about one step.
Value expandQuantizedHardSwish(const Expansion& e) {
    const Value x = e.in();
    const auto upTo = [&](double highest) {
        return quantized::Encoding::covering({0, highest}, x.type()).grid.quantization();
    };
    const auto number = [&](double value) {
        const Quantization grid = upTo(value);
        return e.builder.weights({}, quantize(Array::filled(TensorType::FLOAT32, {1}, value), x.type(), grid),
                                 grid);
    };
    const auto result = [&](double highest) {
        return e.builder.tensor({}, x.type(), x.dims(), upTo(highest));
    };
    const TensorId three = number(3);
    const TensorId shifted =
        e.builder.add(ADD, {x.id(), three}, {{"fused_activation_function", Activation::RELU6}}, result(6));
    const TensorId sixth = number(1.0 / 6);
    return e.last(MUL, {x, x.with(e.builder.add(MUL, {shifted, sixth}, {}, result(1)))});
}

Value expandHardSwish(const Expansion& e) {
    const Value x = e.in();
    if (x.type() != TensorType::FLOAT32) {
        return expandQuantizedHardSwish(e);
    }
    const Value gate = emit(ADD, {x, x.scalar(3)}, {{"fused_activation_function", Activation::RELU6}});
    return e.last(MUL, {x * gate, x.scalar(1.0 / 6)});
}

template <int Lower>
Value expandClampToOne(const Expansion& e) {
    return e.last(MINIMUM, {maximum(e.in(), Lower), e.in().scalar(1)});
}

Value expandPrelu(const Expansion& e) {
    return e.last(ADD, {relu(e.in()), minimum(e.in(), 0) * e.in(1)});
}

const char* obstacleOfErf(const Model& model, const Operator& op, const Options& /*options*/) {
    const bool isPlain = op.inputs.size() == 1 && op.outputs.size() == 1 && model.contains(op.input(0)) &&
                         model.tensor(op.output()).type == TensorType::FLOAT32 &&
                         shapesAgree(model.tensor(op.input(0)).dims(), model.tensor(op.output()).dims());
    return isPlain ? nullptr : "it does not have one input and one result like that";
}

Value expandConv3d(const Expansion& e) {
    const Value x = e.in();
    build::Window window;
    for (const std::string letter : {"d", "h", "w"}) {
        const auto axis = std::ssize(window.strides);
        window.strides.push_back(e.options.integer("stride_" + letter));
        window.dilations.push_back(e.options.integer("dilation_" + letter + "_factor"));
        const WindowAxis padded =
            windowAxis(e.options.choice<Padding>("padding"), x.dim(axis + 1), e.in(1).dim(axis),
                       window.strides.back(), window.dilations.back());
        window.padBefore.push_back(padded.padBefore);
        window.padAfter.push_back(padded.padAfter);
    }
    const Value sums =
        moveAxis(convolution(moveAxis(x, -1, 1), permute(e.in(1), {4, 3, 0, 1, 2}), e.in(2), window), 1, -1);
    switch (e.options.choice<Activation>("fused_activation_function")) {
    case Activation::RELU: return relu(sums);
    case Activation::RELU6: return emit(RELU6, {sums});
    case Activation::RELU_N1_TO_1: return emit(RELU_N1_TO_1, {sums});
    default: return sums;
    }
}

const char* obstacleOfConv3d(const Model& model, const Operator& op, const Options& options) {
    const Shape dims = model.tensor(op.input(0)).dims();
    if (dims.size() != 5 || !isStatic(std::span(dims).subspan(1)) ||
        !isStatic(model.tensor(op.input(1)).dims())) {
        return "a size other than its batch is dynamic";
    }
    return options.choice<Activation>("fused_activation_function") > Activation::RELU6
               ? "no kernel applies its fused activation"
               : nullptr;
}

/// Within 1e-6. The angle is worked out in the first octant, and mirrored from there.
Value expandAtan2(const Expansion& e) {
    constexpr double pi = std::numbers::pi;
    const Value y = e.in(0);
    const Value x = e.in(1);
    const Value width = abs(x);
    const Value height = abs(y);
    const Value longer = maximum(width, height);
    // Equal sides are set apart for 0/0 and ∞/∞.
    const Value slope = where(equal(width, height), signOf(longer), minimum(width, height) / longer);
    const Value squared = slope * slope;
    // Abramowitz and Stegun, formula 4.4.49.
    Value series = squared * 0.0028662257;
    for (const double coefficient : {-0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393, -0.1420889944,
                                     0.1999355085, -0.3333314528}) {
        series = (series + coefficient) * squared;
    }
    const Value octant = (series + 1) * slope;
    const Value quadrant = where(less(width, height), pi / 2 - octant, octant);
    // The reciprocal tells -0 from 0.
    const auto isNegative = [](const Value& value) { return less(value + 1 / value, 0); };
    const Value half = where(isNegative(x), pi - quadrant, quadrant);
    // NaN fails every comparison above, and this brings it back.
    const Value angle = where(isNegative(y), -half, half);
    return where(logical(LOGICAL_OR, isNan(x), isNan(y)), x + y, angle);
}

struct Decomposition {
    Opcode opcode;
    Value (*expand)(const Expansion&);
    /// Gives null if there is none.
    const char* (*obstacle)(const Model&, const Operator&, const Options&) = nullptr;
    std::string_view customCode;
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
    Decomposition{CEIL, [](const Expansion& e) { return e.last(NEG, {emit(FLOOR, {-e.in()})}); }},
    Decomposition{CUSTOM, [](const Expansion& e) { return errorFunctionOf(e.in()); }, obstacleOfErf, "Erf"},
    Decomposition{CUSTOM, [](const Expansion& e) { return errorFunctionOf(e.in()); }, obstacleOfErf,
                  "FlexErf"},
    Decomposition{CONV_3D, expandConv3d, obstacleOfConv3d},
    Decomposition{ATAN2, expandAtan2},
};

const Decomposition* decompositionOf(const Model& model, const Operator& op) {
    const auto* found = std::ranges::find_if(decompositions, [&](const Decomposition& each) {
        return each.opcode == model.opcode(op) && each.customCode == model.customCode(op);
    });
    return found != decompositions.end() ? found : nullptr;
}

void expand(Builder& builder, OpId id) {
    Editor& editor = builder.editor();
    const Operator op = editor.model().op(id);
    builder.insertBefore(id);
    builder.setNamePrefix(std::string(editor.model().name(id)) + "/");
    editor.setCurrentOrigins(op.origins);
    editor.changeOperator(id, [](Operator& old) { old.outputs.clear(); });
    const Decomposition& decomposition = *decompositionOf(editor.model(), op);
    const formula::Delivery deliver(builder, op.output());
    const Value result =
        decomposition.expand({builder, op, effectiveOptions(definitionOf(decomposition.opcode), op)});
    if (result.id() != op.output()) {
        deliver(result);
    }
    editor.setCurrentOrigins({});
    removeWithLeftovers(editor, id);
}

/// Drops the constants that a formula only worked others out from.
void finishAll(std::map<int, Builder>& builders) {
    for (auto& [subgraph, builder] : builders) {
        builder.finish();
    }
    builders.clear();
}

} // namespace

std::optional<std::string> whyNotDecomposable(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const Decomposition* decomposition = decompositionOf(model, op);
    const auto isFloat32 = [&](TensorId tensor) {
        return tensor.isNone() || storedFacts(model, tensor).type == TensorType::FLOAT32;
    };
    if (model.opcode(op) == STABLEHLO_COMPOSITE) {
        return whyNotInlinable(model, id);
    }
    if (decomposition == nullptr) {
        return "Circlet has no formula for it";
    }
    const bool hasIntegerFormula = decomposition->opcode == HARD_SWISH &&
                                   quantized::quantizedEncodingOf(model, op.input(0)) &&
                                   quantized::quantizedEncodingOf(model, op.output());
    if (!hasIntegerFormula && !std::ranges::all_of(op.inputs, isFloat32)) {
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
        if (editor.model().opcode(id) == STABLEHLO_COMPOSITE) {
            // That makes names and renumbers subgraphs behind the builders' backs.
            finishAll(builders);
            inlineComposite(editor, id);
            continue;
        }
        const int subgraph = editor.model().subgraphOf(id);
        expand(builders.try_emplace(subgraph, editor, subgraph).first->second, id);
    }
    finishAll(builders);
}

} // namespace circlet
