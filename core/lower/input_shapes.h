#pragma once

#include "core/lower/source_graph.h"

#include <map>

namespace circlet::lower {

/// The requested shapes by the names of the inputs. Throws if a request names none of them, or would change a
/// size that the source has fixed.
std::map<std::string, Shape> shapesByName(const std::vector<SourceValue>& inputs,
                                          const std::map<std::string, Shape>& requests);

} // namespace circlet::lower
