#pragma once

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/ops/diagnostic.h"

namespace circlet::cli {

/// `--target`.
struct TargetArgument {
    std::string name = nameOf(Target::Luci);

    void declare(Arguments& arguments) {
        arguments.optional("--target", name,
                           "Who is to take the model: " + choices() + ". The default is luci");
    }

    Target get() const {
        const std::optional<Target> target = targetNamed(name);
        if (!target) {
            fail<UsageError>("{} is not a target; the targets are {}", inQuotes(name), choices());
        }
        return *target;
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
