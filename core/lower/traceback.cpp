#include "core/lower/traceback.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace circlet::lower {
namespace {

bool isLibraryFile(std::string_view file) {
    return file.starts_with('<') || file.starts_with("torch/") ||
           file.find("-packages/torch/") != std::string_view::npos ||
           file.find("-packages\\torch\\") != std::string_view::npos;
}

} // namespace

SourceFrame userFrameOf(std::string_view stackTrace) {
    constexpr std::string_view opening = "File \"";
    constexpr std::string_view middle = "\", line ";
    const std::vector<std::string_view> lines = split(stackTrace, '\n');
    SourceFrame fallback;
    for (std::size_t index = lines.size(); index-- > 0;) {
        const std::string_view line = trimmed(lines[index]);
        const std::size_t fileEnd = line.rfind(middle);
        if (!line.starts_with(opening) || fileEnd == std::string_view::npos || fileEnd < opening.size()) {
            continue;
        }
        const std::string_view file = line.substr(opening.size(), fileEnd - opening.size());
        const std::string_view rest = line.substr(fileEnd + middle.size());
        const std::string_view code = index + 1 < lines.size() ? trimmed(lines[index + 1]) : "";
        SourceFrame frame{fmt::format("{}:{}", file, rest.substr(0, rest.find(','))),
                          std::string(code.starts_with(opening) ? "" : code)};
        if (!isLibraryFile(file)) {
            return frame;
        }
        if (fallback.location.empty()) {
            fallback = std::move(frame);
        }
    }
    return fallback;
}

} // namespace circlet::lower
