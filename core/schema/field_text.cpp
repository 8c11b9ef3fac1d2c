// The part of record.h that turns field values into text and back.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/schema/record.h"

namespace circlet {
namespace {

using schema::Kind;

std::string formatWhole(const schema::Field& field, std::int64_t number) {
    if (field.kind == Kind::Bool) {
        return number != 0 ? "true" : "false";
    }
    return field.enumeration != nullptr ? field.enumeration->nameOf(number) : std::to_string(number);
}

std::string describeWhole(const schema::Field& field) {
    if (field.kind == Kind::Bool) {
        return "true or false";
    }
    if (field.enumeration == nullptr) {
        return fmt::format("a whole number from {} to {}", field.minimum(), field.maximum());
    }
    std::vector<std::string> names;
    for (const schema::Member& member : field.enumeration->members) {
        names.push_back(member.name);
    }
    return "one of " + joined(names, ", ");
}

std::int64_t parseWholeField(const schema::Field& field, std::string_view text) {
    if (field.kind == Kind::Bool && (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false"))) {
        return equalsIgnoringCase(text, "true") ? 1 : 0;
    }
    if (const auto* member = field.enumeration != nullptr ? field.enumeration->find(text) : nullptr) {
        return member->value;
    }
    const auto number = parseInteger(text);
    if (!number || *number < field.minimum() || *number > field.maximum()) {
        fail("{} takes {}, not {}", field.name, describeWhole(field), inQuotes(elided(text, 40)));
    }
    return *number;
}

float parseFloatField(const schema::Field& field, std::string_view text) {
    const auto number = parseFloat(text);
    if (!number) {
        fail("{} takes a 32-bit float such as 0.5 or 1e-6, not {}", field.name, inQuotes(elided(text, 40)));
    }
    return *number;
}

std::string parseStringField(std::string_view text) {
    if (!text.starts_with('"')) {
        return std::string(text);
    }
    std::string content = takeQuoted(text);
    if (!text.empty()) {
        fail("{} follows the closing quote", inQuotes(elided(text, 40)));
    }
    return content;
}

} // namespace

std::string formatField(const schema::Field& field, const FieldValue& value) {
    if (const auto* number = value.get<std::int64_t>()) {
        return formatWhole(field, *number);
    }
    if (const auto* number = value.get<float>()) {
        return formatNumber(*number);
    }
    if (const auto* text = value.get<std::string>()) {
        return inQuotes(*text);
    }
    std::vector<std::string> items;
    if (const auto* wholes = value.get<FieldValue::Integers>()) {
        for (const std::int64_t number : *wholes) {
            items.push_back(formatWhole(field, number));
        }
    } else if (const auto* floats = value.get<FieldValue::Floats>()) {
        for (const float number : *floats) {
            items.push_back(formatNumber(number));
        }
    } else {
        return "none";
    }
    return fmt::format("[{}]", joined(items, ", "));
}

FieldValue parseField(const schema::Field& field, std::string_view text) {
    text = trimmed(text);
    if ((field.isVector || field.kind == Kind::String) && equalsIgnoringCase(text, "none")) {
        return {};
    }
    if (field.kind == Kind::String) {
        return parseStringField(text);
    }
    if (!field.isVector) {
        return field.kind == Kind::Float ? FieldValue(parseFloatField(field, text))
                                         : FieldValue(parseWholeField(field, text));
    }
    FieldValue::Floats floats;
    FieldValue::Integers wholes;
    for (const std::string_view item : listItems(text)) {
        if (field.kind == Kind::Float) {
            floats.push_back(parseFloatField(field, item));
        } else {
            wholes.push_back(parseWholeField(field, item));
        }
    }
    return field.kind == Kind::Float ? FieldValue(std::move(floats)) : FieldValue(std::move(wholes));
}

std::vector<std::string_view> listItems(std::string_view text) {
    text = trimmed(text);
    if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'))) {
        text = trimmed(text.substr(1, text.size() - 2));
    }
    const bool hasCommas = text.find(',') != std::string_view::npos;
    std::vector<std::string_view> items;
    for (const std::string_view item : split(text, hasCommas ? ',' : ' ')) {
        // An empty item between commas is kept, so that "1,,2" is refused rather than misread.
        if (hasCommas || !item.empty()) {
            items.push_back(trimmed(item));
        }
    }
    if (hasCommas && items.back().empty()) {
        items.pop_back(); // Python writes a list of one as "(3,)".
    }
    return items;
}

} // namespace circlet
