// ONE's three metadata tables as its importer decodes them, which is stricter than our own reader.
#pragma once

#include "core/model/model.h"

namespace circlet::verifier {

struct TableRefusal {
    /// The text of the exception, or the expression that is asserted.
    std::string message;
    /// Completes `metadata "NAME"`.
    std::string reason = "is damaged";
    bool isAssertion = false;
};

/// One for each metadata entry; nothing where the importer takes it. Throws `LostData`.
std::vector<std::optional<TableRefusal>> refusalsOfOnesTables(const Model& model);

} // namespace circlet::verifier
