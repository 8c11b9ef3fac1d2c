#include "core/lower/torch/aten/formulas.h"

#include <algorithm>
#include <utility>

namespace circlet::lower::torch {
namespace {

bool isConstantOf(const Value& x, double number) {
    return x.isConstant() &&
           std::ranges::all_of(x.values().toDoubles(), [&](double each) { return each == number; });
}

/// What is added to the scores: minus infinity where a key is hidden. No value if nothing is.
Value attentionBias(AtenCall& call, const Value& query, const Value& key) {
    Value mask = call.has("attn_mask") ? call.tensor("attn_mask") : Value();
    if (call.flag("is_causal")) {
        if (mask) {
            call.refuse("is_causal", "cannot go with a mask");
        }
        mask = binary(Opcode::LESS_EQUAL, iota(key, sizeOf(key, -2)),
                      unsqueeze(iota(query, sizeOf(query, -2)), 1));
    }
    const Value bias = mask && mask.type() == TensorType::BOOL ? where(mask, 0, -infinity) : mask;
    return bias && !isConstantOf(bias, 0) ? bias : Value();
}

/// Lets several query heads share one head of keys or values.
Value forEachQueryHead(const Value& x, const Value& query) {
    return repeatEach(x, -3, query.staticDim(-3) / std::max<std::int64_t>(x.staticDim(-3), 1));
}

Results lowerAttention(AtenCall& call) {
    if (call.real("dropout_p", 0) != 0) {
        call.refuse("dropout_p", "makes it random; export the model after eval()");
    }
    const Value query = call.operand("query");
    const bool grouped = call.flag("enable_gqa");
    const Value key = grouped ? forEachQueryHead(call.operand("key"), query) : call.operand("key");
    const Value value = grouped ? forEachQueryHead(call.operand("value"), query) : call.operand("value");
    const Value scale = call.has("scale")
                            ? call.operand("scale")
                            : emit(Opcode::RSQRT, {sizeOf(query, -1).toValue(query, query.type())});
    const Value scores = emit(Opcode::BATCH_MATMUL, {query, key}, {{"adjoint_rhs", true}}) * scale;
    const Value bias = attentionBias(call, query, key);
    const auto attend = [&](const Value& added) {
        return matmul(softmax(added ? scores + added : scores, -1), value);
    };
    if (!bias || call.flag("is_causal")) {
        return attend(bias);
    }
    // A query that may see no key gives zeros, where the softmax would give NaN. It is a product because
    // ONE's importer loses dynamic sizes in a SELECT_V2.
    const Value seesAny = less(-infinity, reduce(Opcode::REDUCE_MAX, bias, {-1}, true));
    return isConstantOf(seesAny, 1) ? attend(bias)
                                    : attend(where(seesAny, bias, 0)) * cast(seesAny, value.type());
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
Value runCell(Cell cell, const CellWeights& weights, const Value& sequence, bool backwards, Values& state) {
    return unroll(linear(sequence, weights.input, weights.inputBias), backwards, state,
                  [&](const Value& ofInput, const Values& last) {
                      return cell(ofInput, linear(last[0], weights.hidden, weights.hiddenBias), last);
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
        layerOutputs.push_back(runCell(cell, weights[index], sequence, index % directions == 1, state));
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
