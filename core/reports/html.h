#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace circlet {

/// A piece of a page. Text gets into one only by being escaped, so a model's names cannot become markup.
class Html {
public:
    Html() = default;
    // Implicit, so that text and elements can stand side by side in a list.
    Html(std::string_view text);
    Html(const std::string& text) : Html(std::string_view(text)) {}
    Html(const char* text) : Html(std::string_view(text)) {}
    /// For markup that is ours, such as a rendered picture.
    static Html trusted(std::string markup);

    Html& operator+=(const Html& more);
    friend Html operator+(Html first, const Html& second) { return first += second; }
    const std::string& markup() const { return markup_; }

private:
    std::string markup_;
};

/// `tag` is a name, or a name, a dot and a class: "p.muted".
Html element(std::string_view tag, const Html& content);
/// Each item in an element of its own.
Html elements(std::string_view tag, const std::vector<Html>& items);
/// With no `headings`, the first cell of each row is one.
Html htmlTable(const std::vector<Html>& headings, const std::vector<std::vector<Html>>& rows);

} // namespace circlet
