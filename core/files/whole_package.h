// An nnpackage of several connected models, as one model.
#pragma once

#include "core/formats/model_file.h"

namespace circlet {

/// Whether the model's package has several, and its manifest says how they make up one.
bool isPartOfWhole(const Model& model);
/// All the models of `member`'s package, joined as its manifest says. The result belongs to no file. Throws a
/// `FileError` that names the end which is unconnected or does not fit.
Model wholePackageOf(const Model& member, const Progress& progress = {});

} // namespace circlet
