#include "core/model/shape.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/schema/record.h"

#include <algorithm>

namespace circlet {

bool isStatic(std::span<const std::int64_t> shape) {
    return std::find(shape.begin(), shape.end(), dynamicDim) == shape.end();
}

std::optional<std::int64_t> elementCount(std::span<const std::int64_t> shape) {
    // Zeros are left out of the product, so that strides cannot overflow even when there are no elements.
    std::optional<std::int64_t> product = 1;
    bool empty = false;
    for (const std::int64_t size : shape) {
        if (size < 0 || !product) {
            return std::nullopt;
        }
        empty = empty || size == 0;
        product = checkedMultiply(*product, std::max<std::int64_t>(size, 1));
    }
    return product && empty ? 0 : product;
}

Shape stridesOf(std::span<const std::int64_t> shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t i = shape.size(); i > 1; --i) {
        strides[i - 2] = strides[i - 1] * shape[i - 1];
    }
    return strides;
}

bool shapesAgree(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](std::int64_t x, std::int64_t y) {
        return x == y || x == dynamicDim || y == dynamicDim;
    });
}

std::optional<Shape> broadcastShapes(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
    if (a.size() < b.size()) {
        std::swap(a, b);
    }
    Shape result(a.begin(), a.end());
    for (std::size_t i = 0; i < b.size(); ++i) {
        std::int64_t& size = result[a.size() - b.size() + i];
        if (size == 1 || (size == dynamicDim && b[i] != 1)) {
            size = b[i];
        } else if (b[i] != size && b[i] != 1 && b[i] != dynamicDim) {
            return std::nullopt;
        }
    }
    return result;
}

std::optional<int> normalizedAxis(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) {
        return std::nullopt;
    }
    return static_cast<int>(axis < 0 ? axis + count : axis);
}

std::string formatShape(std::span<const std::int64_t> shape) {
    fmt::memory_buffer buffer;
    for (const std::int64_t size : shape) {
        const fmt::format_int digits(size);
        buffer.append(std::string_view(buffer.size() == 0 ? "" : "×"));
        buffer.append(size == dynamicDim ? "?" : std::string_view(digits.data(), digits.size()));
    }
    const std::string_view text(buffer.data(), buffer.size());
    return shape.empty() ? "scalar" : shape.size() == 1 ? "[" + std::string(text) + "]" : std::string(text);
}

Shape parseShape(std::string_view text) {
    std::string list = lowercased(trimmed(text));
    if (list.empty()) {
        fail("the shape is empty; write sizes such as 1x224x224x3, or [] for a scalar");
    }
    if (list == "scalar") {
        return {};
    }
    for (const std::string_view times : {"×", "x"}) {
        for (std::size_t at = list.find(times); at != std::string::npos; at = list.find(times, at)) {
            list.replace(at, times.size(), ",");
        }
    }
    Shape shape;
    for (const std::string_view item : listItems(list)) {
        const auto size = item == "?" || item == "none" ? dynamicDim : parseInteger(item);
        if (!size || *size < dynamicDim || *size > INT32_MAX) {
            fail("{} in the shape {} is not a size: write a number from 0 to {}, or ? for a dynamic one",
                 inQuotes(elided(item, 40)), inQuotes(elided(trimmed(text), 60)), INT32_MAX);
        }
        shape.push_back(*size);
    }
    return shape;
}

} // namespace circlet
