#include "core/recipes/checked_edit.h"

#include "core/base/text.h"
#include "core/verify/verify.h"

namespace circlet {

void refuseAddedErrors(const Model& before, const Model& after, const Progress& progress) {
    constexpr std::size_t mostListed = 5;
    const std::vector<Diagnostic> errors = addedErrors(before, after, progress);
    if (errors.empty()) {
        return;
    }
    std::string message = fmt::format("this edit would add {}; --force makes it all the same",
                                      counted(std::ssize(errors), "error"));
    for (std::size_t i = 0; i < std::min(errors.size(), mostListed); ++i) {
        message.append("\n").append(trimmed(formatDiagnostic(after, errors[i])));
    }
    throw EditRefused(message);
}

EditResult checkedEdit(const Model& model, std::string_view script, const EditSettings& settings,
                       bool force) {
    EditResult result = applyScript(model, script, settings);
    if (!force) {
        refuseAddedErrors(model, result.model, settings.progress);
    }
    return result;
}

} // namespace circlet
