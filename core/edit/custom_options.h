// The FlexBuffer options of CUSTOM operators, as a tree.
#pragma once

#include "core/model/parts.h"

namespace circlet {

struct OptionNode {
    enum class Kind : std::uint8_t { Null, Bool, Integer, Unsigned, Float, String, Blob, Vector, Map };

    Kind kind = Kind::Null;
    /// The key, for a member of a map.
    std::string key;
    /// Bool and Integer; the bits of an Unsigned.
    std::int64_t integer = 0;
    double real = 0;
    /// String and Blob.
    std::string bytes;
    std::vector<OptionNode> children;
    /// A vector that stores one type for all its elements. Runtimes tell the two sorts apart.
    bool typed = false;
    /// A typed vector that stores no length either.
    bool fixed = false;

    bool operator==(const OptionNode&) const = default;
};

/// An empty map if the operator has no custom options; nothing if they are not a valid FlexBuffer.
std::optional<OptionNode> readCustomOptions(const Operator& op);
Bytes encodeCustomOptions(const OptionNode& root);

/// As `set` takes it: `2`, `0.5`, `true`, `"text"`, `hex:00ff`, `[1, 2]`, `{a: 1}`, `none`.
std::string formatOption(const OptionNode& node);
OptionNode parseOption(std::string_view text);
/// A new value for an option, in the type of the old one: 1 over 0.5 means 1.0, since a runtime that asks
/// for a float may not take an integer. Throws if it has no such reading.
OptionNode inFormOf(const OptionNode& old, OptionNode node);
/// The first element of a list whose elements are all of one kind; otherwise null.
const OptionNode* typicalElement(const OptionNode& list);
/// What leads from `parent` to one of its children: `.key`, `["odd key"]` or `[2]`. The path of the root
/// is `op:3.custom_options`.
std::string optionPathStep(const OptionNode& parent, std::size_t child);

} // namespace circlet
