#pragma once

#include "core/schema/schema.h"

#include <initializer_list>
#include <type_traits>
#include <variant>

namespace [[gnu::visibility("default")]] circlet {

/// The content of one field. Bools and enumerations are integers, and so are the elements of their
/// vectors and of byte vectors. Only a string or a vector can be absent.
class FieldValue {
public:
    using Integers = std::vector<std::int64_t>;
    using Floats = std::vector<float>;

    FieldValue() = default;
    // Implicit, so that options can be written as a list: {{"stride_w", 2}, {"padding", Padding::SAME}}.
    template <class T>
        requires std::is_integral_v<T> || std::is_enum_v<T>
    FieldValue(T number) : content_(static_cast<std::int64_t>(number)) {}
    FieldValue(float number) : content_(number) {}
    FieldValue(double number) : content_(static_cast<float>(number)) {}
    FieldValue(std::string text) : content_(std::move(text)) {}
    FieldValue(const char* text) : content_(std::string(text)) {}
    FieldValue(Integers numbers) : content_(std::move(numbers)) {}
    FieldValue(Floats numbers) : content_(std::move(numbers)) {}
    FieldValue(const FieldValue&);
    FieldValue(FieldValue&&) noexcept;
    FieldValue& operator=(const FieldValue&);
    FieldValue& operator=(FieldValue&&) noexcept;
    ~FieldValue();

    bool absent() const { return content_.index() == 0; }
    /// One of std::int64_t, float, std::string, Integers and Floats; null if it holds something else.
    template <class T>
    const T* get() const {
        return std::get_if<T>(&content_);
    }

    /// Floats are compared by their bits.
    bool operator==(const FieldValue& other) const;

private:
    std::variant<std::monostate, std::int64_t, float, std::string, Integers, Floats> content_;
};

struct NamedValue {
    std::string_view name;
    FieldValue value;
};

/// The fields of one table that holds no other tables: an operator's options, mostly.
/// A default-made record is "no table". Naming a field that the table lacks throws.
class Record {
public:
    Record() = default;
    /// Fields that are not listed have their defaults.
    explicit Record(const schema::Table& table, const std::vector<NamedValue>& values = {});
    explicit Record(std::string_view tableName, const std::vector<NamedValue>& values = {});

    const schema::Table* table() const { return table_; }
    explicit operator bool() const { return table_ != nullptr; }
    bool has(std::string_view name) const { return table_ != nullptr && table_->find(name) != nullptr; }

    const FieldValue& value(const schema::Field& field) const { return values_[field.slot]; }
    const FieldValue& value(std::string_view name) const;
    std::int64_t integer(std::string_view name) const;
    bool flag(std::string_view name) const { return integer(name) != 0; }
    template <class Enumeration>
    Enumeration choice(std::string_view name) const {
        return static_cast<Enumeration>(integer(name));
    }
    float real(std::string_view name) const;
    /// These three are empty when the field is absent.
    const std::string& text(std::string_view name) const;
    const FieldValue::Integers& integers(std::string_view name) const;
    const FieldValue::Floats& reals(std::string_view name) const;

    /// Throws if the value is of the wrong kind or does not fit the field's width. An enumeration
    /// takes any number that fits, since files hold such numbers.
    void set(const schema::Field& field, FieldValue value);
    void set(std::string_view name, FieldValue value);

    bool operator==(const Record& other) const;

private:
    const schema::Field& field(std::string_view name) const;

    const schema::Table* table_ = nullptr;
    std::vector<FieldValue> values_;
};

using Options = Record;

/// As people read and type it: `RELU6`, `true`, `0.1`, `[1, -1]`, `"text"`, `none` when absent.
std::string formatField(const schema::Field& field, const FieldValue& value);
/// The reverse. Throws an `Error` that says what the field takes.
FieldValue parseField(const schema::Field& field, std::string_view text);
/// The items of `[1, 2]`, `(1, 2)`, `1,2` or `1 2`.
std::vector<std::string_view> listItems(std::string_view text);

} // namespace circlet
