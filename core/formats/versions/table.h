// Which feature of an operator needs which of TFLite's versions of it, and which runtime first had that.
#pragma once

#include "core/model/model.h"

#include <array>

namespace circlet::formats::versions {

/// A release of TFLite, such as {2, 14, 0}.
using Runtime = std::array<int, 3>;

std::string formatRuntime(const Runtime& runtime);
/// Of "2.14" or "2.14.0".
std::optional<Runtime> parseRuntime(std::string_view text);

struct Condition {
    /// Completes "needs version 2 for ...". Empty for an operator's plain form.
    std::string text;
    /// Takes any operator, however wrong.
    std::function<bool(const Model&, const Operator&)> holds;
};

struct Feature {
    int version = 1;
    Runtime runtime{};
    Condition condition;
};

/// In the order in which they are tried; the last is the plain form. Empty if TFLite has no such kernel.
std::span<const Feature> featuresOf(Opcode opcode);
/// The first feature that the operator uses; null if it has none at all.
const Feature* neededFeature(const Model& model, OpId id);
const Feature* neededFeature(const Model& model, Opcode opcode, const Operator& op);
/// Nothing for a version that no known runtime loads.
std::optional<Runtime> runtimeOf(Opcode opcode, int version);

} // namespace circlet::formats::versions
