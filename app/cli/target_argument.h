#pragma once

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/ops/diagnostic.h"

namespace circlet::cli {

/// `--target`.
struct TargetArgument {
    static constexpr const char* readerOfOutput = "tflite when a .tflite is written, and otherwise luci";

    std::string name;

    void declare(Arguments& arguments, const std::string& byDefault = "luci") {
        arguments.optional("--target", name,
                           "Who is to take the model: " + choices() + ". The default is " + byDefault);
    }

    Target get() const { return given().value_or(Target::Luci); }

    std::optional<Target> given() const {
        if (name.empty()) {
            return std::nullopt;
        }
        const std::optional<Target> target = targetNamed(name);
        if (!target) {
            fail<UsageError>("{} is not a target; the targets are {}", inQuotes(name), choices());
        }
        return target;
    }

    static std::string choices() {
        std::vector<std::string> names;
        for (const Target target : allTargets()) {
            names.push_back(nameOf(target));
        }
        return joined(names, ", ");
    }
};

} // namespace circlet::cli
