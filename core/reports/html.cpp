#include "core/reports/html.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace circlet {

Html::Html(std::string_view text) : markup_(xmlEscaped(text)) {}

Html Html::trusted(std::string markup) {
    Html html;
    html.markup_ = std::move(markup);
    return html;
}

Html& Html::operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
}

Html element(std::string_view tag, const Html& content) {
    const std::string_view name = tag.substr(0, tag.find('.'));
    const std::string style =
        name.size() < tag.size() ? fmt::format(" class=\"{}\"", tag.substr(name.size() + 1)) : "";
    const bool inLine = name == "span" || name == "code" || name == "b" || name == "td" || name == "th";
    return Html::trusted(
        fmt::format("<{0}{1}>{2}</{0}>{3}", name, style, content.markup(), inLine ? "" : "\n"));
}

Html elements(std::string_view tag, const std::vector<Html>& items) {
    Html all;
    for (const Html& item : items) {
        all += element(tag, item);
    }
    return all;
}

Html htmlTable(const std::vector<Html>& headings, const std::vector<std::vector<Html>>& rows) {
    Html table = headings.empty() ? Html() : element("tr", elements("th", headings));
    for (const std::vector<Html>& row : rows) {
        table += element("tr", headings.empty() && !row.empty()
                                   ? element("th", row.front()) + elements("td", {row.begin() + 1, row.end()})
                                   : elements("td", row));
    }
    return element(headings.empty() ? "table.facts" : "table", table);
}

} // namespace circlet
