#include "core/search/term.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/search/comparison.h"
#include "core/search/pattern.h"
#include "core/syntax/groups.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <array>

namespace circlet::query {
namespace {

std::string_view nameOf(const Candidate& candidate) {
    return candidate.tensor != nullptr ? std::string_view(candidate.tensor->name) : std::string_view();
}

std::int64_t indexOf(const Candidate& candidate) {
    return candidate.op != nullptr ? candidate.model.indexOf(candidate.object.op)
                                   : candidate.model.indexOf(candidate.object.tensor);
}

/// `3`, `3-10` or `3-10,14`.
class Ranges {
public:
    explicit Ranges(std::string_view text) {
        for (const std::string_view item : script::splitOutsideGroups(text, ",")) {
            const std::size_t dash = item.find('-', 1);
            const std::int64_t first = script::parseWhole(item.substr(0, dash));
            ranges_.emplace_back(first,
                                 dash == item.npos ? first : script::parseWhole(item.substr(dash + 1)));
        }
    }

    bool contains(std::int64_t index) const {
        return std::ranges::any_of(ranges_,
                                   [&](auto range) { return index >= range.first && index <= range.second; });
    }

private:
    std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

class AnyOf {
public:
    explicit AnyOf(std::string_view text) {
        for (const std::string_view item : script::splitOutsideGroups(text, ",")) {
            patterns_.push_back(Pattern::whole(item));
        }
    }

    bool matches(std::string_view text) const {
        return std::ranges::any_of(patterns_, [&](const Pattern& pattern) { return pattern.matches(text); });
    }

private:
    std::vector<Pattern> patterns_;
};

/// Other tools write CONV_2D as Conv2D, and people type either.
template <class Matcher>
bool typeMatches(const Matcher& matcher, const Candidate& candidate) {
    std::string type = candidate.model.typeName(candidate.object.op);
    if (matcher.matches(type) || matcher.matches(circlet::nameOf(candidate.model.opcode(*candidate.op)))) {
        return true;
    }
    std::erase(type, '_');
    return matcher.matches(type);
}

Term nameTerm(std::string_view text) {
    return {.ofName = Pattern::anywhere(text)};
}

Term typeTerm(std::string_view text) {
    return {.ofType = [types = AnyOf(text)](const Candidate& each) { return typeMatches(types, each); }};
}

Term familyTerm(std::string_view text) {
    return {.ofType = [families = AnyOf(text)](const Candidate& each) {
        const OperatorDefinition* definition = findDefinition(each.model, *each.op);
        return definition != nullptr && families.matches(circlet::nameOf(definition->family));
    }};
}

Term dtypeTerm(std::string_view text) {
    const AnyOf names(text);
    std::vector<TensorType> types;
    for (const schema::Member& member : schema::enumeration("TensorType").members) {
        const auto type = static_cast<TensorType>(member.value);
        if (names.matches(member.name) || names.matches(shortName(type))) {
            types.push_back(type);
        }
    }
    if (types.empty()) {
        types.push_back(script::parseType(text));
    }
    return {.ofObject = [types](const Candidate& each) {
        return each.tensor != nullptr && std::ranges::find(types, each.tensor->type) != types.end();
    }};
}

std::int64_t dimensionOf(const Tensor& tensor, std::size_t axis) {
    const bool dynamic = axis < tensor.shapeSignature.size() && tensor.shapeSignature[axis] == dynamicDim;
    return dynamic ? dynamicDim : tensor.shape[axis];
}

bool fitsShape(const Tensor& tensor, const Shape& sizes, const Shape& sizesAgain) {
    if (tensor.shape.size() != sizes.size()) {
        return false;
    }
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] == sizesAgain[axis] && sizes[axis] != dimensionOf(tensor, axis)) {
            return false;
        }
    }
    return true;
}

Term shapeTerm(std::string_view text) {
    // Read twice with different sizes in place of each star: the stars are where the two differ.
    const auto readWith = [&](char size) {
        std::string filled(text);
        std::ranges::replace(filled, '*', size);
        return parseShape(filled);
    };
    return {.ofObject = [sizes = readWith('1'), again = readWith('2')](const Candidate& each) {
        return each.tensor != nullptr && fitsShape(*each.tensor, sizes, again);
    }};
}

bool isTypeName(std::string_view text) {
    return std::ranges::any_of(schema::enumeration("TensorType").members, [&](const schema::Member& member) {
        return equalsIgnoringCase(text, member.name) ||
               equalsIgnoringCase(text, shortName(static_cast<TensorType>(member.value)));
    });
}

/// `1x16x32`, `1×?×32`, `[48]` or `(1, 16)`, but not a bare number or star.
bool isShape(std::string_view text) {
    static const Pattern shape = Pattern::anywhere(
        R"(/^((\d{1,9}|[?*])((x|×)(\d{1,9}|[?*]))+|[\[(] *(\d{1,9}|[?*]|-1)( *(,|x|×) *(\d{1,9}|[?*]|-1))* *[\])])$/)");
    return shape.matches(text);
}

/// A word may be part of a name or of an operator's type, and besides an index, an element type or a shape.
Term plainTerm(std::string_view text) {
    const Pattern pattern = Pattern::anywhere(text);
    if (const std::optional<std::int64_t> index = parseInteger(text)) {
        return {.ofObject = [=](const Candidate& each) { return indexOf(each) == index; }, .ofName = pattern};
    }
    Term term = isTypeName(text) ? dtypeTerm(text) : isShape(text) ? shapeTerm(text) : Term();
    term.ofType = [=](const Candidate& each) { return typeMatches(pattern, each); };
    term.ofName = pattern;
    term.word = lowercased(text);
    return term;
}

Term indexTerm(std::string_view text, bool ofOperators) {
    if (text.starts_with('"')) {
        return {.ofObject = [name = script::parseText(text), ofOperators](const Candidate& each) {
            return (each.op != nullptr) == ofOperators && nameOf(each) == name;
        }};
    }
    return {
        .ofObject = [ranges = Ranges(text.substr(0, text.find('('))), ofOperators](const Candidate& each) {
            return (each.op != nullptr) == ofOperators && ranges.contains(indexOf(each));
        }};
}

Term subgraphTerm(std::string_view text) {
    const std::size_t slash = text.find('/');
    const Term inner = slash == std::string_view::npos ? Term() : parseTerm(text.substr(slash + 1));
    if (inner.ofName || inner.ofType || inner.negated || !inner.severities.empty()) {
        fail("expected op: or tensor: after the slash");
    }
    return {
        .ofObject = [ranges = Ranges(text.substr(0, slash)), within = inner.ofObject](const Candidate& each) {
            return ranges.contains(subgraphOf(each.model, each.object)) && (!within || within(each));
        }};
}

struct Property {
    std::string_view name;
    bool (*holds)(const Candidate&);
};

constexpr std::array<Property, 10> properties{{
    {"op", [](const Candidate& each) { return each.op != nullptr; }},
    {"tensor", [](const Candidate& each) { return each.op == nullptr; }},
    {"constant", [](const Candidate& each) { return each.model.isConstant(each.object.tensor); }},
    {"input", [](const Candidate& each) { return each.model.isInput(each.object.tensor); }},
    {"output", [](const Candidate& each) { return each.model.isOutput(each.tensorId); }},
    {"variable", [](const Candidate& each) { return each.tensor != nullptr && each.tensor->isVariable; }},
    {"quantized", [](const Candidate& each) { return each.tensor != nullptr && each.tensor->isQuantized(); }},
    {"dynamic",
     [](const Candidate& each) { return each.tensor != nullptr && !isStatic(each.tensor->shapeSignature); }},
    {"shared", [](const Candidate& each) { return each.model.consumers(each.tensorId).size() > 1; }},
    {"unused",
     [](const Candidate& each) {
         return each.model.consumers(each.tensorId).empty() && !each.model.isOutput(each.tensorId);
     }},
}};

Term problemTerm(std::vector<Severity> severities) {
    const auto unknown = [](const Candidate& /*each*/) -> bool {
        fail("is:error, is:warning and is:problem need a verified model, as in the search box and in find");
    };
    return {.ofObject = unknown, .severities = std::move(severities)};
}

Term propertyTerm(std::string_view text) {
    if (equalsIgnoringCase(text, "error") || equalsIgnoringCase(text, "warning")) {
        return problemTerm({equalsIgnoringCase(text, "error") ? Severity::Error : Severity::Warning});
    }
    if (equalsIgnoringCase(text, "problem")) {
        return problemTerm({Severity::Error, Severity::Warning});
    }
    std::vector<std::string> names{"error", "warning", "problem"};
    for (const Property& property : properties) {
        if (lowercased(text == "quantised" ? "quantized" : text) == property.name) {
            return {.ofObject = property.holds};
        }
        names.emplace_back(property.name);
    }
    fail("is: takes one of {}", joined(names, ", "));
}

struct Filter {
    std::string_view prefix;
    Term (*parse)(std::string_view);
};

constexpr std::array<Filter, 9> filters{{
    {"name:", nameTerm},
    {"type:", typeTerm},
    {"family:", familyTerm},
    {"dtype:", dtypeTerm},
    {"shape:", shapeTerm},
    {"is:", propertyTerm},
    {"sg:", subgraphTerm},
    {"op:", [](std::string_view text) { return indexTerm(text, true); }},
    {"tensor:", [](std::string_view text) { return indexTerm(text, false); }},
}};

Term parsePositiveTerm(std::string_view text) {
    for (const Filter& filter : filters) {
        if (equalsIgnoringCase(text.substr(0, filter.prefix.size()), filter.prefix)) {
            return filter.parse(text.substr(filter.prefix.size()));
        }
    }
    if (std::optional<Term> comparison = parseComparison(text)) {
        return *comparison;
    }
    return plainTerm(text);
}

template <class Test>
bool remembered(std::vector<std::optional<bool>>& known, std::size_t slot, const Test& test) {
    if (slot >= known.size()) {
        return test();
    }
    std::optional<bool>& verdict = known[slot];
    if (!verdict) {
        verdict = test();
    }
    return *verdict;
}

} // namespace

std::vector<TensorId> Term::namedBySignatures(const Model& model) const {
    std::vector<TensorId> named;
    if (!word || !ofName) {
        return named;
    }
    for (const Signature& signature : model.info().signatures) {
        for (const std::vector<SignatureEntry>* entries : {&signature.inputs, &signature.outputs}) {
            for (const SignatureEntry& entry : *entries) {
                if (model.contains(entry.tensor) &&
                    (equalsIgnoringCase(*word, signature.key) || ofName->matches(entry.alias))) {
                    named.push_back(entry.tensor);
                }
            }
        }
    }
    return named;
}

bool Term::holds(const Candidate& candidate, Verdicts& verdicts) const {
    const bool found =
        (ofType && candidate.op != nullptr &&
         remembered(verdicts.ofType, candidate.op->code.valid() ? candidate.op->code.slot() : SIZE_MAX,
                    [&] { return ofType(candidate); })) ||
        (ofName &&
         remembered(verdicts.ofName, candidate.tensor != nullptr ? candidate.tensorId.slot() : SIZE_MAX,
                    [&] { return ofName->matches(nameOf(candidate)); })) ||
        (ofObject && ofObject(candidate)) ||
        std::ranges::find(verdicts.named, candidate.tensorId) != verdicts.named.end();
    return found != negated;
}

Term parseTerm(std::string_view text) {
    const bool negated = text.size() > 1 && text.starts_with('-');
    Term term = parsePositiveTerm(text.substr(negated ? 1 : 0));
    term.negated = negated;
    return term;
}

} // namespace circlet::query
