#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace circlet::lower::onnx {
namespace {

const Graph& graphOf(OnnxCall& call, std::string_view name) {
    if (!call.require(name).graph) {
        call.refuse(name, "is not a graph");
    }
    return *call.require(name).graph;
}

void append(Values& values, const Values& more) {
    values.insert(values.end(), more.begin(), more.end());
}

/// What a subgraph that captures these names must be passed.
Values capturedOperands(OnnxCall& call, const std::vector<std::string>& names) {
    Values operands;
    for (const std::string& name : names) {
        operands.push_back(call.scope().read(name));
    }
    std::erase_if(operands, [](const Value& value) { return value.isConstant(); });
    return operands;
}

Results lowerIf(OnnxCall& call) {
    const Value condition = reshape(call.input(), {});
    const std::vector branches{&graphOf(call, "then_branch"), &graphOf(call, "else_branch")};
    if (condition.isConstant()) {
        return Scope(call.scope(), *branches[condition.values().integer(0) != 0 ? 0 : 1], true).lowerWith({});
    }
    const std::vector<std::string> names = freeNames(branches);
    Values operands = capturedOperands(call, names);
    // ONE's importer wants at least one operand.
    const bool needsFiller = operands.empty();
    operands.insert(operands.begin(), needsFiller ? 2 : 1, condition);
    std::vector<int> subgraphs;
    for (const Graph* branch : branches) {
        Scope scope(call.scope(), *branch, false);
        if (needsFiller) {
            scope.addInput("condition", TensorType::BOOL, {});
        }
        scope.capture(names);
        scope.setOutputs(scope.lowerWith({}));
        subgraphs.push_back(scope.subgraph());
    }
    return emitAll(Opcode::IF, operands,
                   {{"then_subgraph_index", subgraphs[0]}, {"else_subgraph_index", subgraphs[1]}});
}

/// Loop as a WHILE, whose state is: the round, whether to go on, the carried values, the limit, what the
/// body captures, and one growing tensor for each scan output.
class LoopLowering {
public:
    explicit LoopLowering(OnnxCall& call)
        : call_(call), body_(graphOf(call, "body")), names_(freeNames({&body_})) {
        const auto orConstant = [&](std::size_t index, const Array& fallback) {
            return call.has(index) ? reshape(call.input(index), {}) : call.constant(fallback);
        };
        state_ = {call.constant(Array(TensorType::INT64, {})),
                  orConstant(1, Array::filled(TensorType::BOOL, {}, 1))};
        while (state_.size() < body_.inputs.size()) {
            state_.push_back(call.input(state_.size()));
        }
        limitSlot_ = state_.size();
        state_.push_back(orConstant(0, Array::of<std::int64_t>({}, {INT64_MAX})));
        std::ranges::transform(state_, std::back_inserter(shapes_), &Value::dims);
    }

    Values lower() {
        std::optional<int> body;
        while (!body) {
            body = tryBody();
        }
        const Values last = emitAll(
            Opcode::WHILE, state_, {{"cond_subgraph_index", addCondition()}, {"body_subgraph_index", *body}});
        Values results(last.begin() + 2, last.begin() + static_cast<std::ptrdiff_t>(limitSlot_));
        results.insert(results.end(), last.end() - scanCount_, last.end());
        return results;
    }

private:
    Values declareState(Scope& scope) const {
        Values inputs;
        for (std::size_t slot = 0; slot < state_.size(); ++slot) {
            const std::string name = slot < limitSlot_ && slot < body_.inputs.size()
                                         ? body_.inputs[slot].name
                                         : fmt::format("state_{}", slot);
            inputs.push_back(scope.addInput(name, state_[slot].type(),
                                            slot < shapes_.size() ? shapes_[slot] : state_[slot].dims()));
        }
        return inputs;
    }

    /// Makes dynamic each size that a round changes, and says whether there was one.
    bool loosenShapes(const Values& next) {
        bool changed = false;
        for (std::size_t slot = 2; slot < limitSlot_; ++slot) {
            const Shape dims = next[slot].dims();
            if (dims.size() != shapes_[slot].size()) {
                fail("a carried value changes its rank");
            }
            for (std::size_t axis = 0; axis < dims.size(); ++axis) {
                if (shapes_[slot][axis] != dims[axis] &&
                    std::exchange(shapes_[slot][axis], dynamicDim) != dynamicDim) {
                    changed = true;
                }
            }
        }
        return changed;
    }

    /// Nothing if the body must be lowered again, with looser shapes.
    std::optional<int> tryBody() {
        Scope scope(call_.scope(), body_, false);
        const Values inputs = declareState(scope);
        const Values captured = scope.capture(names_);
        const auto carriedEnd = static_cast<std::ptrdiff_t>(limitSlot_);
        const Values outputs = scope.lowerWith({inputs.begin(), inputs.begin() + carriedEnd});
        scanCount_ = std::ssize(outputs) - (carriedEnd - 1);
        if (scanCount_ < 0) {
            fail("its body has too few outputs");
        }
        // Without the input, the body's condition is ignored.
        Values next{inputs[0] + 1, call_.has(1) ? reshape(outputs[0], {}) : inputs[1]};
        next.insert(next.end(), outputs.begin() + 1, outputs.end() - scanCount_);
        if (loosenShapes(next)) {
            return std::nullopt;
        }
        next.push_back(inputs[limitSlot_]);
        append(next, captured);
        for (const Value& operand : capturedOperands(call_, names_)) {
            state_.push_back(operand);
            shapes_.push_back(operand.dims());
        }
        for (auto scanned = outputs.end() - scanCount_; scanned != outputs.end(); ++scanned) {
            const std::optional<Shape>& stated = body_.outputs[scanned - outputs.begin()].dims;
            if (stated && shapesAgree(*stated, scanned->dims())) {
                adoptStaticSizes(*scanned, *stated);
            }
            next.push_back(addScanOutput(scope, unsqueeze(*scanned, 0)));
        }
        scope.setOutputs(next);
        return scope.subgraph();
    }

    Value addScanOutput(Scope& scope, const Value& row) {
        row.staticCount();
        Shape dims = row.dims();
        dims[0] = 0;
        state_.push_back(call_.constant(Array(row.type(), dims)));
        dims[0] = dynamicDim;
        shapes_.push_back(dims);
        return concat({scope.addInput(fmt::format("state_{}", state_.size() - 1), row.type(), dims), row}, 0);
    }

    int addCondition() const {
        const Graph graph{.name = body_.name + "_condition"};
        Scope scope(call_.scope(), graph, false);
        const Values inputs = declareState(scope);
        scope.setOutputs({binary(Opcode::LOGICAL_AND, less(inputs[0], inputs[limitSlot_]), inputs[1])});
        return scope.subgraph();
    }

    OnnxCall& call_;
    const Graph& body_;
    std::vector<std::string> names_;
    Values state_;
    /// Of the state, as the subgraphs declare it.
    std::vector<Shape> shapes_;
    std::size_t limitSlot_ = 0;
    std::ptrdiff_t scanCount_ = 0;
};

constexpr std::int64_t maxRounds = 4096;

/// A loop that has to do with sequences, whose lengths must be known while lowering.
Results unrollLoop(OnnxCall& call) {
    const Graph& body = graphOf(call, "body");
    const std::int64_t rounds = call.has(0) ? call.constantInput(0).integer(0) : INT64_MAX;
    Values state{{}, call.has(1) ? call.input(1) : call.constant(Array::filled(TensorType::BOOL, {}, 1))};
    while (state.size() < body.inputs.size()) {
        state.push_back(call.anyInput(state.size()));
    }
    std::vector<Values> scanned(body.outputs.size() + 1 - std::min(body.outputs.size() + 1, state.size()));
    for (std::int64_t round = 0; round < rounds && (!call.has(1) || state[1].values().integer(0) != 0);
         ++round) {
        if (round == maxRounds) {
            fail("it builds a sequence in more than {} rounds", maxRounds);
        }
        state[0] = call.constant(Array::of<std::int64_t>({}, {round}));
        const Values outputs = Scope(call.scope(), body, true).lowerWith(state);
        for (std::size_t slot = 1; slot < state.size(); ++slot) {
            state[slot] = outputs.at(slot - 1);
        }
        for (std::size_t index = 0; index < scanned.size(); ++index) {
            scanned[index].push_back(outputs[state.size() - 1 + index]);
        }
    }
    Values results(state.begin() + 2, state.end());
    std::ranges::transform(scanned, std::back_inserter(results),
                           [](const Values& rows) { return stack(rows, 0); });
    return results;
}

Results lowerLoop(OnnxCall& call) {
    const auto isSequence = [&](const Value& value) { return call.scope().sequenceOf(value) != nullptr; };
    Values values = capturedOperands(call, freeNames({&graphOf(call, "body")}));
    for (std::size_t index = 2; index < call.inputCount(); ++index) {
        values.push_back(call.anyInput(index));
    }
    return std::ranges::any_of(values, isSequence) ? unrollLoop(call) : LoopLowering(call).lower();
}

std::int64_t entryOr0(const std::vector<std::int64_t>& list, std::size_t index) {
    return index < list.size() ? list[index] : 0;
}

/// Unrolled, which keeps every shape static.
Results lowerScan(OnnxCall& call) {
    Values state = call.inputs();
    const std::int64_t scanned = call.integer("num_scan_inputs");
    if (call.opset() < 9 || scanned < 1 || scanned > std::ssize(state)) {
        fail("it is supported from opset 9 on, with at least one scanned input");
    }
    const Values sequences(state.end() - scanned, state.end());
    state.resize(state.size() - sequences.size());
    const Axes axes = call.integers("scan_input_axes");
    const Axes backwards = call.integers("scan_input_directions");
    const std::int64_t rounds = sequences[0].staticDim(entryOr0(axes, 0));
    if (rounds > maxRounds) {
        fail("it has {} rounds, and at most {} are unrolled", rounds, maxRounds);
    }
    std::vector<Values> collected(call.resultCount() - std::min(call.resultCount(), state.size()));
    for (std::int64_t round = 0; round < rounds; ++round) {
        Values arguments = state;
        for (std::size_t index = 0; index < sequences.size(); ++index) {
            arguments.push_back(select(sequences[index], entryOr0(axes, index),
                                       entryOr0(backwards, index) != 0 ? rounds - 1 - round : round));
        }
        Values outputs = Scope(call.scope(), graphOf(call, "body"), true).lowerWith(arguments);
        for (std::size_t index = 0; index < collected.size(); ++index) {
            const bool prepends = entryOr0(call.integers("scan_output_directions"), index) != 0;
            collected[index].insert(prepends ? collected[index].begin() : collected[index].end(),
                                    outputs.at(state.size() + index));
        }
        outputs.resize(state.size());
        state = outputs;
    }
    for (std::size_t index = 0; index < collected.size(); ++index) {
        state.push_back(stack(collected[index], entryOr0(call.integers("scan_output_axes"), index)));
    }
    return state;
}

} // namespace

void addControlFlow(Registry& registry) {
    registry.add("If", lowerIf);
    registry.add("Loop", lowerLoop);
    registry.add("Scan", lowerScan);
}

} // namespace circlet::lower::onnx
