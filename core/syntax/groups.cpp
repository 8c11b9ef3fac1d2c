#include "core/syntax/groups.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace circlet::script {
namespace {

/// The position of the next unescaped copy of the character at `position`.
std::size_t findClosing(std::string_view text, std::size_t position) {
    for (std::size_t i = position + 1; i < text.size(); ++i) {
        if (text[i] == text[position]) {
            return i;
        }
        i += text[i] == '\\' ? 1 : 0;
    }
    return std::string_view::npos;
}

std::size_t skipAtom(std::string_view text, std::size_t position) {
    if (text[position] == '"') {
        const std::size_t closing = findClosing(text, position);
        if (closing == std::string_view::npos) {
            fail("the closing quote is missing");
        }
        return closing + 1;
    }
    const bool startsTerm = position == 0 || std::string_view(" \t(:-").find(text[position - 1]) != text.npos;
    if (text[position] == '/' && startsTerm) {
        const std::size_t closing = findClosing(text, position);
        return (closing == std::string_view::npos ? position : closing) + 1;
    }
    return position + 1;
}

} // namespace

std::size_t skipGroup(std::string_view text, std::size_t position) {
    constexpr std::string_view openers = "([{";
    constexpr std::string_view closers = ")]}";
    std::string open;
    do {
        if (position >= text.size()) {
            fail("the closing {} is missing", open.back());
        }
        if (const std::size_t kind = openers.find(text[position]); kind != std::string_view::npos) {
            open += closers[kind];
        } else if (!open.empty() && text[position] == open.back()) {
            open.pop_back();
        }
        position = skipAtom(text, position);
    } while (!open.empty());
    return position;
}

std::vector<std::string_view> splitOutsideGroups(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = start;
        while (end < text.size() && separators.find(text[end]) == std::string_view::npos) {
            end = skipGroup(text, end);
        }
        if (const std::string_view piece = trimmed(text.substr(start, end - start)); !piece.empty()) {
            pieces.push_back(piece);
        }
        start = end + 1;
    }
    return pieces;
}

} // namespace circlet::script
