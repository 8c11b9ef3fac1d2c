#include "core/builder/formula/scaled_attention.h"
#include "core/lower/recurrence.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

#include <algorithm>
#include <utility>

namespace circlet::lower::torch {
namespace {

Results lowerAttention(AtenCall& call) {
    if (call.real("dropout_p", 0) != 0) {
        call.refuse("dropout_p", "makes it random; export the model after eval()");
    }
    const Value query = call.operand("query");
    const bool grouped = call.flag("enable_gqa");
    const Value key = grouped ? forEachQueryHead(call.operand("key"), query) : call.operand("key");
    const Value value = grouped ? forEachQueryHead(call.operand("value"), query) : call.operand("value");
    return scaledAttention(query, key, value,
                           {.scale = call.optionalOperand("scale"),
                            .mask = call.has("attn_mask") ? call.tensor("attn_mask") : Value(),
                            .causal = call.flag("is_causal")});
}

struct CellWeights {
    Value input;
    Value hidden;
    Value inputBias;
    Value hiddenBias;
};

/// The next state, the output first, from the two projections and the last state.
using Cell = Values (*)(const Value& ofInput, const Value& ofHidden, const Values& state);

Values lstmCell(const Value& ofInput, const Value& ofHidden, const Values& state) {
    const Values gates = gatesOf(ofInput + ofHidden, 4);
    const Value memory = sigmoid(gates[1]) * state.at(1) + sigmoid(gates[0]) * tanh(gates[2]);
    return {sigmoid(gates[3]) * tanh(memory), memory};
}

Values gruCell(const Value& ofInput, const Value& ofHidden, const Values& state) {
    const Values input = gatesOf(ofInput, 3);
    const Values hidden = gatesOf(ofHidden, 3);
    const Value candidate = tanh(input[2] + sigmoid(input[0] + hidden[0]) * hidden[2]);
    return {candidate + sigmoid(input[1] + hidden[1]) * (state[0] - candidate)};
}

Values tanhCell(const Value& ofInput, const Value& ofHidden, const Values& /*state*/) {
    return {tanh(ofInput + ofHidden)};
}

Values reluCell(const Value& ofInput, const Value& ofHidden, const Values& /*state*/) {
    return {emit(Opcode::RELU, {ofInput + ofHidden})};
}

Values initialState(AtenCall& call) {
    Values state =
        call.require("hx").kind == Argument::Kind::List ? call.tensors("hx") : Values{call.tensor("hx")};
    if (state.empty()) {
        call.refuse("hx", "is empty");
    }
    return state;
}

/// Takes [time, batch, features] through one direction of one layer, and leaves its last state.
Value runCell(AtenCall& call, Cell cell, const CellWeights& weights, const Value& sequence, bool backwards,
              Values& state) {
    return recur(call.scope().session(), linear(sequence, weights.input, weights.inputBias), backwards, state,
                 {weights.hidden, weights.hiddenBias},
                 [&](const Value& ofInput, const Values& last, const Values& own) {
                     return cell(ofInput, linear(last[0], own[0], own[1]), last);
                 });
}

/// For each direction of each layer in turn.
std::vector<CellWeights> weightsOfCells(AtenCall& call, std::int64_t cells) {
    const Values flat = call.tensors("params");
    const std::int64_t each = call.flag("has_biases") ? 4 : 2;
    if (cells < 1 || std::ssize(flat) != cells * each) {
        fail("it is supported only without projections");
    }
    std::vector<CellWeights> weights;
    for (auto next = flat.begin(); next != flat.end(); next += each) {
        weights.push_back(each == 4 ? CellWeights{next[0], next[1], next[2], next[3]}
                                    : CellWeights{next[0], next[1]});
    }
    return weights;
}

Results lowerRecurrence(AtenCall& call, Cell cell) {
    if (call.flag("train") && call.real("dropout") != 0) {
        call.refuse("dropout", "makes it random; export the model after eval()");
    }
    call.ignore({"dropout"});
    const std::int64_t directions = call.flag("bidirectional") ? 2 : 1;
    const std::vector<CellWeights> weights = weightsOfCells(call, directions * call.integer("num_layers"));
    const std::int64_t timeAxis = call.flag("batch_first") ? 1 : 0;
    const Values initial = initialState(call);
    std::vector<Values> last(initial.size());
    Value sequence = swapAxes(call.operand("input"), 0, timeAxis);
    Values layerOutputs;
    for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
        Values state = initial;
        std::ranges::transform(initial, state.begin(),
                               [&](const Value& all) { return slice(all, 0, index, index + 1); });
        layerOutputs.push_back(runCell(call, cell, weights[index], sequence, index % directions == 1, state));
        for (std::size_t part = 0; part < last.size(); ++part) {
            last[part].push_back(state.at(part));
        }
        if (std::ssize(layerOutputs) == directions) {
            sequence = concat(std::exchange(layerOutputs, {}), -1);
        }
    }
    Values results{swapAxes(sequence, 0, timeAxis)};
    std::ranges::transform(last, std::back_inserter(results),
                           [](const Values& parts) { return concat(parts, 0); });
    return results;
}

Results lowerOneStep(AtenCall& call, Cell cell) {
    const Values state = initialState(call);
    return cell(linear(call.operand("input"), call.operand("w_ih"), call.optionalOperand("b_ih")),
                linear(state[0], call.operand("w_hh"), call.optionalOperand("b_hh")), state);
}

} // namespace

void addSequences(Registry& registry) {
    registry.add("scaled_dot_product_attention", lowerAttention);
    const std::pair<std::string, Cell> cells[] = {
        {"lstm", lstmCell}, {"gru", gruCell}, {"rnn_tanh", tanhCell}, {"rnn_relu", reluCell}};
    for (const auto& named : cells) {
        const Cell cell = named.second;
        registry.add(named.first, [cell](AtenCall& call) { return lowerRecurrence(call, cell); });
        registry.add(named.first + "_cell", [cell](AtenCall& call) { return lowerOneStep(call, cell); });
    }
}

} // namespace circlet::lower::torch
