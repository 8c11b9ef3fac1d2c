#include "core/edit/script/line.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/syntax/groups.h"

#include <algorithm>

namespace circlet::script {
namespace {

constexpr std::string_view noBreakSpace = "\xc2\xa0";

std::size_t blankLength(std::string_view text) {
    if (text.starts_with(noBreakSpace)) {
        return noBreakSpace.size();
    }
    return text.starts_with(' ') || text.starts_with('\t') ? 1 : 0;
}

std::size_t skipBlanks(std::string_view text, std::size_t position) {
    while (const std::size_t length = blankLength(text.substr(position))) {
        position += length;
    }
    return position;
}

} // namespace

void Line::split() {
    for (offset = skipBlanks(text, 0); offset < text.size() && text[offset] != '#';) {
        std::size_t end = offset;
        while (end < text.size() && blankLength(text.substr(end)) == 0) {
            end = text[end] == ',' ? skipBlanks(text, end + 1) : skipGroup(text, end);
        }
        arguments.push_back({.text = text.substr(offset, end - offset), .offset = offset});
        offset = skipBlanks(text, end);
    }
}

Argument* Line::peek() {
    const auto found = std::ranges::find(arguments, false, &Argument::taken);
    return found == arguments.end() ? nullptr : &*found;
}

Argument& Line::take(std::string_view what) {
    Argument* argument = peek();
    if (argument == nullptr) {
        offset = arguments.back().offset + arguments.back().text.size();
        fail("expected {}", what);
    }
    argument->taken = true;
    offset = argument->offset;
    return *argument;
}

int Line::column() const {
    return static_cast<int>(characterCount(text.substr(0, offset))) + 1;
}

std::string Line::replayable() const {
    std::vector<std::string> words;
    words.reserve(arguments.size());
    for (const Argument& argument : arguments) {
        words.push_back(argument.replay.value_or(std::string(argument.text)));
    }
    return joined(words, " ");
}

std::vector<std::string_view> linesOf(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return lines;
}

} // namespace circlet::script
