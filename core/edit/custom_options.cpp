#include "core/edit/custom_options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/syntax/groups.h"
#include "core/syntax/values.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace circlet {
namespace {

using Kind = OptionNode::Kind;
constexpr int maxOptionDepth = 64;

OptionNode decode(const flexbuffers::Reference& value, std::int64_t& budget);

template <class Vector>
std::vector<OptionNode> decodeAll(const Vector& vector, std::int64_t& budget) {
    std::vector<OptionNode> nodes;
    for (std::size_t i = 0; i < vector.size() && budget >= 0; ++i) {
        nodes.push_back(decode(vector[i], budget));
    }
    return nodes;
}

OptionNode decodeMap(const flexbuffers::Map& map, std::int64_t& budget) {
    OptionNode node{.kind = Kind::Map, .children = decodeAll(map.Values(), budget)};
    for (std::size_t i = 0; i < node.children.size(); ++i) {
        node.children[i].key = map.Keys()[i].AsKey();
    }
    return node;
}

/// `budget` bounds the work, since a small buffer can refer to one vector many times over.
OptionNode decode(const flexbuffers::Reference& value, std::int64_t& budget) {
    --budget;
    if (value.IsMap()) {
        return decodeMap(value.AsMap(), budget);
    }
    if (value.IsVector()) {
        return {.kind = Kind::Vector, .children = decodeAll(value.AsVector(), budget)};
    }
    if (value.IsTypedVector()) {
        return {.kind = Kind::Vector, .children = decodeAll(value.AsTypedVector(), budget), .typed = true};
    }
    if (value.IsFixedTypedVector()) {
        return {.kind = Kind::Vector,
                .children = decodeAll(value.AsFixedTypedVector(), budget),
                .typed = true,
                .fixed = true};
    }
    if (value.IsBlob()) {
        return {.kind = Kind::Blob,
                .bytes = std::string(asText({value.AsBlob().data(), value.AsBlob().size()}))};
    }
    if (value.IsString() || value.IsKey()) {
        return {.kind = Kind::String, .bytes = value.IsKey() ? value.AsKey() : value.AsString().str()};
    }
    if (value.IsFloat()) {
        return {.kind = Kind::Float, .real = value.AsDouble()};
    }
    if (value.IsUInt()) {
        return {.kind = Kind::Unsigned, .integer = static_cast<std::int64_t>(value.AsUInt64())};
    }
    if (value.IsBool() || value.IsInt()) {
        return {.kind = value.IsBool() ? Kind::Bool : Kind::Integer, .integer = value.AsInt64()};
    }
    return {};
}

void encode(flexbuffers::Builder& builder, const OptionNode& node);

void encodeVector(flexbuffers::Builder& builder, const OptionNode& node) {
    const std::vector<OptionNode>& items = node.children;
    const Kind kind = items.empty() ? Kind::Integer : items[0].kind;
    const bool uniform = std::cmp_equal(std::ranges::count(items, kind, &OptionNode::kind), items.size());
    const bool numeric = kind == Kind::Integer || kind == Kind::Unsigned || kind == Kind::Float;
    const bool typed = node.typed && uniform && (numeric || kind == Kind::Bool || kind == Kind::String);
    const std::size_t start = builder.StartVector();
    for (const OptionNode& item : items) {
        encode(builder, item);
    }
    builder.EndVector(start, typed, typed && numeric && node.fixed && items.size() >= 2 && items.size() <= 4);
}

void encodeMap(flexbuffers::Builder& builder, const OptionNode& node) {
    const std::size_t start = builder.StartMap();
    for (const OptionNode& member : node.children) {
        builder.Key(member.key);
        encode(builder, member);
    }
    builder.EndMap(start);
    if (builder.HasDuplicateKeys()) {
        fail("a map has the same key twice");
    }
}

void encode(flexbuffers::Builder& builder, const OptionNode& node) {
    switch (node.kind) {
    case Kind::Null: builder.Null(); break;
    case Kind::Bool: builder.Bool(node.integer != 0); break;
    case Kind::Integer: builder.Int(node.integer); break;
    case Kind::Unsigned: builder.UInt(static_cast<std::uint64_t>(node.integer)); break;
    case Kind::Float: builder.Double(node.real); break;
    case Kind::String: builder.String(node.bytes); break;
    case Kind::Blob: builder.Blob(node.bytes.data(), node.bytes.size()); break;
    case Kind::Vector: encodeVector(builder, node); break;
    case Kind::Map: encodeMap(builder, node); break;
    }
}

bool isPlainKey(std::string_view key) {
    const auto isPlain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !key.empty() && std::ranges::all_of(key, isPlain);
}

std::string formatReal(double real) {
    const auto single = static_cast<float>(real);
    const std::string text = single == real ? formatNumber(single) : formatNumber(real);
    return parseInteger(text) ? text + ".0" : text;
}

std::string formatChildren(const OptionNode& node) {
    std::vector<std::string> items;
    for (const OptionNode& child : node.children) {
        const std::string key = isPlainKey(child.key) ? child.key : inQuotes(child.key);
        items.push_back((node.kind == Kind::Map ? key + ": " : "") + formatOption(child));
    }
    return joined(items, ", ");
}

OptionNode parseScalarOption(std::string_view text) {
    if (script::isNone(text) || equalsIgnoringCase(text, "null")) {
        return {};
    }
    if (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false")) {
        return {.kind = Kind::Bool, .integer = script::parseFlag(text) ? 1 : 0};
    }
    if (const std::optional<std::int64_t> integer = parseInteger(text)) {
        return {.kind = Kind::Integer, .integer = *integer};
    }
    if (const std::optional<double> real = parseDouble(text)) {
        // Runtimes read these as single floats, so one that reads back the same is stored as one.
        const auto single = static_cast<float>(*real);
        return {.kind = Kind::Float, .real = parseDouble(formatNumber(single)) == real ? single : *real};
    }
    if (const std::size_t first = text.find_first_not_of("+-.");
        first != std::string_view::npos && std::isdigit(static_cast<unsigned char>(text[first])) != 0) {
        fail("{} is no number; put it in quotes if it is a text", script::shown(text));
    }
    const bool isBlob = equalsIgnoringCase(text.substr(0, 4), "hex:");
    return {.kind = isBlob ? Kind::Blob : Kind::String, .bytes = script::parseBytes(text)};
}

OptionNode parseNestedOption(std::string_view text, int depth);

OptionNode parseMember(std::string_view text, int depth) {
    const std::size_t colon = text.find(':', text.starts_with('"') ? script::skipGroup(text, 0) : 0);
    if (colon == std::string_view::npos) {
        fail("expected KEY: VALUE, not {}", script::shown(text));
    }
    OptionNode member = parseNestedOption(trimmed(text.substr(colon + 1)), depth);
    member.key = script::parseText(trimmed(text.substr(0, colon)));
    return member;
}

OptionNode parseNestedOption(std::string_view text, int depth) {
    const bool isMap = text.starts_with('{');
    if (!isMap && !text.starts_with('[')) {
        return parseScalarOption(text);
    }
    if (depth >= maxOptionDepth) {
        fail("the value is nested more than {} deep", maxOptionDepth);
    }
    if (const std::size_t end = script::skipGroup(text, 0); end != text.size()) {
        fail("unexpected {} after the closing bracket", script::shown(text.substr(end)));
    }
    OptionNode node{.kind = isMap ? Kind::Map : Kind::Vector};
    for (const std::string_view item : script::splitOutsideGroups(text.substr(1, text.size() - 2), ",")) {
        node.children.push_back(isMap ? parseMember(item, depth + 1) : parseNestedOption(item, depth + 1));
    }
    return node;
}

std::string_view wordsFor(Kind kind) {
    switch (kind) {
    case Kind::Null: break;
    case Kind::Bool: return "true or false";
    case Kind::Integer: return "a whole number";
    case Kind::Unsigned: return "a whole number that is not negative";
    case Kind::Float: return "a number";
    case Kind::String: return "a text";
    case Kind::Blob: return "bytes";
    case Kind::Vector: return "a list";
    case Kind::Map: return "a map";
    }
    return "nothing";
}

/// As that kind if nothing is lost by it, and otherwise as it is.
OptionNode convertedTo(Kind kind, OptionNode node) {
    if (node.kind == Kind::Float && kind != Kind::Float && node.real == std::trunc(node.real) &&
        std::abs(node.real) < 0x1p53) {
        node = {.kind = Kind::Integer, .key = node.key, .integer = static_cast<std::int64_t>(node.real)};
    }
    if (node.kind != Kind::Integer) {
        return node;
    }
    if (kind == Kind::Float) {
        return {.kind = kind, .key = node.key, .real = static_cast<double>(node.integer)};
    }
    if (node.integer >= 0 && (kind == Kind::Unsigned || (kind == Kind::Bool && node.integer <= 1))) {
        node.kind = kind;
    }
    return node;
}

} // namespace

std::optional<OptionNode> readCustomOptions(const Operator& op) {
    const Bytes& stored = op.extras().customOptions.data;
    if (stored.empty()) {
        return OptionNode{.kind = Kind::Map};
    }
    constexpr std::uint64_t largest = 64 << 20;
    if (stored.size() > largest) {
        return std::nullopt;
    }
    const Block block = stored.load();
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(block.data(), block.size(), &visited)) {
        return std::nullopt;
    }
    std::int64_t budget = static_cast<std::int64_t>(std::min<std::size_t>(block.size() * 4, 1 << 20));
    OptionNode root = decode(flexbuffers::GetRoot(block.data(), block.size()), budget);
    return budget < 0 ? std::nullopt : std::optional(std::move(root));
}

Bytes encodeCustomOptions(const OptionNode& root) {
    flexbuffers::Builder builder;
    encode(builder, root);
    builder.Finish();
    return Bytes::copyOf(builder.GetBuffer());
}

std::string formatOption(const OptionNode& node) {
    switch (node.kind) {
    case Kind::Null: break;
    case Kind::Bool: return node.integer != 0 ? "true" : "false";
    case Kind::Integer: return std::to_string(node.integer);
    case Kind::Unsigned: return std::to_string(static_cast<std::uint64_t>(node.integer));
    case Kind::Float: return formatReal(node.real);
    case Kind::String: return inQuotes(node.bytes);
    case Kind::Blob: return fmt::format("hex:{:02x}", fmt::join(asBytes(node.bytes), ""));
    case Kind::Vector: return fmt::format("[{}]", formatChildren(node));
    case Kind::Map: return fmt::format("{{{}}}", formatChildren(node));
    }
    return "none";
}

OptionNode parseOption(std::string_view text) {
    return parseNestedOption(trimmed(text), 0);
}

const OptionNode* typicalElement(const OptionNode& list) {
    const bool isUniform = list.kind == Kind::Vector && !list.children.empty() &&
                           std::ranges::count(list.children, list.children[0].kind, &OptionNode::kind) ==
                               std::ssize(list.children);
    return isUniform ? list.children.data() : nullptr;
}

OptionNode inFormOf(const OptionNode& old, OptionNode node) {
    if (old.kind == Kind::Null) {
        return node;
    }
    node = convertedTo(old.kind, std::move(node));
    if (node.kind != old.kind) {
        fail("the option takes {}, not {}; unset it first to give it another type", wordsFor(old.kind),
             elided(formatOption(node), 60));
    }
    node.typed = old.typed;
    node.fixed = old.fixed;
    const OptionNode* element = typicalElement(old);
    for (OptionNode& child : node.children) {
        const auto namesake = old.kind == Kind::Map
                                  ? std::ranges::find(old.children, child.key, &OptionNode::key)
                                  : old.children.end();
        if (const OptionNode* model = namesake != old.children.end() ? &*namesake : element) {
            child = inFormOf(*model, std::move(child));
        }
    }
    return node;
}

std::string optionPathStep(const OptionNode& parent, std::size_t child) {
    if (parent.kind != Kind::Map) {
        return fmt::format("[{}]", child);
    }
    const std::string& key = parent.children.at(child).key;
    return isPlainKey(key) ? "." + key : fmt::format("[{}]", inQuotes(key));
}

} // namespace circlet
