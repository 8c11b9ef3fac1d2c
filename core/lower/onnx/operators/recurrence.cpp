#include "core/lower/recurrence.h"

#include "core/builder/formula/layers.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <algorithm>
#include <set>

namespace circlet::lower::onnx {
namespace {

/// What one direction has besides the weights of its input. The last two may be none.
enum HiddenWeight : std::uint8_t { Matrix, Bias, PeepholeWeights };

using MakeStep = RecurrentStep (*)(OnnxCall& call);

RecurrentStep plainStep(OnnxCall& call) {
    const Opcode activation = call.choice("activations", {"Tanh", "Relu"}) == 0 ? Opcode::TANH : Opcode::RELU;
    if (const Attribute* listed = call.find("activations");
        listed != nullptr && std::set(listed->texts.begin(), listed->texts.end()).size() > 1) {
        call.refuse("activations");
    }
    return [=](const Value& entry, const Values& state, const Values& weights) {
        return Values{emit(activation, {entry + linear(state[0], weights[Matrix], weights[Bias])})};
    };
}

void requireUsualActivations(OnnxCall& call, const std::vector<std::string>& usual) {
    const Attribute* listed = call.find("activations");
    for (std::size_t index = 0; listed != nullptr && index < listed->texts.size(); ++index) {
        if (listed->texts[index] != usual[index % usual.size()]) {
            call.refuse("activations");
        }
    }
}

/// The gates are in the order update, reset, candidate.
Values gruAdvance(const Values& weights, bool resetsLast, const Value& entry, const Value& last) {
    const Values input = gatesOf(entry, 3);
    const Values hidden = gatesOf(linear(last, weights[Matrix], weights[Bias]), 3);
    const Value reset = sigmoid(input[1] + hidden[1]);
    const auto lastThird = [&](const Value& x) {
        return x ? slice(x, 0, 2 * last.staticDim(-1), openEnd) : x;
    };
    const Value recalled = resetsLast
                               ? reset * hidden[2]
                               : linear(reset * last, lastThird(weights[Matrix]), lastThird(weights[Bias]));
    const Value candidate = tanh(input[2] + recalled);
    return {candidate + sigmoid(input[0] + hidden[0]) * (last - candidate)};
}

RecurrentStep gruStep(OnnxCall& call) {
    requireUsualActivations(call, {"Sigmoid", "Tanh"});
    const bool resetsLast = call.flag("linear_before_reset");
    return [=](const Value& entry, const Values& state, const Values& weights) {
        return gruAdvance(weights, resetsLast, entry, state[0]);
    };
}

/// The gates are in the order input, output, forget, candidate.
Values lstmAdvance(const Value& entry, const Values& state, const Values& weights) {
    const Values gates = gatesOf(entry + linear(state[0], weights[Matrix], weights[Bias]), 4);
    const auto gate = [&](std::size_t index, const Value& memory) {
        return sigmoid(weights[PeepholeWeights]
                           ? gates[index] + gatesOf(weights[PeepholeWeights], 3)[index] * memory
                           : gates[index]);
    };
    const Value memory = gate(2, state[1]) * state[1] + gate(0, state[1]) * tanh(gates[3]);
    return {gate(1, memory) * tanh(memory), memory};
}

RecurrentStep lstmStep(OnnxCall& call) {
    requireUsualActivations(call, {"Sigmoid", "Tanh", "Tanh"});
    if (call.flag("input_forget")) {
        call.refuse("input_forget");
    }
    return lstmAdvance;
}

/// The inputs that the three operators share, by position.
enum RecurrentInput : std::uint8_t {
    InputWeights = 1,
    StateWeights,
    Biases,
    Lengths,
    FirstState,
    Peepholes = 7
};

/// [1, batch, hidden] for each part of the state.
Values firstState(OnnxCall& call, const Value& sequence, std::size_t parts, std::int64_t direction) {
    Values state;
    for (std::size_t index = FirstState; index < FirstState + parts; ++index) {
        state.push_back(call.has(index)
                            ? slice(swapAxes(call.input(index), 0, call.integer("layout", 0)), 0, direction,
                                    direction + 1)
                            : broadcastTo(sequence.scalar(0),
                                          {1, sizeOf(sequence, 1), call.input(StateWeights).staticDim(-1)}));
    }
    return state;
}

void requireFullLengths(OnnxCall& call, std::int64_t steps) {
    if (call.has(Lengths) && std::ranges::any_of(call.constantInput(Lengths).toIntegers(),
                                                 [&](std::int64_t length) { return length != steps; })) {
        fail("its sequences differ in length");
    }
}

Results lowerRecurrent(OnnxCall& call, MakeStep makeStep, std::size_t stateParts) {
    call.ignore({"hidden_size"});
    const std::int64_t timeAxis = call.integer("layout", 0);
    const Value sequence = swapAxes(call.input(), 0, timeAxis);
    requireFullLengths(call, sequence.dim(0));
    const std::size_t order = call.choice("direction", {"forward", "reverse", "bidirectional"});
    Values outputs;
    std::vector<Values> last(stateParts);
    for (std::int64_t direction = 0; direction < (order == 2 ? 2 : 1); ++direction) {
        const auto own = [&](std::size_t index) {
            return call.has(index) ? select(call.input(index), 0, direction) : Value();
        };
        const Values biases = call.has(Biases) ? gatesOf(own(Biases), 2) : Values(2);
        const Values weights{own(StateWeights), biases[1], stateParts > 1 ? own(Peepholes) : Value()};
        Values state = firstState(call, sequence, stateParts, direction);
        outputs.push_back(recur(call.scope().session(), linear(sequence, own(InputWeights), biases[0]),
                                order == 1 || direction == 1, state, weights, makeStep(call)));
        for (std::size_t part = 0; part < stateParts; ++part) {
            last[part].push_back(state[part]);
        }
    }
    Values results{timeAxis == 0 ? stack(outputs, 1) : moveAxes(stack(outputs, 1), {2}, {0})};
    for (const Values& parts : last) {
        results.push_back(swapAxes(concat(parts, 0), 0, timeAxis));
    }
    return results;
}

} // namespace

void addRecurrence(Registry& registry) {
    registry.add("RNN", [](OnnxCall& call) { return lowerRecurrent(call, plainStep, 1); });
    registry.add("GRU", [](OnnxCall& call) { return lowerRecurrent(call, gruStep, 1); });
    registry.add("LSTM", [](OnnxCall& call) { return lowerRecurrent(call, lstmStep, 2); });
}

} // namespace circlet::lower::onnx
