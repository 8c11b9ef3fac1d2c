// What one release of TFLite has against the versions and features of operators.
#pragma once

#include "core/formats/versions/table.h"
#include "core/targets/limit.h"

namespace circlet::targets::lite {

using formats::versions::Runtime;

/// The release whose kernels the limits describe, and which the judge runs.
inline constexpr Runtime judgedRuntime{2, 19, 1};

/// "2.14", "2.19.1"
std::string shortName(const Runtime& runtime);

/// The limits of an operator's kernel as they hold in `runtime`, and after them those on its version.
Limit inRuntime(const Runtime& runtime, Limit kernel);
/// TFLite looks up every operator code of a file, also one that no operator has.
void checkUnusedCodes(const Runtime& runtime, const Model& model, verifier::Problems& problems);

} // namespace circlet::targets::lite
