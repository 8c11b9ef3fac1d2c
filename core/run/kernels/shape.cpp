// Operators that change or tell a shape, fill one, or join and cut along an axis.
#include "core/run/engine/convert.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// The planner has usually laid the output on the input, and then nothing is left to do.
void keepBytes(const KernelCall& call) {
    const Value& input = call.input();
    Value& output = call.output();
    if (input.type() == TensorType::STRING) {
        output.hold(input.sharedArray().reshaped(output.shape()));
    } else if (input.byteSize() != output.byteSize()) {
        fail("the {} bytes of the input do not fill the {} of the output", input.byteSize(),
             output.byteSize());
    } else if (input.bytes() != output.bytes()) {
        std::copy_n(input.bytes(), input.byteSize(), output.bytes());
    }
}

void broadcastInput(const KernelCall& call, std::size_t slot) {
    const Value& input = call.input(slot);
    const Shape& shape = call.output().shape();
    copyView(shape, {input, broadcastStrides(input.shape(), shape)}, denseView(call.output(), shape));
}

void broadcastArguments(const KernelCall& call) {
    const auto shape = broadcastShapes(call.integers(0), call.integers(1));
    if (!shape) {
        fail("the two shapes do not broadcast");
    }
    storeIntegers(*shape, call.output());
}

void range(const KernelCall& call) {
    visitNumbers(call.output(), [&]<class T>(T) {
        requireSize(call.input(0), 1, "start");
        requireSize(call.input(2), 1, "delta");
        const T start = *call.input(0).data<T>();
        const T delta = *call.input(2).data<T>();
        std::int64_t index = 0;
        for (T& value : call.output().values<T>()) {
            value = plus(start, times(static_cast<T>(index++), delta));
        }
    });
}

/// Lays the parts side by side in the whole, or takes them out of it, `outer` rows at a time.
void copyParts(const Value& whole, std::span<Value* const> parts, std::int64_t outer, bool joining) {
    if (outer == 0) {
        return;
    }
    View side{whole, {whole.size() / outer, 1}};
    for (const Value* part : parts) {
        if (part == nullptr) {
            fail("an input is missing");
        }
        const Shape shape{outer, part->size() / outer};
        const View dense = denseView(*part, shape);
        copyView(shape, joining ? dense : side, joining ? side : dense);
        side.offset += shape[1];
    }
}

bool isQuantizedOtherwise(const Value* part, const Value& whole) {
    return part != nullptr && part->isQuantized() && whole.isQuantized() && elementSize(whole.type()) <= 2 &&
           (part->scale() != whole.scale() || part->zeroPoint() != whole.zeroPoint());
}

void join(const KernelCall& call) {
    Value& whole = call.output();
    std::vector<Value*> parts = call.inputs;
    std::vector<Value> rescaled(parts.size());
    for (std::size_t slot = 0; slot < parts.size(); ++slot) {
        if (isQuantizedOtherwise(parts[slot], whole)) {
            rescaled[slot] = Value(whole.type(), whole.quantization());
            rescaled[slot].allocate(parts[slot]->shape(), call.budget());
            convertValues(*parts[slot], rescaled[slot], call.budget());
            parts[slot] = &rescaled[slot];
        }
    }
    copyParts(whole, parts, whole.extent(0, whole.axisIndex(call.options.integer("axis"))), true);
    if (call.activation() != Activation::NONE) {
        Value real = convertedTo(TensorType::FLOAT64, whole, call.budget());
        activate(call.activation(), real);
        convertValues(real, whole, call.budget());
    }
}

void cut(const KernelCall& call, std::size_t slot, std::int64_t axis) {
    const Value& whole = call.input(slot);
    copyParts(whole, call.outputs, whole.extent(0, whole.axisIndex(axis)), false);
}

} // namespace

void addShapeKernels(Registry& registry) {
    for (const Opcode opcode : {Opcode::RESHAPE, Opcode::SQUEEZE, Opcode::EXPAND_DIMS, Opcode::BITCAST}) {
        registry.add(opcode, Operands::Stored, keepBytes).keepsBytes = true;
    }
    const auto addOfShape = [&](Opcode opcode, const KernelFunction& function) {
        registry.add(opcode, Operands::Stored, function).readsShapeOnly = true;
    };
    addOfShape(Opcode::SHAPE,
               [](const KernelCall& call) { storeIntegers(call.input().shape(), call.output()); });
    addOfShape(Opcode::RANK,
               [](const KernelCall& call) { storeIntegers(Shape{call.input().rank()}, call.output()); });
    addOfShape(Opcode::ZEROS_LIKE, [](const KernelCall& call) { fillWithZero(call.output()); });
    registry.add(Opcode::BROADCAST_ARGS, Operands::Stored, broadcastArguments);
    registry.add(Opcode::BROADCAST_TO, Operands::Elements,
                 [](const KernelCall& call) { broadcastInput(call, 0); });
    registry.add(Opcode::FILL, Operands::Elements, [](const KernelCall& call) { broadcastInput(call, 1); });
    registry.add(Opcode::RANGE, Operands::Numbers, range);
    registry.add(Opcode::CONCATENATION, Operands::Elements, join);
    registry.add(Opcode::PACK, Operands::Elements, join);
    registry.add(Opcode::SPLIT, Operands::Elements,
                 [](const KernelCall& call) { cut(call, 1, call.integer(0)); });
    registry.add(Opcode::SPLIT_V, Operands::Elements,
                 [](const KernelCall& call) { cut(call, 0, call.integer(2)); });
    registry.add(Opcode::UNPACK, Operands::Elements,
                 [](const KernelCall& call) { cut(call, 0, call.options.integer("axis")); });
}

} // namespace circlet::run
