// Operators that call other subgraphs.

#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::ops {
namespace {

/// A subgraph as one option of an operator calls it.
class Callee {
public:
    Callee(RuleCall& call, std::string_view field) : call_(call), field_(field), index_(call.option(field)) {
        if (!call.op().options) {
            call.rejectOption(field, "that is the main subgraph, which cannot be called");
        }
        // A missing subgraph and a call of one's own are mistakes of the model, and are reported there.
        const TensorId anchor =
            call.model().contains(call.op().output()) ? call.op().output() : call.op().input(0);
        if (!call.model().hasSubgraph(index_) ||
            (call.model().contains(anchor) && call.model().subgraphOf(anchor) == index_)) {
            throw RuleEnded();
        }
    }

    const Subgraph& subgraph() const { return call_.model().subgraph(static_cast<int>(index_)); }
    TensorFacts output(std::size_t slot) const {
        return storedFacts(call_.model(), subgraph().outputs[slot]);
    }

    /// The operator's inputs from `first` on are the subgraph's.
    void checkArguments(Slot first) const {
        const std::size_t count = call_.inputCount() - first;
        if (subgraph().inputs.size() != count) {
            reject("has " + counted(std::ssize(subgraph().inputs), "input"),
                   fmt::format("it is given {}", count));
        }
        for (std::size_t slot = 0; slot < count; ++slot) {
            const TensorFacts declared = storedFacts(call_.model(), subgraph().inputs[slot]);
            const TensorFacts& given = call_.in(first + slot);
            if (typesDiffer(declared, given) || shapesDiffer(declared, given)) {
                reject(fmt::format("takes {} as input {}", describe(declared), slot),
                       "it is given " + describe(given), subgraph().inputs[slot]);
            }
        }
    }

    void requireOutputCount(std::size_t count, std::string_view reason) const {
        if (subgraph().outputs.size() != count) {
            reject("has " + counted(std::ssize(subgraph().outputs), "output"),
                   fmt::format("it must have {}, {}", count, reason));
        }
    }

    void requireOutputType(std::size_t slot, const TensorFacts& expected, std::string_view reason) const {
        if (typesDiffer(output(slot), expected)) {
            reject(fmt::format("gives {} as output {}", describe(output(slot)), slot),
                   fmt::format("it must be {}, {}", describe(expected), reason), subgraph().outputs[slot]);
        }
    }

    [[noreturn]] void reject(const std::string& found, std::string must, TensorId tensor = {}) const {
        Diagnostic diagnostic = call_.problem(Code::SUBGRAPH_INTERFACE,
                                              fmt::format("subgraph {}, the {} of {}, {}; {}", index_, field_,
                                                          call_.definition().name, found, must));
        diagnostic.place.field = field_;
        diagnostic.found = found;
        diagnostic.expected = std::move(must);
        diagnostic.related.push_back(Object::ofSubgraph(static_cast<int>(index_)));
        if (call_.model().contains(tensor)) {
            diagnostic.related.push_back(Object::of(tensor));
        }
        call_.end(std::move(diagnostic));
    }

private:
    static bool typesDiffer(const TensorFacts& a, const TensorFacts& b) {
        return a.type && b.type && a.type != b.type;
    }
    /// An empty shape may stand for an unknown one.
    static bool shapesDiffer(const TensorFacts& a, const TensorFacts& b) {
        return a.shape && b.shape && !a.shape->empty() && !b.shape->empty() &&
               !shapesAgree(*a.shape, *b.shape);
    }
    static std::string describe(const TensorFacts& facts) {
        return (facts.type ? nameOf(*facts.type) : "a tensor") +
               (facts.shape ? " " + formatShape(*facts.shape) : "");
    }

    RuleCall& call_;
    std::string_view field_;
    std::int64_t index_;
};

/// What holds of a value that may be either of two.
TensorFacts eitherOf(const TensorFacts& a, const TensorFacts& b) {
    TensorFacts result{.type = a.type ? a.type : b.type};
    if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
        Shape shape = *a.shape;
        std::ranges::transform(shape, *b.shape, shape.begin(),
                               [](auto x, auto y) { return x == y ? x : dynamicDim; });
        result.shape = std::move(shape);
    }
    return result;
}

void ifRule(RuleCall& call) {
    call.requireSingle(0);
    const Callee first(call, "then_subgraph_index");
    const Callee second(call, "else_subgraph_index");
    first.checkArguments(1);
    second.checkArguments(1);
    const std::size_t stored = call.op().outputs.size();
    if (second.subgraph().outputs.size() == stored && first.subgraph().outputs.size() != stored) {
        first.requireOutputCount(stored, "like the other branch");
    }
    const std::size_t count = first.subgraph().outputs.size();
    second.requireOutputCount(count, "like the other branch");
    call.setOutputCount(count);
    for (Slot slot = 0; slot < count; ++slot) {
        second.requireOutputType(slot, first.output(slot), "as in the other branch");
        call.out(slot) = eitherOf(first.output(slot), second.output(slot));
    }
}

void whileRule(RuleCall& call) {
    call.setOutputCount(call.inputCount());
    const Callee condition(call, "cond_subgraph_index");
    const Callee body(call, "body_subgraph_index");
    condition.checkArguments(0);
    body.checkArguments(0);
    condition.requireOutputCount(1, "which says whether to go on");
    condition.requireOutputType(0, {.type = TensorType::BOOL}, "to say whether to go on");
    if (const auto shape = condition.output(0).shape; shape && differ(productOf(*shape), 1)) {
        condition.reject("gives " + formatShape(*shape), "it must give a single value");
    }
    body.requireOutputCount(call.inputCount(), "one for each value of the loop");
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        body.requireOutputType(slot, call.in(slot), "like the value that it replaces");
        call.out(slot) = eitherOf(call.in(slot), body.output(slot));
    }
}

void callRule(RuleCall& call, std::string_view field) {
    const Callee callee(call, field);
    callee.checkArguments(0);
    call.setOutputCount(callee.subgraph().outputs.size());
    for (Slot slot = 0; slot < call.outputs().size(); ++slot) {
        call.out(slot) = eitherOf(callee.output(slot), callee.output(slot));
    }
}

void callOnceRule(RuleCall& call) {
    const Callee callee(call, "init_subgraph_index");
    callee.checkArguments(0);
    callee.requireOutputCount(0, "since it only sets up resources");
}

} // namespace

void defineControl(Registry& registry) {
    registry.begin(Family::Control);
    registry
        .add(Opcode::IF,
             "Runs one of two subgraphs on the remaining inputs, by the condition, and gives that "
             "subgraph's outputs. Both take and give the same types.")
        .inputs({operand("condition", boolType), operand("values").optional().variadic()})
        .variadicOutputs()
        .traits({Trait::CallsSubgraphs})
        .rule(ifRule);
    registry
        .add(Opcode::WHILE, "Replaces its values by what the body subgraph makes of them, for as long as the "
                            "condition subgraph gives true, and then gives the last values.")
        .input(operand("values").variadic())
        .variadicOutputs()
        .traits({Trait::CallsSubgraphs})
        .rule(whileRule);
    registry.add(Opcode::CALL, "Runs another subgraph on its inputs and gives that subgraph's outputs.")
        .input(operand("inputs").optional().variadic())
        .variadicOutputs()
        .traits({Trait::CallsSubgraphs})
        .rule([](RuleCall& call) { callRule(call, "subgraph"); });
    registry
        .add(Opcode::STABLEHLO_COMPOSITE,
             "A named operation, such as odml.rms_norm, that an accelerator may have a kernel for. Anywhere "
             "else it runs its decomposition, a subgraph of ordinary operators.")
        .input(operand("inputs").optional().variadic())
        .variadicOutputs()
        .traits({Trait::CallsSubgraphs})
        .rule([](RuleCall& call) { callRule(call, "decomposition_subgraph_index"); });
    registry
        .add(Opcode::CALL_ONCE,
             "Runs a subgraph at the first run of the model and never again, to fill variables and "
             "hash tables.")
        .outputs({})
        .traits({Trait::CallsSubgraphs, Trait::SideEffects})
        .rule(callOnceRule);
}

} // namespace circlet::ops
