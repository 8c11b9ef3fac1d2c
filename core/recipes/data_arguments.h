// A data set among the arguments of a line: `data="photos" size=256 pixels=imagenet`.
#pragma once

#include "core/data/data_options.h"
#include "core/edit/call.h"

namespace circlet {

/// Takes `data=` and its settings out of the line. The path is empty if the line names none.
DataChoice takeDataChoice(EditCall& call);
/// What `takeDataChoice` reads back; empty for no data set.
std::string dataArgumentsText(const DataChoice& choice);

} // namespace circlet
