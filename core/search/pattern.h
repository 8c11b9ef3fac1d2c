// Ways to match a name. None backtracks or recurses, however long the name is.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace circlet::query {

class Pattern {
public:
    /// Matches everything.
    Pattern() = default;
    /// `/regex/` anywhere in the text, or with `i` after it in any letter case. Otherwise a text to be found
    /// in any letter case, in which `*` stands for anything unless it is in quotes.
    static Pattern anywhere(std::string_view text);
    /// The same, but what is not a regular expression must match the whole.
    static Pattern whole(std::string_view text);
    static bool isRegex(std::string_view text);

    bool matches(std::string_view text) const;
    /// For a regular expression: the text with each match replaced. `$1` stands for a group, `$$` for `$`.
    std::string replaced(std::string text, std::string_view replacement) const;

private:
    static Pattern parse(std::string_view text, bool whole);

    /// In lower case. Used when there is no regular expression.
    std::string literal_;
    bool whole_ = false;
    std::shared_ptr<const re2::RE2> regex_;
};

} // namespace circlet::query
