#include "core/lower/onnx/program.h"

#include "core/base/text.h"
#include "core/builder/builder.h"

#include <algorithm>

namespace circlet::lower::onnx {

std::optional<TensorType> typeOfCode(std::int64_t code) {
    constexpr std::int64_t lastPlainCode = 16;
    if (code < 1 || code > lastPlainCode) {
        return std::nullopt;
    }
    const TensorType type = tensorTypeFromOnnx(code);
    return type == TensorType::STRING || isComplex(type) ? std::nullopt : std::optional(type);
}

TensorType computedType(TensorType type) {
    return isFloat(type) ? TensorType::FLOAT32 : type;
}

TensorType Constant::type() const {
    const std::optional<TensorType> known = typeOfCode(typeCode);
    if (!known) {
        fail("Circle cannot compute with ONNX's element type {}", typeCode);
    }
    return *known;
}

std::string formatAttribute(const Attribute& attribute) {
    constexpr std::size_t mostShown = 16;
    if (attribute.graph) {
        return "graph " + inQuotes(attribute.graph->name);
    }
    if (attribute.tensor) {
        const bool shown =
            typeOfCode(attribute.tensor->typeCode) && attribute.tensor->data.size() <= 8 * mostShown;
        return shown ? formatValues(attribute.tensor->values())
                     : "tensor " + formatShape(attribute.tensor->dims);
    }
    std::vector<std::string> items;
    const auto show = [&](const auto& values, auto format) {
        for (const auto& value : std::span(values).first(std::min(values.size(), mostShown))) {
            items.push_back(format(value));
        }
        items.resize(items.size() + (values.size() > mostShown ? 1 : 0), "…");
    };
    show(attribute.integers, [](std::int64_t value) { return std::to_string(value); });
    show(attribute.reals, [](double value) { return formatNumber(static_cast<float>(value)); });
    show(attribute.texts, [](const std::string& text) { return inQuotes(elided(printable(text), 60)); });
    return items.size() == 1 ? items.front() : "[" + joined(items, ", ") + "]";
}

} // namespace circlet::lower::onnx
