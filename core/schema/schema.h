// Descriptors of the schema's tables, fields and enumerations, read by reflection from circle.fbs.
// They live as long as the program, so pointers to them are identities.
#pragma once

#include "core/schema/enums.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace [[gnu::visibility("default")]] circlet {

using Opcode = BuiltinOperator;
using Activation = ActivationFunctionType;

enum class Format : std::uint8_t { Circle, Tflite };

namespace schema {

struct Table;

struct Member {
    std::string name;
    std::int64_t value = 0;
    /// The table that a union member stands for.
    const Table* table = nullptr;
};

/// An enumeration or the tags of a union.
struct Enum {
    std::string name;
    std::vector<Member> members;

    const Member* find(std::int64_t value) const;
    /// In any letter case.
    const Member* find(std::string_view memberName) const;
    /// The number as text if no member has it.
    std::string nameOf(std::int64_t value) const;
};

enum class Kind : std::uint8_t { Bool, Integer, Enum, Float, String, Table, UnionTag, Union };
enum class Reference : std::uint8_t { None, Subgraph, Tensor, Buffer, Code };

struct Field {
    std::string name;
    /// Empty unless TFLite calls it something else.
    std::string tfliteName;
    int slot = 0;
    /// Of the elements, for a vector.
    Kind kind = Kind::Integer;
    bool isVector = false;
    /// Bytes of one stored scalar or element.
    int width = 4;
    bool isSigned = true;
    /// The alignment that the schema asks for a vector, or 0.
    int alignment = 0;
    bool deprecated = false;
    Reference refersTo = Reference::None;
    std::int64_t defaultInteger = 0;
    float defaultFloat = 0;
    const Enum* enumeration = nullptr;
    const Table* table = nullptr;

    /// The range that an integer field can store.
    std::int64_t minimum() const;
    std::int64_t maximum() const;
};

struct Table {
    std::string name;
    /// Indexed by slot.
    std::vector<Field> fields;
    /// 1 for a member of BuiltinOptions, 2 for one of BuiltinOptions2, otherwise 0.
    int optionsUnion = 0;
    std::uint8_t optionsTag = 0;

    /// By its Circle or its TFLite name.
    const Field* find(std::string_view fieldName) const;
};

const std::vector<Table>& tables();
const Table* findTable(std::string_view name);
/// These two throw if the schema has no such name.
const Table& table(std::string_view name);
const Enum& enumeration(std::string_view name);
/// Null for NONE and for a tag that the schema lacks.
const Table* optionsTable(int optionsUnion, std::uint8_t tag);

} // namespace schema

/// The schema's name, or the number as text.
std::string nameOf(TensorType type);
std::string nameOf(Opcode opcode);
std::string nameOf(Activation activation);
std::string nameOf(Padding padding);
std::string nameOf(Format format);
/// In any letter case.
std::optional<TensorType> tensorTypeNamed(std::string_view name);
std::optional<Opcode> opcodeNamed(std::string_view name);

/// Whether files of this format have such a value.
bool existsIn(Format format, TensorType type);
bool existsIn(Format format, Opcode opcode);

} // namespace circlet
