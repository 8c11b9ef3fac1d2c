#pragma once

#include "app/cli/command.h"
#include "core/targets/profile.h"

namespace circlet::cli {

/// `--target`.
struct TargetArgument {
    static constexpr const char* readerOfOutput = "tflite when a .tflite is written, and otherwise luci";

    std::string name;

    void declare(Arguments& arguments, const std::string& byDefault = "luci") {
        arguments.optional("--target", name,
                           "Who is to take the model: " + targetChoices() + ". The default is " + byDefault);
    }

    Target get() const { return given().value_or(Target::Luci); }

    std::optional<Target> given() const {
        return name.empty() ? std::nullopt : std::optional(parsedArgument([&] { return findTarget(name); }));
    }
};

} // namespace circlet::cli
