// The part of array.h that turns elements into text and back.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/array.h"
#include "core/model/element_codec.h"

#include <array>
#include <charconv>
#include <cmath>

namespace circlet {
namespace {

TensorType complexPart(TensorType type) {
    return type == TensorType::COMPLEX64 ? TensorType::FLOAT32 : TensorType::FLOAT64;
}

double roundedTo(TensorType type, double value) {
    std::array<std::uint8_t, 8> bytes{};
    detail::storeReal(type, bytes.data(), 0, value);
    return detail::loadReal(type, bytes.data(), 0);
}

std::string floatText(TensorType type, double value) {
    if (type == TensorType::FLOAT64) {
        return formatNumber(value);
    }
    // The narrow types need fewer digits than a float does.
    for (int digits = 1; isFloat(type) && elementSize(type) < 4 && digits <= 5; ++digits) {
        const double shorter = parseDouble(fmt::format("{:.{}g}", value, digits)).value_or(0);
        if (roundedTo(type, shorter) == value) {
            return formatNumber(shorter);
        }
    }
    return formatNumber(static_cast<float>(value));
}

double parseFloatElement(TensorType type, std::string_view text) {
    const std::optional<double> value =
        type == TensorType::FLOAT32 ? std::optional<double>(parseFloat(text)) : parseDouble(text);
    if (!value || (std::isfinite(*value) && std::isinf(roundedTo(type, *value)))) {
        fail("{} is not a number that {} can hold", inQuotes(elided(text, 40)), nameOf(type));
    }
    return *value;
}

/// "1.5", or "1.5-2j" as Python writes it.
std::array<std::string_view, 2> complexParts(std::string_view text) {
    if (!text.ends_with('j')) {
        return {text, "0"};
    }
    text.remove_suffix(1);
    for (std::size_t at = text.size(); at-- > 1;) {
        if ((text[at] == '+' || text[at] == '-') && text[at - 1] != 'e' && text[at - 1] != 'E') {
            return {text.substr(0, at), text.substr(at)};
        }
    }
    return {"0", text};
}

Array withString(const Array& array, std::int64_t index, std::string_view text) {
    std::vector<std::string> strings;
    strings.reserve(array.size());
    for (std::int64_t i = 0; i < array.size(); ++i) {
        strings.emplace_back(array.string(i));
    }
    std::string_view rest = trimmed(text);
    strings[index] = rest.starts_with('"') ? takeQuoted(rest) : std::string(std::exchange(rest, {}));
    if (!rest.empty()) {
        fail("{} follows the closing quote", inQuotes(elided(rest, 40)));
    }
    return Array::ofStrings(array.shape(), strings);
}

} // namespace

std::string Array::text(std::int64_t index) const {
    checkIndex(index);
    if (type_ == TensorType::STRING) {
        return inQuotes(string(index));
    }
    if (type_ == TensorType::BOOL) {
        return integer(index) != 0 ? "true" : "false";
    }
    if (isComplex(type_)) {
        const TensorType part = complexPart(type_);
        const std::string imaginary = floatText(part, detail::loadReal(part, bytes_.data(), 2 * index + 1));
        return fmt::format("{}{}{}j", floatText(part, real(index)), imaginary.starts_with('-') ? "" : "+",
                           imaginary);
    }
    if (type_ == TensorType::UINT64) {
        return std::to_string(values<std::uint64_t>()[index]);
    }
    return isInteger(type_) ? std::to_string(integer(index)) : floatText(type_, real(index));
}

void Array::setText(std::int64_t index, std::string_view text) {
    checkIndex(index);
    text = trimmed(text);
    std::uint64_t large = 0;
    const char* end = text.data() + text.size();
    if (type_ == TensorType::STRING) {
        *this = withString(*this, index, text);
    } else if (type_ == TensorType::BOOL &&
               (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false"))) {
        setInteger(index, equalsIgnoringCase(text, "true") ? 1 : 0);
    } else if (isComplex(type_)) {
        const TensorType part = complexPart(type_);
        const auto parts = complexParts(text);
        const double imaginary = parseFloatElement(part, parts[1]);
        setReal(index, parseFloatElement(part, parts[0]));
        detail::storeReal(part, bytes_.mutableBytes().data(), 2 * index + 1, imaginary);
    } else if (isFloat(type_)) {
        setReal(index, parseFloatElement(type_, text));
    } else if (const auto whole = parseInteger(text)) {
        setInteger(index, *whole);
    } else if (type_ == TensorType::UINT64 &&
               std::from_chars(text.data(), end, large) == std::from_chars_result{end, std::errc()}) {
        mutableValues<std::uint64_t>()[index] = large;
    } else if (const auto number = parseDouble(text)) {
        setReal(index, *number);
    } else {
        fail("{} is not a value of type {}", inQuotes(elided(text, 40)), nameOf(type_));
    }
}

std::string formatValues(const Array& array, std::int64_t limit) {
    std::string text = "[";
    for (std::int64_t i = 0; i < array.size() && i <= limit; ++i) {
        text += i == 0 ? "" : ", ";
        text += i < limit ? array.text(i) : "…";
    }
    text += ']';
    return text;
}

} // namespace circlet
