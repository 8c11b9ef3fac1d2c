// The handle by which diagnostics and programs name a target. The records behind it are in core/targets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace [[gnu::visibility("default")]] circlet {

/// Who is to take the model. On a diagnostic, `None` means that it holds for everybody. There are more
/// targets than members: `targetNamed` and `allTargets` give the others.
enum class Target : std::uint8_t { None, Luci, LuciInterpreter, Onert, OnertMicro, Tflite };

/// As on the command line: "luci-interpreter", "none".
std::string nameOf(Target target);
std::optional<Target> targetNamed(std::string_view name);
/// Those that exist at the time of the call. `None` comes last.
std::span<const Target> allTargets();

} // namespace circlet
