// What the targets that read files with ONE's importer start from.
#pragma once

#include "core/targets/record.h"

namespace circlet::targets {

TargetRecord luci();
/// For those that write the model again.
std::function<void(const Model&, verifier::Problems&)> exporterLimit(Severity severity);

} // namespace circlet::targets
