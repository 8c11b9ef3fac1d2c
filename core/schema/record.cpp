#include "core/schema/record.h"

#include "core/base/block.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <bit>

namespace circlet {
namespace {

using schema::Kind;

FieldValue defaultValue(const schema::Field& field) {
    if (field.isVector || field.kind == Kind::String) {
        return {};
    }
    return field.kind == Kind::Float ? FieldValue(field.defaultFloat) : FieldValue(field.defaultInteger);
}

void checkFits(const schema::Field& field, std::int64_t number) {
    if (number < field.minimum() || number > field.maximum()) {
        fail("{} takes numbers from {} to {}, not {}", field.name, field.minimum(), field.maximum(), number);
    }
}

bool hasKindOf(const schema::Field& field, const FieldValue& value) {
    if (value.absent()) {
        return field.isVector || field.kind == Kind::String;
    }
    switch (field.kind) {
    case Kind::String: return value.get<std::string>() != nullptr;
    case Kind::Float:
        return field.isVector ? value.get<FieldValue::Floats>() != nullptr : value.get<float>() != nullptr;
    default:
        return field.isVector ? value.get<FieldValue::Integers>() != nullptr
                              : value.get<std::int64_t>() != nullptr;
    }
}

template <class T>
const T& contentOf(const FieldValue& value, std::string_view name) {
    static const T empty{};
    if (value.get<T>() == nullptr && !value.absent()) {
        fail("{} is read as a kind of value that it does not hold", name);
    }
    return value.absent() ? empty : *value.get<T>();
}

} // namespace

FieldValue::FieldValue(const FieldValue&) = default;
FieldValue::FieldValue(FieldValue&&) noexcept = default;
FieldValue& FieldValue::operator=(const FieldValue&) = default;
FieldValue& FieldValue::operator=(FieldValue&&) noexcept = default;
FieldValue::~FieldValue() = default;

bool FieldValue::operator==(const FieldValue& other) const {
    if (get<float>() != nullptr && other.get<float>() != nullptr) {
        return std::bit_cast<std::uint32_t>(*get<float>()) ==
               std::bit_cast<std::uint32_t>(*other.get<float>());
    }
    if (get<Floats>() != nullptr && other.get<Floats>() != nullptr) {
        return sameBits(*get<Floats>(), *other.get<Floats>());
    }
    return content_ == other.content_;
}

Record::Record(const schema::Table& table, const std::vector<NamedValue>& values) : table_(&table) {
    values_.reserve(table.fields.size());
    for (const schema::Field& descriptor : table.fields) {
        values_.push_back(defaultValue(descriptor));
    }
    for (const NamedValue& named : values) {
        set(named.name, named.value);
    }
}

Record::Record(std::string_view tableName, const std::vector<NamedValue>& values)
    : Record(schema::table(tableName), values) {}

const schema::Field& Record::field(std::string_view name) const {
    if (table_ == nullptr) {
        fail("there is no options table to hold {}", printable(name));
    }
    const schema::Field* found = table_->find(name);
    if (found == nullptr) {
        fail("{} has no field {}", table_->name, printable(name));
    }
    return *found;
}

const FieldValue& Record::value(std::string_view name) const {
    return value(field(name));
}

std::int64_t Record::integer(std::string_view name) const {
    return contentOf<std::int64_t>(value(name), name);
}

float Record::real(std::string_view name) const {
    return contentOf<float>(value(name), name);
}

const std::string& Record::text(std::string_view name) const {
    return contentOf<std::string>(value(name), name);
}

const FieldValue::Integers& Record::integers(std::string_view name) const {
    return contentOf<FieldValue::Integers>(value(name), name);
}

const FieldValue::Floats& Record::reals(std::string_view name) const {
    return contentOf<FieldValue::Floats>(value(name), name);
}

void Record::set(const schema::Field& field, FieldValue value) {
    if (const auto* whole = value.get<std::int64_t>(); whole != nullptr && field.kind == Kind::Float) {
        value = static_cast<float>(*whole);
    }
    if (!hasKindOf(field, value)) {
        fail("{} cannot hold this kind of value", field.name);
    }
    if (const auto* number = value.get<std::int64_t>()) {
        checkFits(field, *number);
    } else if (const auto* numbers = value.get<FieldValue::Integers>()) {
        for (const std::int64_t element : *numbers) {
            checkFits(field, element);
        }
    }
    values_.at(field.slot) = std::move(value);
}

void Record::set(std::string_view name, FieldValue value) {
    set(field(name), std::move(value));
}

bool Record::operator==(const Record& other) const {
    return table_ == other.table_ && values_ == other.values_;
}

} // namespace circlet
