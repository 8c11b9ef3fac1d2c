// Edit, then verify: what `circlet-cli edit`, `resize` and `extract` share with the window.
#pragma once

#include "core/edit/command.h"

namespace circlet {

/// An edit that would add errors. The message lists them.
class EditRefused : public Error {
public:
    using Error::Error;
};

/// Throws `EditRefused` if `after`, which was edited from `before`, has new errors that hold for every
/// target.
void refuseAddedErrors(const Model& before, const Model& after, const Progress& progress = {});

/// `applyScript`, then `refuseAddedErrors` unless forced.
EditResult checkedEdit(const Model& model, std::string_view script, const EditSettings& settings = {},
                       bool force = false);

} // namespace circlet
