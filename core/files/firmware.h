// A model as source code for a microcontroller (docs/hand-over.md).
#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace circlet {

/// A C identifier that is made from any text, to stand in front of `_data` and its like.
std::string symbolFrom(std::string_view text);

/// Writes the model's file as an array into `path`, and its declarations into a header of the same stem. A
/// TFLite model also gets STEM_resolver.h, for TFLite Micro. Returns notes.
std::vector<std::string> writeFirmware(const Model& model, const std::string& path, const std::string& symbol,
                                       bool dropUnknown, const Progress& progress = {});

/// The method of TFLite Micro's resolver that adds such an operator; empty if there is none.
std::string resolverMethod(Opcode opcode, std::string_view customCode);

} // namespace circlet
