#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

namespace circlet::lower::onnx {
namespace {

/// From a constant input that may count from the end, up to `last`; or `last` itself.
std::ptrdiff_t positionIn(OnnxCall& call, std::size_t index, const Values& items, std::ptrdiff_t last) {
    const std::int64_t given = call.has(index) ? call.constantInput(index).integer(0) : last;
    const std::int64_t position = given < 0 ? given + std::ssize(items) : given;
    if (position < 0 || position > last) {
        fail("the position {} is out of range for a sequence of {}", given, items.size());
    }
    return position;
}

Results lowerInsert(OnnxCall& call) {
    Values items = call.sequence();
    items.insert(items.begin() + positionIn(call, 2, items, std::ssize(items)), call.input(1));
    return call.scope().addSequence(items);
}

Results lowerErase(OnnxCall& call) {
    Values items = call.sequence();
    items.erase(items.begin() + positionIn(call, 1, items, std::ssize(items) - 1));
    return call.scope().addSequence(items);
}

Results lowerAt(OnnxCall& call) {
    const Values items = call.sequence();
    return items[positionIn(call, 1, items, std::ssize(items) - 1)];
}

Results lowerConcat(OnnxCall& call) {
    return (call.flag("new_axis") ? stack : concat)(call.sequence(), call.integer("axis"));
}

Results lowerSplit(OnnxCall& call) {
    const Value x = call.input();
    const std::int64_t axis = call.integer("axis", 0);
    const bool keepsAxis = call.flag("keepdims", true) || call.has(1);
    if (call.has(1) && call.input(1).rank() > 0) {
        return call.scope().addSequence(split(x, axis, call.sizes(1)));
    }
    const std::int64_t length = call.has(1) ? call.constantInput(1).integer(0) : 1;
    Values parts =
        splitEvery(x, axis, length, quotient(Size(x.staticDim(axis)) + (length - 1), length).fixed());
    for (Value& part : parts) {
        part = keepsAxis ? part : squeeze(part, {axis});
    }
    return call.scope().addSequence(parts);
}

} // namespace

void addSequences(Registry& registry) {
    registry.add("SequenceEmpty", [](OnnxCall& call) {
        call.ignore({"dtype"});
        return call.scope().addSequence({});
    });
    registry.add("SequenceConstruct", [](OnnxCall& call) { return call.scope().addSequence(call.inputs()); });
    registry.add("SequenceInsert", lowerInsert);
    registry.add("SequenceErase", lowerErase);
    registry.add("SequenceAt", lowerAt);
    registry.add("SequenceLength", [](OnnxCall& call) {
        return call.constant(Array::of<std::int64_t>({}, {std::ssize(call.sequence())}));
    });
    registry.add("ConcatFromSequence", lowerConcat);
    registry.add("SplitToSequence", lowerSplit);
}

} // namespace circlet::lower::onnx
