#include "core/schema/schema.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <flatbuffers/reflection.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace circlet {
namespace embedded {
std::string_view binarySchema();
}

namespace schema {
namespace {

std::string withoutNamespace(const flatbuffers::String* name) {
    const std::string_view text = name->string_view();
    return std::string(text.substr(text.rfind('.') + 1));
}

std::string attributeOf(const reflection::Field& field, const char* key) {
    const auto* entry = field.attributes() != nullptr ? field.attributes()->LookupByKey(key) : nullptr;
    return entry != nullptr && entry->value() != nullptr ? entry->value()->str() : std::string();
}

Reference referenceNamed(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"", "subgraph", "tensor", "buffer", "code"};
    return static_cast<Reference>(std::find(names.begin(), names.end(), name) - names.begin());
}

Kind kindOf(reflection::BaseType type, bool hasIndex) {
    switch (type) {
    case reflection::Bool: return Kind::Bool;
    case reflection::Float: return Kind::Float;
    case reflection::String: return Kind::String;
    case reflection::Obj: return Kind::Table;
    case reflection::UType: return Kind::UnionTag;
    case reflection::Union: return Kind::Union;
    default: return hasIndex ? Kind::Enum : Kind::Integer;
    }
}

class Descriptors {
public:
    static const Descriptors& instance() {
        static const Descriptors descriptors;
        return descriptors;
    }

    std::vector<Table> tables;
    std::vector<Enum> enums;
    std::unordered_map<std::string_view, const Table*> tablesByName;
    std::array<std::array<const Table*, 256>, 2> optionsByTag{};

private:
    Descriptors() {
        const reflection::Schema& source = *reflection::GetSchema(embedded::binarySchema().data());
        tables.resize(source.objects()->size());
        enums.resize(source.enums()->size());
        for (flatbuffers::uoffset_t i = 0; i < tables.size(); ++i) {
            readTable(*source.objects()->Get(i), tables[i]);
        }
        for (flatbuffers::uoffset_t i = 0; i < enums.size(); ++i) {
            readEnum(*source.enums()->Get(i), enums[i]);
        }
    }

    void readTable(const reflection::Object& source, Table& into) {
        into.name = withoutNamespace(source.name());
        into.fields.resize(source.fields()->size());
        for (const reflection::Field* field : *source.fields()) {
            into.fields[field->id()] = readField(*field);
        }
        tablesByName[into.name] = &into;
    }

    Field readField(const reflection::Field& source) const {
        const reflection::Type& type = *source.type();
        Field field;
        field.name = source.name()->str();
        field.tfliteName = attributeOf(source, "tflite_name");
        field.slot = source.id();
        field.isVector = type.base_type() == reflection::Vector;
        const reflection::BaseType element = field.isVector ? type.element() : type.base_type();
        field.kind = kindOf(element, type.index() >= 0);
        field.width = static_cast<int>(flatbuffers::GetTypeSize(element));
        field.isSigned = element == reflection::Byte || element == reflection::Short ||
                         element == reflection::Int || element == reflection::Long ||
                         element == reflection::Float;
        field.alignment = static_cast<int>(parseInteger(attributeOf(source, "force_align")).value_or(0));
        field.deprecated = source.deprecated();
        field.refersTo = referenceNamed(attributeOf(source, "refers_to"));
        field.defaultInteger = source.default_integer();
        field.defaultFloat = static_cast<float>(source.default_real());
        if (field.kind == Kind::Table) {
            field.table = &tables[type.index()];
        } else if (type.index() >= 0) {
            field.enumeration = &enums[type.index()];
        }
        return field;
    }

    void readEnum(const reflection::Enum& source, Enum& into) {
        into.name = withoutNamespace(source.name());
        const int optionsUnion = into.name == "BuiltinOptions" ? 1 : into.name == "BuiltinOptions2" ? 2 : 0;
        for (const reflection::EnumVal* value : *source.values()) {
            const bool hasTable = source.is_union() && value->value() != 0;
            Table* member = hasTable ? &tables[value->union_type()->index()] : nullptr;
            into.members.push_back({value->name()->str(), value->value(), member});
            if (hasTable && optionsUnion != 0) {
                member->optionsUnion = optionsUnion;
                member->optionsTag = static_cast<std::uint8_t>(value->value());
                optionsByTag[optionsUnion - 1][member->optionsTag] = member;
            }
        }
        std::sort(into.members.begin(), into.members.end(),
                  [](const Member& a, const Member& b) { return a.value < b.value; });
    }
};

} // namespace

const Member* Enum::find(std::int64_t value) const {
    // Most enumerations count up without a gap.
    if (!members.empty() && value >= members.front().value && value <= members.back().value) {
        const auto place = static_cast<std::size_t>(value - members.front().value);
        if (place < members.size() && members[place].value == value) {
            return &members[place];
        }
    }
    const auto found =
        std::lower_bound(members.begin(), members.end(), value,
                         [](const Member& member, std::int64_t v) { return member.value < v; });
    return found != members.end() && found->value == value ? &*found : nullptr;
}

const Member* Enum::find(std::string_view memberName) const {
    for (const Member& member : members) {
        if (equalsIgnoringCase(member.name, memberName)) {
            return &member;
        }
    }
    return nullptr;
}

std::string Enum::nameOf(std::int64_t value) const {
    const Member* member = find(value);
    return member != nullptr ? member->name : std::to_string(value);
}

std::int64_t Field::minimum() const {
    return isSigned ? -maximum() - 1 : 0;
}

std::int64_t Field::maximum() const {
    const int bits = kind == Kind::Bool ? 1 : width * 8 - (isSigned ? 1 : 0);
    return bits >= 63 ? INT64_MAX : (std::int64_t{1} << bits) - 1;
}

const Field* Table::find(std::string_view fieldName) const {
    for (const Field& field : fields) {
        if (field.name == fieldName || (!fieldName.empty() && field.tfliteName == fieldName)) {
            return &field;
        }
    }
    return nullptr;
}

const std::vector<Table>& tables() {
    return Descriptors::instance().tables;
}

const Table* findTable(std::string_view name) {
    const auto& byName = Descriptors::instance().tablesByName;
    const auto found = byName.find(name);
    return found != byName.end() ? found->second : nullptr;
}

const Table& table(std::string_view name) {
    const Table* found = findTable(name);
    if (found == nullptr) {
        fail("the schema has no table {}", inQuotes(name));
    }
    return *found;
}

const Enum& enumeration(std::string_view name) {
    for (const Enum& candidate : Descriptors::instance().enums) {
        if (candidate.name == name) {
            return candidate;
        }
    }
    fail("the schema has no enumeration {}", inQuotes(name));
}

const Table* optionsTable(int optionsUnion, std::uint8_t tag) {
    return Descriptors::instance().optionsByTag.at(optionsUnion - 1)[tag];
}

} // namespace schema

namespace {

const schema::Enum& tensorTypes() {
    static const schema::Enum& types = schema::enumeration("TensorType");
    return types;
}

const schema::Enum& opcodes() {
    static const schema::Enum& codes = schema::enumeration("BuiltinOperator");
    return codes;
}

template <class Enumeration>
std::optional<Enumeration> valueOf(const schema::Member* member) {
    return member != nullptr ? std::optional(static_cast<Enumeration>(member->value)) : std::nullopt;
}

} // namespace

std::string nameOf(TensorType type) {
    return tensorTypes().nameOf(static_cast<std::int64_t>(type));
}

std::string nameOf(Opcode opcode) {
    return opcodes().nameOf(static_cast<std::int64_t>(opcode));
}

std::string nameOf(Activation activation) {
    return schema::enumeration("ActivationFunctionType").nameOf(static_cast<std::int64_t>(activation));
}

std::string nameOf(Padding padding) {
    return schema::enumeration("Padding").nameOf(static_cast<std::int64_t>(padding));
}

std::string nameOf(Format format) {
    return format == Format::Circle ? "Circle" : "TFLite";
}

std::optional<TensorType> tensorTypeNamed(std::string_view name) {
    return valueOf<TensorType>(tensorTypes().find(name));
}

std::optional<Opcode> opcodeNamed(std::string_view name) {
    return valueOf<Opcode>(opcodes().find(name));
}

bool existsIn(Format format, TensorType type) {
    return tensorTypes().find(static_cast<std::int64_t>(type)) != nullptr &&
           (format == Format::Circle ? type <= TensorType::BFLOAT16 : type >= TensorType::UINT4);
}

bool existsIn(Format format, Opcode opcode) {
    return opcodes().find(static_cast<std::int64_t>(opcode)) != nullptr &&
           opcode != Opcode::PLACEHOLDER_FOR_GREATER_OP_CODES &&
           (format == Format::Circle || opcode >= Opcode::ADD);
}

} // namespace circlet
