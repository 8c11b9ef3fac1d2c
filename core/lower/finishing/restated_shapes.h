#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace circlet::lower {

/// ONE's importer infers every shape anew, and many of its rules take a dynamic size for 1 or 0, or lose the
/// static ones. Where that makes it stop, the operator is written in a form whose shape it does infer. The
/// model stays as it is if the importer would stop all the same.
Model withRestatedShapes(const Model& model, const Progress& progress);

} // namespace circlet::lower
