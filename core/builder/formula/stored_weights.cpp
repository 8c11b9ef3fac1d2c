#include "core/builder/formula/stored_weights.h"

#include "core/builder/builder.h"

#include <algorithm>

namespace circlet::formula {
namespace {

/// The quantised constant that `x` is a DEQUANTIZE of, or none.
Value storedBehind(const Value& x) {
    const Model& model = x.builder().model();
    const OpId producer = model.producer(x.id());
    const TensorId stored = producer.valid() && model.opcode(producer) == Opcode::DEQUANTIZE
                                ? model.op(producer).input(0)
                                : TensorId();
    const bool isPlain = model.isConstant(stored) && model.tensor(stored).isQuantized() &&
                         model.tensor(stored).quantization->details.kind == QuantizationDetails::Kind::None;
    return isPlain ? x.with(stored) : Value();
}

Quantization quantizationOf(const Value& stored) {
    return *stored.builder().model().tensor(stored.id()).quantization;
}

/// Four bits cannot be moved on their own.
Array unpacked(const Value& stored) {
    return elementSize(stored.type()) == 0 ? stored.values().converted(TensorType::INT8) : stored.values();
}

} // namespace

Value dequantizedConstant(const Value& source, const Array& integers, Quantization quantization) {
    const Model& model = source.builder().model();
    const std::string name = fmt::format("{}_{}", model.tensor(source.id()).name, model.tensorSlots());
    return emit(Opcode::DEQUANTIZE,
                {source.with(source.builder().weights(name, integers, std::move(quantization)))});
}

bool isWeights(const Value& x) {
    const Model& model = x.builder().model();
    const OpId producer = model.producer(x.id());
    if (producer.valid() &&
        (model.opcode(producer) == Opcode::RESHAPE || model.opcode(producer) == Opcode::TRANSPOSE)) {
        const Value inner = x.with(model.op(producer).input(0));
        const OpId before = model.producer(inner.id());
        return before.valid() && (storedBehind(inner) || storedBehind(x.with(model.op(before).input(0))));
    }
    return x.isConstant() || storedBehind(x);
}

Value permutedWeights(const Value& x, const Axes& order) {
    const Value stored = storedBehind(x);
    if (!stored) {
        return {};
    }
    Quantization moved = quantizationOf(stored);
    if (moved.scale.size() > 1) {
        moved.quantizedDimension =
            static_cast<int>(std::ranges::find(order, moved.quantizedDimension) - order.begin());
    }
    return dequantizedConstant(stored, unpacked(stored).transposed(order).converted(stored.type()), moved);
}

Value reshapedWeights(const Value& x, const Shape& shape) {
    const Value stored = storedBehind(x);
    if (!stored || elementCount(shape) != elementCount(x.dims())) {
        return {};
    }
    Quantization moved = quantizationOf(stored);
    const Shape old = x.dims();
    const auto countBefore = [](const Shape& dims, std::int64_t axis) {
        return elementCount(Shape(dims.begin(), dims.begin() + axis));
    };
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (moved.scale.size() == 1 ||
            (shape[axis] == std::ssize(moved.scale) &&
             countBefore(shape, axis) == countBefore(old, moved.quantizedDimension))) {
            moved.quantizedDimension = axis;
            return dequantizedConstant(stored, stored.values().reshaped(shape), moved);
        }
    }
    return {};
}

} // namespace circlet::formula
