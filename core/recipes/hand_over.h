// What the lines `partition`, `pack` and `firmware` do, for the commands and the window too. Each checks what
// it will write as `save` does, and adds the files to the recipe's `writes`.
#pragma once

#include "core/partition/partition.h"
#include "core/recipes/line.h"
#include "core/recipes/test_vectors.h"

namespace circlet {

/// By the path's ending: one nnpackage, or else a folder of ONE's parts and connection files.
void planParts(Recipe& recipe, const Partition& partition, const std::string& path,
               const std::optional<VectorSource>& vectors, const Progress& progress = {});
/// A new nnpackage of the recipe's model, with test vectors.
void planPackage(Recipe& recipe, const std::string& path, const VectorSource& vectors,
                 const Progress& progress = {});
/// `symbol` may be empty, to take it from the path. The default target is TFLite Micro.
void planFirmware(Recipe& recipe, const std::string& path, const std::string& symbol,
                  const Progress& progress = {});

/// The parts, and the operators that cause most cuts, as tables.
std::vector<Remark> describePartition(const Partition& partition);
/// A line's `inputs="FILE"` or `seed=N`.
std::optional<VectorSource> vectorsOf(EditCall& call);

} // namespace circlet
