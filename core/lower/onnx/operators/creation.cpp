#include "core/builder/formula/indexing.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace circlet::lower::onnx {
namespace {

Value tensorAttribute(OnnxCall& call) {
    const std::optional<Constant>& tensor = call.require("value").tensor;
    if (!tensor) {
        call.refuse("value", "is not a tensor");
    }
    return call.scope().addConstant(*tensor);
}

Results lowerConstant(OnnxCall& call) {
    for (const std::string name : {"value_int", "value_ints", "value_float", "value_floats"}) {
        if (const Attribute* attribute = call.find(name)) {
            const bool isReal = name.starts_with("value_float");
            const std::int64_t count =
                isReal ? std::ssize(attribute->reals) : std::ssize(attribute->integers);
            const Shape dims = name.ends_with('s') ? Shape{count} : Shape();
            if (dims.empty() && count == 0) {
                return call.constant(Array(isReal ? TensorType::FLOAT32 : TensorType::INT64, dims));
            }
            return call.constant(isReal ? Array::ofReals(TensorType::FLOAT32, dims, attribute->reals)
                                        : Array::of(dims, attribute->integers));
        }
    }
    return tensorAttribute(call);
}

Results lowerConstantOfShape(OnnxCall& call) {
    const Value fill =
        call.has("value") ? tensorAttribute(call) : call.constant(Array(TensorType::FLOAT32, {}));
    return broadcastTo(reshape(fill, {}), call.sizes(0));
}

Results lowerRange(OnnxCall& call) {
    Values bounds{call.input(), call.input(1), call.input(2)};
    // ONE's importer takes no RANGE of INT64.
    const bool narrows = !isFloat(bounds[0].type()) && !std::ranges::all_of(bounds, &Value::isConstant);
    for (Value& bound : bounds) {
        bound = reshape(narrows ? cast(bound, TensorType::INT32) : widened(bound), {});
    }
    return call.narrowed(emit(Opcode::RANGE, bounds));
}

Results lowerEyeLike(OnnxCall& call) {
    const Value x = call.input();
    const Value diagonal =
        equal(diagonalOffsets(x, sizeOf(x, 0), sizeOf(x, 1)), static_cast<double>(call.integer("k", 0)));
    return cast(diagonal, call.elementType("dtype", x.type()));
}

Results lowerTrilu(OnnxCall& call) {
    const Value x = call.input();
    const Size diagonal = call.has(1) ? call.sizes(1).at(0) : 0;
    const Opcode keepIf = call.flag("upper", true) ? Opcode::GREATER_EQUAL : Opcode::LESS_EQUAL;
    return where(binary(keepIf, diagonalOffsets(x, sizeOf(x, -2), sizeOf(x, -1)), diagonal.toValue(x)), x, 0);
}

Results lowerOneHot(OnnxCall& call) {
    const std::int64_t depth = call.constantInput(1).integer(0);
    const Value labels = unsqueeze(cast(call.input(), TensorType::INT32), call.integer("axis", -1));
    const Value classes =
        alongAxis(iota(labels, depth), labels.axis(call.integer("axis", -1)), labels.rank());
    const Value counted = where(less(labels, 0), labels + static_cast<double>(depth), labels);
    return where(equal(counted, classes), select(call.input(2), 0, 1), select(call.input(2), 0, 0));
}

/// The sum of cosines with these weights.
Lower windowFunction(const std::array<double, 3>& weights) {
    return [weights](OnnxCall& call) {
        const std::int64_t size = call.constantInput(0).integer(0);
        const auto period = static_cast<double>(call.flag("periodic", true) ? size : size - 1);
        std::vector<double> values(tableSize(size));
        for (std::size_t index = 0; index < values.size(); ++index) {
            const double angle = 2 * std::numbers::pi * static_cast<double>(index) / period;
            values[index] = weights[0] - weights[1] * std::cos(angle) + weights[2] * std::cos(2 * angle);
        }
        return cast(call.constant(Array::ofReals(TensorType::FLOAT32, {size}, values)),
                    call.elementType("output_datatype", TensorType::FLOAT32));
    };
}

Results lowerCast(OnnxCall& call) {
    // It concerns only 8-bit floats.
    call.ignore({"saturate"});
    const Value result = cast(call.input(), call.has(1) ? call.input(1).type() : call.elementType("to"));
    const std::optional<TensorType> to = typeOfCode(call.integer("to", 0));
    return to && isFloat(call.input().type()) ? call.scope().session().afterCast(result, *to) : result;
}

Results lowerDropout(OnnxCall& call) {
    const Value x = call.input();
    call.ignore({"ratio", "seed", "is_test"});
    const bool hasRatio = call.has(1);
    if (call.has(2) && call.constantInput(2).integer(0) != 0 &&
        (!hasRatio || call.constantInput(1).real(0) != 0)) {
        fail("it is in training mode, which makes it random");
    }
    const Value kept = call.constant(Array::filled(call.opset() < 10 ? x.type() : TensorType::BOOL, {}, 1));
    return Values{x, call.isResultUsed(1) ? broadcastTo(kept, sizesOf(x)) : Value()};
}

} // namespace

void addCreation(Registry& registry) {
    registry.add("Constant", lowerConstant);
    registry.add("ConstantOfShape", lowerConstantOfShape);
    registry.add("Range", lowerRange);
    registry.add("EyeLike", lowerEyeLike);
    registry.add("Trilu", lowerTrilu);
    registry.add("OneHot", lowerOneHot);
    registry.add("HannWindow", windowFunction({0.5, 0.5, 0}));
    registry.add("HammingWindow", windowFunction({25.0 / 46, 21.0 / 46, 0}));
    registry.add("BlackmanWindow", windowFunction({0.42, 0.5, 0.08}));
    registry.add("Cast CastLike", lowerCast);
    registry.add("Identity", [](OnnxCall& call) { return call.anyInput(0); });
    registry.add("Dropout", lowerDropout);
}

} // namespace circlet::lower::onnx
