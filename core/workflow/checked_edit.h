// Edit, then verify: what `circlet-cli edit`, `resize` and `extract` share with the window.
#pragma once

#include "core/edit/command.h"
#include "core/ops/diagnostic.h"

namespace circlet {

/// An edit that would add errors. The message lists them.
class EditRefused : public Error {
public:
    using Error::Error;
};

/// The errors for every target that `after` has and `before` has not. `after` is edited from `before`.
std::vector<Diagnostic> addedErrors(const Model& before, const Model& after, const Progress& progress = {});

/// Throws `EditRefused` if there are any.
void refuseAddedErrors(const Model& before, const Model& after, const Progress& progress = {});

/// `applyScript`, then `refuseAddedErrors` unless forced.
EditResult checkedEdit(const Model& model, std::string_view script, const EditSettings& settings = {},
                       bool force = false);

} // namespace circlet
