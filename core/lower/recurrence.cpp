#include "core/lower/recurrence.h"

#include "core/builder/builder.h"
#include "core/lower/session.h"
#include "core/targets/record.h"

#include <algorithm>

namespace circlet::lower {
namespace {

/// Unrolled steps can be quantised, each with ranges of its own, and run where there is no WHILE.
constexpr std::int64_t mostUnrolledSteps = 16;
constexpr std::int64_t mostStepsWithoutLoop = 4096;

/// What the loop carries. The state follows, and then the weights that are not constant.
enum Carried : std::uint8_t { Round, Sequence, Outputs, FirstState };

Value unroll(const Value& sequence, bool backwards, Values& state, const Values& weights,
             const RecurrentStep& step) {
    const std::int64_t steps = sequence.dim(0);
    Values outputs(steps);
    for (std::int64_t done = 0; done < steps; ++done) {
        const std::int64_t time = backwards ? steps - 1 - done : done;
        state = step(slice(sequence, 0, time, time + 1), state, weights);
        outputs[time] = state.at(0);
    }
    return concat(outputs, 0);
}

int addSubgraph(LoweringSession& session, std::string name, const Values& carried,
                const std::function<Values(const Values&)>& compute) {
    const int subgraph = session.addSubgraph(std::move(name));
    Values inputs;
    for (const Value& value : carried) {
        const SourceValue input{fmt::format("carried_{}", inputs.size()), value.type(), value.dims()};
        inputs.emplace_back(session.builder(subgraph), session.addInput(subgraph, input));
    }
    std::vector<std::pair<std::string, TensorId>> outputs;
    for (const Value& output : compute(inputs)) {
        outputs.emplace_back(session.model().tensor(output.id()).name, output.id());
    }
    session.setOutputs(subgraph, outputs);
    return subgraph;
}

/// The weights as the body sees them.
Values weightsWithin(const Values& inputs, std::size_t firstComputed, Values weights) {
    Builder& builder = inputs[Round].builder();
    for (Value& each : weights) {
        if (each && each.isConstant()) {
            each = {builder, builder.weights(builder.model().tensor(each.id()).name, each.type(), each.dims(),
                                             each.data())};
        } else if (each) {
            each = inputs.at(firstComputed++);
        }
    }
    return weights;
}

/// Whether the chosen target has an error in the operator that gives this value.
bool isRefused(const LoweringSession& session, const Value& result) {
    std::vector<Diagnostic> problems;
    recordOf(session.options().choices.target.value_or(Target::None))
        .check(session.model(), session.model().producer(result.id()), problems);
    return std::ranges::count(problems, Severity::Error, &Diagnostic::severity) > 0;
}

} // namespace

Value recur(LoweringSession& session, const Value& sequence, bool backwards, Values& state,
            const Values& weights, const RecurrentStep& step) {
    if (sequence.dim(0) != dynamicDim && sequence.dim(0) <= mostUnrolledSteps) {
        return unroll(sequence, backwards, state, weights, step);
    }
    // Each round shifts one output in, so the shape stays and what the tensor holds at first is of no matter.
    Values carried{Size(0).toValue(sequence), sequence, slice(sequence, -1, 0, state.at(0).staticDim(-1))};
    for (const Value& part : state) {
        carried.push_back(expand(part, {1, sizeOf(sequence, 1), 1}));
    }
    const std::ptrdiff_t stateEnd = std::ssize(carried);
    std::ranges::copy_if(weights, std::back_inserter(carried),
                         [](const Value& each) { return each && !each.isConstant(); });

    const int condition = addSubgraph(session, "more_steps", carried, [](const Values& inputs) {
        return Values{less(inputs[Round], sizeOf(inputs[Sequence], 0).toValue(inputs[Round]))};
    });
    const int body = addSubgraph(session, "step", carried, [&](const Values& inputs) {
        const Value& round = inputs[Round];
        const Value time = backwards ? (sizeOf(inputs[Sequence], 0) + -1).toValue(round) - round : round;
        const Values next = step(gather(inputs[Sequence], 0, reshape(time, {1})),
                                 {inputs.begin() + FirstState, inputs.begin() + stateEnd},
                                 weightsWithin(inputs, stateEnd, weights));
        Values outputs = inputs;
        outputs[Round] = round + 1;
        outputs[Outputs] = backwards ? concat({next[0], slice(inputs[Outputs], 0, 0, -1)}, 0)
                                     : concat({slice(inputs[Outputs], 0, 1, openEnd), next[0]}, 0);
        std::ranges::copy(next, outputs.begin() + FirstState);
        return outputs;
    });
    const Values last =
        emitAll(Opcode::WHILE, carried, {{"cond_subgraph_index", condition}, {"body_subgraph_index", body}});
    if (sequence.dim(0) != dynamicDim && sequence.dim(0) <= mostStepsWithoutLoop &&
        isRefused(session, last[Outputs])) {
        return unroll(sequence, backwards, state, weights, step);
    }
    state.assign(last.begin() + FirstState, last.begin() + stateEnd);
    return last[Outputs];
}

} // namespace circlet::lower
