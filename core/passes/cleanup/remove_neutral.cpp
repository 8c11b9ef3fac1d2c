//   x + 0, x - 0, x × 1, x / 1   ⇒   x

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void removeNeutralAt(Rewriter& rewriter, OpId id) {
    using enum BuiltinOperator;
    if (!rewriter.is(id, {ADD, SUB, MUL, DIV}) || rewriter.hasActivation(id)) {
        return;
    }
    const bool additive = rewriter.is(id, {ADD, SUB});
    const TensorId output = rewriter.output(id);
    for (const std::size_t slot : {1, 0}) {
        const TensorId other = rewriter.input(id, 1 - slot);
        const bool mayStandHere = slot == 1 || rewriter.is(id, {ADD, MUL});
        // A constant that broadcasts the other input to a larger shape is not neutral.
        if (mayStandHere && rewriter.uniformValue(rewriter.input(id, slot)) == (additive ? 0.0 : 1.0) &&
            broadcastShapes(rewriter.dims(other), rewriter.dims(rewriter.input(id, slot))) ==
                rewriter.dims(other) &&
            rewriter.canForward(output, other)) {
            rewriter.note(id, additive ? "has zero as its operand" : "has one as its operand");
            rewriter.forward(output, other);
            return;
        }
    }
}

} // namespace

constinit const Pass removeNeutral{
    .name = "remove-neutral",
    .help = "Removes adding or subtracting zero, and multiplying or dividing by one",
    .group = PassGroup::CleanUp,
    .pattern = removeNeutralAt};

} // namespace circlet::passes
