#include "core/lower/torch/provenance.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace circlet::torch {
namespace {

bool isLibraryFile(std::string_view file) {
    return file.starts_with('<') || file.starts_with("torch/") ||
           file.find("-packages/torch/") != std::string_view::npos ||
           file.find("-packages\\torch\\") != std::string_view::npos;
}

} // namespace

std::string modulePathOf(std::string_view moduleStack) {
    const std::string_view innermost = moduleStack.substr(moduleStack.rfind(';') + 1);
    const std::vector<std::string_view> fields = split(innermost, ',');
    if (fields.size() < 3 || fields[0].starts_with("_empty_nn_module_stack")) {
        return {};
    }
    // A path such as "layers.slice(None, 2, None)._modules.0" holds commas, and then so does its key.
    const std::size_t perPart = (fields.size() - 1) / 2;
    const std::string_view first = fields[fields.size() - 1 - perPart];
    return {first.data(), fields.back().data() - 1};
}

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

} // namespace circlet::torch
