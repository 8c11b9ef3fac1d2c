#include "core/search/pattern.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/syntax/values.h"

#include <re2/re2.h>

#include <algorithm>

namespace circlet::query {
namespace {

std::shared_ptr<const RE2> compile(const std::string& expression, bool caseSensitive) {
    RE2::Options options;
    options.set_log_errors(false);
    options.set_case_sensitive(caseSensitive);
    options.set_dot_nl(true);
    auto regex = std::make_shared<const RE2>(expression, options);
    if (!regex->ok()) {
        fail("bad regular expression: {}", elided(printable(regex->error()), 120));
    }
    return regex;
}

std::string wildcardExpression(std::string_view text, bool whole) {
    std::vector<std::string> pieces;
    for (const std::string_view piece : split(text, '*')) {
        pieces.push_back(RE2::QuoteMeta({piece.data(), piece.size()}));
    }
    return whole ? fmt::format("^{}$", joined(pieces, ".*")) : joined(pieces, ".*");
}

bool containsLowercase(std::string_view text, std::string_view literal) {
    if (literal.empty()) {
        return true;
    }
    // Setting this bit makes both cases of a letter alike, which rules out most places at little cost.
    constexpr int caseBit = 0x20;
    const int first = literal.front() | caseBit;
    const int last = literal.back() | caseBit;
    const char* const starts = text.data();
    const char* const ends = starts + literal.size() - 1;
    for (std::size_t i = 0; i + literal.size() <= text.size(); ++i) {
        if ((((starts[i] | caseBit) ^ first) | ((ends[i] | caseBit) ^ last)) == 0 &&
            std::ranges::equal(text.substr(i, literal.size()), literal, {}, lowerAscii)) {
            return true;
        }
    }
    return false;
}

/// RE2 writes groups as \1.
std::string rewriteOf(std::string_view replacement) {
    std::string rewrite;
    for (std::size_t i = 0; i < replacement.size(); ++i) {
        const char next = i + 1 < replacement.size() ? replacement[i + 1] : '\0';
        if (replacement[i] == '$' && next >= '0' && next <= '9') {
            rewrite += '\\';
        } else {
            rewrite.append(replacement[i] == '\\' ? 2 : 1, replacement[i]);
            i += replacement[i] == '$' && next == '$' ? 1 : 0;
        }
    }
    return rewrite;
}

} // namespace

bool Pattern::isRegex(std::string_view text) {
    return text.size() > 2 && text.starts_with('/') && (text.ends_with('/') || text.ends_with("/i"));
}

Pattern Pattern::parse(std::string_view text, bool whole) {
    Pattern pattern;
    if (isRegex(text)) {
        pattern.regex_ = compile(std::string(text.substr(1, text.rfind('/') - 1)), text.ends_with('/'));
    } else if (!text.starts_with('"') && text.find('*') != std::string_view::npos) {
        pattern.regex_ = compile(wildcardExpression(text, whole), false);
    } else {
        pattern.literal_ = lowercased(script::parseText(text));
        pattern.whole_ = whole;
    }
    return pattern;
}

Pattern Pattern::anywhere(std::string_view text) {
    return parse(text, false);
}

Pattern Pattern::whole(std::string_view text) {
    return parse(text, true);
}

bool Pattern::matches(std::string_view text) const {
    if (regex_) {
        return regex_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
    }
    if (whole_) {
        return equalsIgnoringCase(text, literal_);
    }
    return text.size() >= literal_.size() && containsLowercase(text, literal_);
}

std::string Pattern::replaced(std::string text, std::string_view replacement) const {
    const std::string rewrite = rewriteOf(replacement);
    if (RE2::MaxSubmatch(rewrite) > regex_->NumberOfCapturingGroups()) {
        fail("the replacement names ${}, but the expression has {}", RE2::MaxSubmatch(rewrite),
             counted(regex_->NumberOfCapturingGroups(), "group"));
    }
    RE2::GlobalReplace(&text, *regex_, rewrite);
    return text;
}

} // namespace circlet::query
