#include "core/syntax/values.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/syntax/groups.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace circlet::script {
namespace {

struct NestedList {
    std::vector<std::string_view> items;
    Shape shape;
};

NestedList readNestedList(std::string_view text) {
    NestedList list;
    // How many lists there are at each depth; the ratios are the sizes.
    std::vector<std::int64_t> counts;
    std::size_t depth = 0;
    for (std::size_t i = 0; i < text.size();) {
        std::size_t end = i + 1;
        if (text[i] == '[') {
            counts.resize(std::max(counts.size(), depth + 1));
            ++counts[depth++];
        } else if (text[i] == ']') {
            depth -= depth > 0 ? 1 : 0;
        } else if (std::string_view(", \t").find(text[i]) == std::string_view::npos) {
            const bool isGroup = text[i] == '"' || text[i] == '(';
            end = isGroup ? skipGroup(text, i) : std::min(text.find_first_of("[], \t", i), text.size());
            list.items.push_back(text.substr(i, end - i));
        }
        i = end;
    }
    const auto size = static_cast<std::int64_t>(list.items.size());
    counts.push_back(size);
    for (std::size_t level = 0; level + 1 < counts.size(); ++level) {
        list.shape.push_back(counts[level + 1] / counts[level]);
    }
    if (elementCount(list.shape) != size) {
        list.shape = {size};
    }
    return list;
}

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t cost = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
            diagonal = std::exchange(row[j], cost);
        }
    }
    return row.back();
}

} // namespace

bool isNone(std::string_view text) {
    return equalsIgnoringCase(text, "none");
}

std::string parseText(std::string_view text) {
    if (text.starts_with("“")) {
        fail("{} has typographic quotes; use straight ones", shown(text));
    }
    if (!text.starts_with('"')) {
        return std::string(text);
    }
    std::string result = takeQuoted(text);
    if (!trimmed(text).empty()) {
        fail("unexpected {} after the closing quote", shown(trimmed(text)));
    }
    return result;
}

bool parseFlag(std::string_view text) {
    const std::string word = lowercased(text);
    if (word != "true" && word != "false" && word != "1" && word != "0") {
        fail("expected true or false, not {}", shown(text));
    }
    return word == "true" || word == "1";
}

std::int64_t parseWhole(std::string_view text) {
    const std::optional<std::int64_t> number = parseInteger(text);
    if (!number) {
        fail("expected a whole number, not {}", shown(text));
    }
    return *number;
}

std::vector<std::int64_t> parseIntegers(std::string_view text) {
    std::vector<std::int64_t> numbers;
    for (const std::string_view item : listItems(isNone(text) ? "" : text)) {
        numbers.push_back(parseWhole(item));
    }
    return numbers;
}

std::vector<float> parseFloats(std::string_view text) {
    std::vector<float> numbers;
    for (const std::string_view item : listItems(isNone(text) ? "" : text)) {
        const std::optional<float> number = parseFloat(item);
        if (!number) {
            fail("expected a number, not {}", shown(item));
        }
        numbers.push_back(*number);
    }
    return numbers;
}

Shape parseDims(std::string_view text) {
    Shape shape = parseShape(text);
    for (const std::int64_t size : shape) {
        narrow<std::int32_t>(size);
    }
    return shape;
}

TensorType parseType(std::string_view text) {
    std::vector<std::string> names;
    for (const schema::Member& member : schema::enumeration("TensorType").members) {
        const auto type = static_cast<TensorType>(member.value);
        if (equalsIgnoringCase(text, member.name) || equalsIgnoringCase(text, shortName(type))) {
            return type;
        }
        names.push_back(member.name);
    }
    fail("{} is not an element type{}", shown(text), suggestion(text, names));
}

std::string parseBytes(std::string_view text) {
    if (!equalsIgnoringCase(text.substr(0, 4), "hex:")) {
        return isNone(text) ? std::string() : parseText(text);
    }
    std::string bytes;
    for (text.remove_prefix(4); !text.empty(); text.remove_prefix(2)) {
        std::uint8_t byte = 0;
        if (text.size() < 2 ||
            std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) {
            fail("expected two hexadecimal digits, not {}", shown(text.substr(0, 2)));
        }
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

Array parseArray(TensorType type, std::string_view text) {
    const NestedList list = readNestedList(text);
    if (type == TensorType::STRING) {
        std::vector<std::string> strings(list.items.size());
        std::ranges::transform(list.items, strings.begin(), parseText);
        return Array::ofStrings(list.shape, strings);
    }
    Array array(type, list.shape);
    for (std::size_t i = 0; i < list.items.size(); ++i) {
        array.setText(static_cast<std::int64_t>(i), list.items[i]);
    }
    return array;
}

Array parseArray(TensorType type, const Shape& shape, std::string_view text) {
    const Array values = parseArray(type, text);
    const std::optional<std::int64_t> count = elementCount(shape);
    if (count == values.size()) {
        return values.reshaped(shape);
    }
    if (!count || values.size() != 1) {
        fail("{} cannot fill the shape {}", counted(values.size(), "value"), formatShape(shape));
    }
    return values.strided(shape, Shape(shape.size(), 0));
}

std::string shown(std::string_view text) {
    return elided(inQuotes(text), 80);
}

std::string describe(const Model& model, const Object& object) {
    if (object.kind == Object::Kind::Operator) {
        return fmt::format("{} {}", printable(model.typeName(object.op)), shown(model.name(object.op)));
    }
    const Tensor& tensor = model.tensor(object.tensor);
    return fmt::format("{} {} {}", nameOf(tensor.type), formatShape(tensor.dims()), shown(tensor.name));
}

std::string summarize(const Model& model, std::span<const Object> objects) {
    if (objects.size() == 1) {
        return objectName(model, objects[0]);
    }
    const auto allAre = [&](Object::Kind kind) {
        return std::cmp_equal(std::ranges::count(objects, kind, &Object::kind), objects.size());
    };
    const auto count = static_cast<std::int64_t>(objects.size());
    if (allAre(Object::Kind::Operator)) {
        return counted(count, "operator");
    }
    return counted(count, allAre(Object::Kind::Tensor) ? "tensor" : "object");
}

std::string suggestion(std::string_view text, std::span<const std::string> names) {
    const std::string typed = lowercased(text.substr(0, 64));
    std::size_t closest = typed.size() / 3 + 2;
    std::string best;
    for (const std::string& name : names) {
        if (const std::size_t distance = editDistance(typed, lowercased(name)); distance < closest) {
            closest = distance;
            best = fmt::format("; did you mean {}?", name);
        }
    }
    return best;
}

} // namespace circlet::script
