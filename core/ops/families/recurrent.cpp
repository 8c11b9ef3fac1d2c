#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <algorithm>
#include <array>
#include <set>

namespace circlet::ops {
namespace {

/// The inputs that one direction of an LSTM has, in order. The gates are input, forget, cell and output.
constexpr std::size_t cellInputCount = 17;
using CellNames = std::array<std::string_view, cellInputCount>;
constexpr Slot recurrentWeightsAt = 4;
constexpr Slot peepholesAt = 8;
constexpr Slot gateBiasesAt = 11;
constexpr Slot projectionAt = 15;

constexpr CellNames cellNames{"input_to_input_weights",
                              "input_to_forget_weights",
                              "input_to_cell_weights",
                              "input_to_output_weights",
                              "recurrent_to_input_weights",
                              "recurrent_to_forget_weights",
                              "recurrent_to_cell_weights",
                              "recurrent_to_output_weights",
                              "cell_to_input_weights",
                              "cell_to_forget_weights",
                              "cell_to_output_weights",
                              "input_gate_bias",
                              "forget_gate_bias",
                              "cell_gate_bias",
                              "output_gate_bias",
                              "projection_weights",
                              "projection_bias"};

/// Definitions hold views, so a name that is put together has to live as long as they do.
std::string_view lastingName(std::string_view prefix, std::string_view name) {
    static std::set<std::string> names;
    return *names.insert(std::string(prefix).append(name)).first;
}

void addCellInputs(Define define, std::string_view prefix) {
    for (Slot index = 0; index < cellInputCount; ++index) {
        const std::string_view name = lastingName(prefix, cellNames[index]);
        const bool isMatrix = index < peepholesAt || index == projectionAt;
        const Input input = name.ends_with("bias") ? bias(name) : weights(name).rank(isMatrix ? 2 : 1);
        // The input gate may be coupled to the forget gate, and peepholes and projection are extras.
        const bool optional = index == 0 || index == recurrentWeightsAt ||
                              (index >= peepholesAt && index <= gateBiasesAt) || index >= projectionAt;
        define.input(optional ? input.optional() : input);
    }
}

void addGateInputs(Define define, std::string_view prefix, std::string_view suffix) {
    for (const std::string_view gate : {"input", "forget", "cell", "output"}) {
        define.input(weights(lastingName(std::string(prefix).append(gate), suffix)).optional());
    }
}

struct CellSlots {
    Slot firstWeights = 1;
    Slot firstState = 18;
};

/// Gives the size of the output.
std::int64_t checkCell(RuleCall& call, CellSlots slots, std::int64_t batch, std::int64_t features) {
    const Slot first = slots.firstWeights;
    const std::int64_t cells = call.dim(first + 3, 0);
    const std::int64_t outputs = call.dim(first + recurrentWeightsAt + 3, 1);
    for (Slot gate = 0; gate < 4; ++gate) {
        call.requireShape(first + gate, {cells, features}, "cells by features of input");
        call.requireShape(first + recurrentWeightsAt + gate, {cells, outputs}, "cells by outputs");
        call.requireCount(first + gateBiasesAt + gate, cells, "one for each cell");
    }
    for (Slot gate = 0; gate < 3; ++gate) {
        call.requireCount(first + peepholesAt + gate, cells, "one for each cell");
    }
    call.requireShape(first + projectionAt, {outputs, cells}, "outputs by cells");
    call.requireCount(first + projectionAt + 1, outputs, "one for each output");
    call.requireCount(slots.firstState, times(batch, outputs), "the batch times the outputs");
    call.requireCount(slots.firstState + 1, times(batch, cells), "the batch times the cells");
    return outputs;
}

std::int64_t sequenceBatch(const RuleCall& call) {
    return call.dim(0, call.flag("time_major") ? 1 : 0);
}

Shape sequenceOf(const RuleCall& call, std::int64_t features) {
    return {call.dim(0, 0), call.dim(0, 1), features};
}

void setBothDirections(RuleCall& call, std::int64_t forward, std::int64_t backward) {
    if (call.flag("merge_outputs")) {
        call.setOutputCount(1);
        call.setShape(sequenceOf(call, plus(forward, backward)));
    } else {
        call.setShape(sequenceOf(call, forward));
        call.out(1).shape = sequenceOf(call, backward);
    }
}

void sequenceLstmRule(RuleCall& call) {
    call.setShape(sequenceOf(call, checkCell(call, {}, sequenceBatch(call), call.dim(0, 2))));
}

void bidirectionalLstmRule(RuleCall& call) {
    constexpr Slot auxiliaryInput = 39;
    // Without weights of its own, the auxiliary input feeds the backward direction.
    const bool crossLinked = call.has(auxiliaryInput) && !call.has(auxiliaryInput + 2);
    const std::int64_t forward = checkCell(call, {1, 35}, sequenceBatch(call), call.dim(0, 2));
    const std::int64_t backward =
        checkCell(call, {18, 37}, sequenceBatch(call), call.dim(crossLinked ? auxiliaryInput : 0, 2));
    setBothDirections(call, forward, backward);
}

/// The BASIC kernel has five inputs and four outputs of its own, so the definition cannot demand more.
void lstmRule(RuleCall& call) {
    constexpr std::size_t basicInputs = 5;
    constexpr std::size_t fullInputs = 20;
    const bool basic = call.options().choice<LSTMKernelType>("kernel_type") == LSTMKernelType::BASIC;
    const std::size_t count = call.inputCount();
    if (basic ? count != basicInputs : count != fullInputs && count != fullInputs + 4) {
        call.end(
            call.problem(Code::INPUT_COUNT, "LSTM has " + std::to_string(count) +
                                                " inputs; it takes 20 or 24, or 5 with the BASIC kernel"));
    }
    if (basic) {
        call.outputs().assign(4, {});
        return;
    }
    call.setOutputCount(1);
    call.setShape({call.dim(0, 0), checkCell(call, {}, call.dim(0, 0), call.dim(0, 1))});
}

/// Gives the number of units.
std::int64_t checkRnnCell(RuleCall& call, Slot first, std::int64_t batch, std::int64_t features) {
    const std::int64_t units = call.dim(first, 0);
    call.requireDim(first, 1, features, "the features of input");
    call.requireShape(first + 1, {units, units}, "units by units");
    call.requireCount(first + 2, units, "one for each unit");
    call.requireShape(first + 3, {batch, units}, "batch by units");
    return units;
}

void addRnnInputs(Define define, std::string_view prefix) {
    define.inputs({weights(lastingName(prefix, "weights")).rank(2),
                   weights(lastingName(prefix, "recurrent_weights")).rank(2),
                   bias(lastingName(prefix, "bias")), state(lastingName(prefix, "state"))});
}

void rnnRule(RuleCall& call) {
    call.setShape({call.dim(0, 0), checkRnnCell(call, 1, call.dim(0, 0), call.dim(0, 1))});
}

void sequenceRnnRule(RuleCall& call) {
    call.setShape(sequenceOf(call, checkRnnCell(call, 1, sequenceBatch(call), call.dim(0, 2))));
}

void bidirectionalRnnRule(RuleCall& call) {
    constexpr Slot auxiliaryInput = 9;
    const bool crossLinked = call.has(auxiliaryInput) && !call.has(auxiliaryInput + 1);
    const std::int64_t forward = checkRnnCell(call, 1, sequenceBatch(call), call.dim(0, 2));
    setBothDirections(
        call, forward,
        checkRnnCell(call, 5, sequenceBatch(call), call.dim(crossLinked ? auxiliaryInput : 0, 2)));
}

void svdfRule(RuleCall& call) {
    const std::int64_t filters = call.dim(1, 0);
    if (!mayDivide(call.option("rank"), filters)) {
        call.rejectOption("rank", "it must divide {}, the number of filters", filters);
    }
    const std::int64_t units = over(filters, call.option("rank"));
    call.requireDim(1, 1, call.dim(0, 1), "the features of input");
    call.requireDim(2, 0, filters, "the number of filters");
    call.requireCount(3, units, "one for each unit");
    call.requireShape(4, {call.dim(0, 0), times(filters, call.dim(2, 1))},
                      "the batch by the memory of all filters");

    call.setShape({call.dim(0, 0), units});
}

void gruRule(RuleCall& call) {
    const std::int64_t units = call.dim(5, -1);
    const std::int64_t gates = times(units, 3);
    // The reference kernel multiplies input 1 with the input, while its names and its own test model have it
    // the other way.
    const bool followsNames =
        differ(units, call.dim(0, 2)) && (call.dim(1, 1) == units || call.dim(3, 1) == call.dim(0, 2));
    call.requireShape(followsNames ? 3 : 1, {gates, call.dim(0, 2)},
                      "three gates for each unit of state by the features of input");
    call.requireShape(followsNames ? 1 : 3, {gates, units},
                      "three gates for each unit of state by the units");
    call.requireCount(2, gates, "three for each unit of state");
    call.requireCount(4, gates, "three for each unit of state");
    call.setShape({call.flag("return_sequences") ? call.dim(0, 0) : 1, call.dim(0, 1), units});
}

/// Every weight is used once for each step of each batch item.
Cost recurrentCost(const RuleCall& call) {
    std::int64_t weightCount = 0;
    for (Slot slot = 1; slot < call.inputCount(); ++slot) {
        const Operand* input = call.definition().input(slot);
        if (input != nullptr && input->role == Role::Weights) {
            weightCount += std::min<std::int64_t>(inputWork(call, slot), INT64_MAX >> 8);
        }
    }
    return productCost({over(inputWork(call), call.dim(0, -1)), weightCount});
}

Define recurrent(Define define, int rank, void (*rule)(RuleCall&)) {
    // Its state lasts from one run to the next.
    return define.input(data("input", realTypes).rank(rank))
        .traits({Trait::SideEffects})
        .rule(rule)
        .cost(recurrentCost)
        .resizes(resize::linkRecurrent, resize::adaptRecurrent);
}

void defineLstms(Registry& registry) {
    const Define sequence = recurrent(
        registry.add(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM,
                     "Runs a long short-term memory over a sequence, [batch, time, features] or with "
                     "time_major [time, batch, features], and gives the output of every step. The input "
                     "gate, peepholes, projection and layer normalisation are optional. Its two states are "
                     "variables that last between runs."),
        3, sequenceLstmRule);
    addCellInputs(sequence, "");
    sequence.inputs({state("output_state"), state("cell_state")}).initially("fused_activation_function", 4);
    addGateInputs(sequence, "", "_layer_norm_coefficients");

    const Define both = recurrent(
        registry.add(Opcode::BIDIRECTIONAL_SEQUENCE_LSTM,
                     "Runs one LSTM forwards and another backwards over a sequence. With merge_outputs their "
                     "results are joined along the last dimension into one output."),
        3, bidirectionalLstmRule);
    addCellInputs(both, "fw_");
    addCellInputs(both, "bw_");
    both.inputs({state("fw_activation_state"), state("fw_cell_state"), state("bw_activation_state"),
                 state("bw_cell_state"), operand("aux_input", realTypes).optional()})
        .outputs({"fw_output", "bw_output"})
        .initially("fused_activation_function", 4);
    addGateInputs(both, "fw_aux_input_to_", "_weights");
    addGateInputs(both, "bw_aux_input_to_", "_weights");

    const Define step = recurrent(
        registry.add(Opcode::LSTM,
                     "One step of a long short-term memory on [batch, features], with the inputs of "
                     "UNIDIRECTIONAL_SEQUENCE_LSTM. The BASIC kernel instead takes input, previous output, "
                     "joined weights, bias and previous state, whose shapes are not checked."),
        2, lstmRule);
    for (const std::string_view name : cellNames) {
        step.input(operand(name, anyType, name.ends_with("bias") ? Role::Bias : Role::Weights).optional());
    }
    step.inputs({state("output_state").optional(), state("cell_state").optional()})
        .initially("fused_activation_function", 4);
    addGateInputs(step, "", "_layer_norm_coefficients");
}

} // namespace

void defineRecurrent(Registry& registry) {
    registry.begin(Family::Recurrent);
    defineLstms(registry);
    addRnnInputs(
        recurrent(registry.add(Opcode::RNN,
                               "One step of a plain recurrent layer: the activation of weights × input + "
                               "recurrent_weights × state + bias, which also becomes the new state."),
                  2, rnnRule),
        "");
    addRnnInputs(
        recurrent(
            registry.add(Opcode::UNIDIRECTIONAL_SEQUENCE_RNN,
                         "Runs a plain recurrent layer over a sequence and gives the output of every step."),
            3, sequenceRnnRule)
            .options("SequenceRNNOptions"),
        "");
    const Define both = recurrent(
        registry.add(Opcode::BIDIRECTIONAL_SEQUENCE_RNN,
                     "Runs one plain recurrent layer forwards and another backwards over a sequence. With "
                     "merge_outputs their results are joined into one output."),
        3, bidirectionalRnnRule);
    addRnnInputs(both, "fw_");
    addRnnInputs(both, "bw_");
    both.inputs({operand("aux_input", realTypes).optional(), weights("fw_aux_weights").optional(),
                 weights("bw_aux_weights").optional()})
        .outputs({"fw_output", "bw_output"});
    recurrent(
        registry.add(Opcode::SVDF,
                     "A low-rank filter over time, common in keyword spotting: it projects each frame with "
                     "weights_feature, keeps the latest projections in its state, weights them with "
                     "weights_time, and sums rank filters for each unit."),
        2, svdfRule)
        .inputs({weights("weights_feature").rank(2), weights("weights_time").rank(2), bias().optional(),
                 state("state").rank(2)})
        .positive({"rank"});
    registry
        .add(Opcode::GRU,
             "Runs a gated recurrent unit over [time, batch, features] and gives its last state. "
             "Despite their names, hidden_hidden multiplies the input and hidden_input the state. "
             "The gates are in the order update, reset, candidate.")
        .inputs({data("input", realTypes).rank(3), weights("hidden_hidden").rank(2),
                 bias("hidden_hidden_bias").optional(), weights("hidden_input").rank(2),
                 bias("hidden_input_bias").optional(), operand("state", realTypes).minRank(1)})
        .rule(gruRule)
        .cost(recurrentCost)
        .scale(QuantizationRule::Output::Hidden)
        .resizes(resize::linkRecurrent, resize::adaptRecurrent);
}

} // namespace circlet::ops
