#include "core/search/comparison.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace circlet::query {
namespace {

/// Which outcomes of a comparison satisfy it.
struct Relation {
    bool less = false;
    bool equal = false;
    bool greater = false;

    bool holds(double a, double b) const {
        return (a < b && less) || (a == b && equal) || (a > b && greater);
    }
    bool isOrdering() const { return less != greater; }
};

Relation takeRelation(std::string_view& text) {
    const std::string_view sign = text.substr(0, text.find_first_not_of("<>=!"));
    text.remove_prefix(sign.size());
    const auto has = [&](char letter) { return sign.find(letter) != std::string_view::npos; };
    return has('!') ? Relation{true, false, true} : Relation{has('<'), has('='), has('>')};
}

std::optional<double> rankOf(const Candidate& candidate) {
    return static_cast<double>(candidate.tensor->shape.size());
}

std::optional<double> elementsOf(const Candidate& candidate) {
    return elementCount(candidate.tensor->shape);
}

std::optional<double> bytesOf(const Candidate& candidate) {
    if (const Bytes& data = candidate.model.data(candidate.tensorId); !data.empty()) {
        return static_cast<double>(data.size());
    }
    const std::optional<std::int64_t> count = elementCount(candidate.tensor->shape);
    return count ? storageSize(candidate.tensor->type, *count) : std::nullopt;
}

struct Measure {
    std::string_view name;
    std::optional<double> (*of)(const Candidate&);
};
constexpr std::array<Measure, 3> measures{{{"rank", rankOf}, {"elements", elementsOf}, {"bytes", bytesOf}}};

Term measureTerm(const Measure& measure, Relation relation, std::string_view text) {
    const std::optional<double> wanted = parseDouble(text);
    if (!wanted) {
        fail("{} takes a number", measure.name);
    }
    return {.ofObject = [of = measure.of, relation, number = *wanted](const Candidate& each) {
        const std::optional<double> value = each.tensor != nullptr ? of(each) : std::nullopt;
        return value && relation.holds(*value, number);
    }};
}

/// One channel that meets it is enough.
template <class Number>
Term channelTerm(std::vector<Number> Quantization::*field, Relation relation, std::optional<Number> wanted,
                 std::string_view name) {
    if (!wanted) {
        fail("{} takes a {}", name, std::is_integral_v<Number> ? "whole number" : "number");
    }
    return {.ofObject = [field, relation, number = static_cast<double>(*wanted)](const Candidate& each) {
        return each.tensor != nullptr && each.tensor->isQuantized() &&
               std::ranges::any_of(*each.tensor->quantization.*field, [&](Number value) {
                   return relation.holds(static_cast<double>(value), number);
               });
    }};
}

std::optional<double> numberOf(const FieldValue& value) {
    if (const auto* integer = value.get<std::int64_t>()) {
        return static_cast<double>(*integer);
    }
    const auto* real = value.get<float>();
    return real != nullptr ? std::optional<double>(*real) : std::nullopt;
}

/// The wanted value, read once for each table that has the field.
class OptionComparison {
public:
    OptionComparison(const std::string& name, Relation relation, std::string_view text)
        : relation_(relation) {
        std::string firstError;
        std::vector<std::string> otherNames;
        for (const schema::Table& table : schema::tables()) {
            for (const schema::Field& field : table.fields) {
                if (table.optionsUnion != 0 && field.name == name) {
                    add(table, field, text, firstError);
                } else if (table.optionsUnion != 0) {
                    otherNames.push_back(field.name);
                }
            }
        }
        if (wanted_.empty() && firstError.empty()) {
            fail("no operator has the option {}{}", name, script::suggestion(name, otherNames));
        }
        if (wanted_.empty()) {
            throw Error(firstError);
        }
    }

    bool operator()(const Candidate& candidate) const {
        const auto found = wanted_.find(candidate.op != nullptr ? candidate.op->options.table() : nullptr);
        if (found == wanted_.end()) {
            return false;
        }
        const FieldValue& value = candidate.op->options.value(*found->second.field);
        if (!relation_.isOrdering()) {
            return (value == found->second.value) == relation_.equal;
        }
        const std::optional<double> a = numberOf(value);
        const std::optional<double> b = numberOf(found->second.value);
        return a && b && relation_.holds(*a, *b);
    }

private:
    struct Wanted {
        const schema::Field* field;
        FieldValue value;
    };

    void add(const schema::Table& table, const schema::Field& field, std::string_view text,
             std::string& firstError) {
        try {
            wanted_.emplace(&table, Wanted{&field, parseField(field, text)});
        } catch (const Error& error) {
            // Another table may have a field of this name that does take the value.
            firstError = firstError.empty() ? error.what() : firstError;
        }
    }

    Relation relation_;
    std::unordered_map<const schema::Table*, Wanted> wanted_;
};

} // namespace

std::optional<Term> parseComparison(std::string_view text) {
    const std::string lowered = lowercased(text);
    const std::size_t end = lowered.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_");
    if (end == 0 || end == std::string::npos ||
        !(text.substr(end).starts_with("!=") || text.find_first_of("<>=") == end)) {
        return std::nullopt;
    }
    const std::string name = lowered.substr(0, end);
    text.remove_prefix(end);
    const Relation relation = takeRelation(text);
    for (const Measure& measure : measures) {
        if (measure.name == name) {
            return measureTerm(measure, relation, text);
        }
    }
    if (name == "scale") {
        return channelTerm(&Quantization::scale, relation, parseFloat(text), name);
    }
    if (name == "zero_point") {
        return channelTerm(&Quantization::zeroPoint, relation, parseInteger(text), name);
    }
    return Term{.ofObject = OptionComparison(name, relation, text)};
}

} // namespace circlet::query
