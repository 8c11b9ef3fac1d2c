#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/json/json_model.h"
#include "core/formats/json/json_parser.h"

#include <nettle/base64.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <charconv>
#include <cmath>

namespace circlet::formats {
namespace {

std::string describeValue(const Json& value) {
    if (value.is_string()) {
        return inQuotes(elided(textOf(value), 60));
    }
    return value.is_structured() ? fmt::format("an {}", value.type_name()) : value.dump();
}

[[noreturn]] void failExpecting(std::string_view expected, const Json& value) {
    fail("expected {}, found {}", expected, describeValue(value));
}

std::int64_t integerFrom(const Json& value, const schema::Field& field) {
    if (field.kind == schema::Kind::Bool) {
        if (!value.is_boolean()) {
            failExpecting("true or false", value);
        }
        return value.get<bool>() ? 1 : 0;
    }
    if (field.enumeration != nullptr && value.is_string()) {
        const schema::Member* member = field.enumeration->find(textOf(value));
        if (member == nullptr) {
            failExpecting("a member of " + field.enumeration->name, value);
        }
        return member->value;
    }
    // Some tools write every number with a point. Past 2^53 it may have been rounded.
    if (const double real = value.is_number_float() ? value.get<double>() : NAN;
        std::abs(real) < 0x1p53 && real == std::trunc(real)) {
        return integerFrom(Json(static_cast<std::int64_t>(real)), field);
    }
    const bool isUint64 = field.width == 8 && !field.isSigned;
    const std::int64_t number = value.is_number_integer() ? value.get<std::int64_t>() : 0;
    const bool isHuge = value.is_number_unsigned() && number < 0;
    if (!value.is_number_integer() ||
        (isHuge ? !isUint64 : number < field.minimum() || number > field.maximum())) {
        failExpecting(fmt::format("a whole number from {} to {}", field.minimum(), field.maximum()), value);
    }
    return number;
}

std::optional<float> realFromText(std::string_view text) {
    std::uint32_t bits = 0;
    if (text.starts_with("NaN:") && text.size() == 12 &&
        std::from_chars(&text[4], text.data() + 12, bits, 16).ptr == text.data() + 12) {
        return std::bit_cast<float>(bits);
    }
    return text == "NaN" ? NAN : parseFloat(text);
}

float realFrom(const Json& value) {
    std::optional<float> real;
    if (value.is_string()) {
        real = realFromText(textOf(value));
    } else if (value.is_number_float()) {
        // Through its shortest text, since rounding to double and then to float can miss by one.
        real = parseFloat(formatNumber(value.get<double>()));
    } else if (value.is_number()) {
        // The only zero that the library keeps as signed is "-0".
        real = value.is_number_unsigned() || value != 0 ? value.get<float>() : -0.0F;
    }
    if (!real) {
        failExpecting("a number that fits a 32-bit float", value);
    }
    return *real;
}

const Json& checkedList(const Json& value) {
    if (!value.is_array()) {
        failExpecting("an array", value);
    }
    return value; // NOLINT(bugprone-return-const-ref-from-parameter): values are parts of the document
}

/// The padding may be missing.
std::string fromBase64(std::string_view text) {
    text = text.substr(0, text.find_last_not_of('=') + 1);
    std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
    std::size_t length = 0;
    base64_decode_ctx decoder{};
    base64_decode_init(&decoder);
    if (base64_decode_update(&decoder, &length, reinterpret_cast<std::uint8_t*>(bytes.data()), text.size(),
                             text.data()) == 0) {
        fail("it holds a character that is not a base64 digit");
    }
    // One digit alone holds six bits.
    if (decoder.bits == 6) {
        fail("its base64 text ends in the middle of a byte");
    }
    bytes.resize(length);
    return bytes;
}

/// Base64, or a list of numbers as flatc writes it.
Bytes bytesFrom(const Json& value) {
    if (value.is_string()) {
        return Bytes::copyOf(asBytes(fromBase64(value.get_ref<const std::string&>())));
    }
    std::vector<std::uint8_t> bytes;
    for (const Json& item : checkedList(value)) {
        bytes.push_back(static_cast<std::uint8_t>(integerFrom(item, {.width = 1, .isSigned = false})));
    }
    return Bytes::copyOf(bytes);
}

class JsonTable final : public TableReader {
public:
    /// `place` is the file's name and the way to this table, ending in a separator.
    JsonTable(const Json& object, const schema::Table& type, std::string place)
        : TableReader(type), object_(object), place_(std::move(place)), values_(type.fields.size()) {
        for (auto item = object.begin(); item != object.end(); ++item) {
            if (const schema::Field* known = type.find(item.key())) {
                values_[known->slot] = item->is_null() ? nullptr : &*item;
            } else if (!isOurKey(item.key())) {
                fail<FileError>("{}{}: {} has no such field", place_, elided(item.key(), 80), type.name);
            }
        }
    }

    /// Calls `convert` on a value, and puts the place in front of its complaint.
    template <class Convert>
    auto convertAt(std::string_view key, const Json* value, Convert&& convert) const {
        try {
            return value != nullptr ? convert(*value) : decltype(convert(*value))();
        } catch (const Error& error) {
            fail<FileError>("{}{}: {}", place_, key, error.what());
        }
    }
    template <class Convert>
    auto extra(const char* key, Convert&& convert) const {
        return convertAt(key, object_.contains(key) ? &object_[key] : nullptr, convert);
    }

    bool has(int slot) const override { return values_[slot] != nullptr; }

    std::int64_t integer(int slot) const override {
        return has(slot) ? read(slot, [&](const Json& value) { return integerFrom(value, field(slot)); })
                         : field(slot).defaultInteger;
    }

    float real(int slot) const override {
        return has(slot) ? read(slot, realFrom) : field(slot).defaultFloat;
    }

    std::string text(int slot) const override {
        return read(slot, [](const Json& value) {
            if (!value.is_string()) {
                failExpecting("a string", value);
            }
            return textOf(value);
        });
    }

    Integers integers(int slot) const override {
        return read(slot, [&](const Json& list) {
            Integers numbers;
            for (const Json& item : checkedList(list)) {
                numbers.push_back(integerFrom(item, field(slot)));
            }
            return numbers;
        });
    }

    Floats reals(int slot) const override {
        return read(slot, [](const Json& list) {
            Floats numbers;
            std::ranges::transform(checkedList(list), std::back_inserter(numbers), realFrom);
            return numbers;
        });
    }

    Blob blob(BlobSlots slots) const override {
        Buffer buffer{read(slots.data, bytesFrom), has(slots.data) ? Placement::Inline : Placement::Absent,
                      static_cast<std::uint64_t>(integer(slots.offset)),
                      static_cast<std::uint64_t>(integer(slots.size))};
        const auto flag = [](const Json& value) { return integerFrom(value, {.kind = schema::Kind::Bool}); };
        if (extra(afterFlatBufferKey, flag) != 0) {
            buffer = {buffer.data, Placement::AfterFlatBuffer};
        }
        return {std::move(buffer)};
    }

    std::unique_ptr<TableReader> table(int slot, const schema::Table& type) const override {
        return has(slot) ? child(*values_[slot], type, field(slot).name) : nullptr;
    }

    std::size_t count(int slot) const override {
        return read(slot, [](const Json& list) { return checkedList(list).size(); });
    }

    std::unique_ptr<TableReader> element(int slot, std::size_t index) const override {
        return child((*values_[slot])[index], *field(slot).table,
                     fmt::format("{}[{}]", field(slot).name, index));
    }

private:
    template <class Convert>
    std::invoke_result_t<Convert, const Json&> read(int slot, Convert&& convert) const {
        return convertAt(field(slot).name, values_[slot], convert);
    }

    bool isOurKey(const std::string& key) const {
        if (type().name == "Model") {
            return key == formVersionKey || key == formatKey || key == trailerKey || key == trailerOffsetKey;
        }
        return key == afterFlatBufferKey && (type().name == "Buffer" || type().name == "Operator");
    }

    std::unique_ptr<TableReader> child(const Json& value, const schema::Table& type,
                                       const std::string& key) const {
        if (!value.is_object()) {
            fail<FileError>("{}{}: expected an object, found {}", place_, key, describeValue(value));
        }
        return std::make_unique<JsonTable>(value, type, place_ + key + ".");
    }

    const Json& object_;
    std::string place_;
    std::vector<const Json*> values_;
};

/// What flatc writes names no format, but TFLite's version is 3.
Format formatOfJson(const Json& root, const std::string& name) {
    if (!root.is_object() || !(root.contains(formVersionKey) || root.contains("subgraphs"))) {
        fail<FileError>("{} is JSON, but not a model: it has no \"subgraphs\"", name);
    }
    if (root.contains(formVersionKey) && root[formVersionKey] != jsonFormVersion) {
        fail<FileError>("{}: {} is {}, and this program reads version {}", name, formVersionKey,
                        describeValue(root[formVersionKey]), jsonFormVersion);
    }
    if (!root.contains(formatKey)) {
        return root.contains("version") && root["version"] == 3 ? Format::Tflite : Format::Circle;
    }
    for (const Format format : {Format::Circle, Format::Tflite}) {
        if (root[formatKey].is_string() && equalsIgnoringCase(textOf(root[formatKey]), nameOf(format))) {
            return format;
        }
    }
    fail<FileError>("{}: {}: expected \"circle\" or \"tflite\", found {}", name, formatKey,
                    describeValue(root[formatKey]));
}

} // namespace

Decoded readJsonModel(const Bytes& content, const std::string& name, const Progress& progress) {
    const Json root = parseJson(asText(content.load().bytes()), name);
    const Format format = formatOfJson(root, name);
    const JsonTable table(root, modelTable(format), name + ": ");
    Decoded decoded = decodeModel(table, format, progress);
    if (!decoded.unknown.empty()) {
        fail<FileError>("{}: a union's _type and its table do not go together: {}", name,
                        decoded.unknown.begin()->first);
    }
    decoded.trailer = table.extra(trailerKey, bytesFrom);
    decoded.trailerOffset = table.extra(trailerOffsetKey, [](const Json& value) {
        return integerFrom(value, {.width = 8, .isSigned = false});
    });
    return decoded;
}

} // namespace circlet::formats
