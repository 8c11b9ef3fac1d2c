#include "core/ops/diagnostic.h"

#include "core/base/text.h"

#include <array>

namespace circlet {

std::string nameOf(Severity severity) {
    constexpr std::array names{"note", "warning", "error"};
    return names.at(static_cast<std::size_t>(severity));
}

std::string nameOf(Target target) {
    constexpr std::array names{"none", "luci", "luci-interpreter", "onert", "onert-micro", "tflite"};
    return names.at(static_cast<std::size_t>(target));
}

std::optional<Target> targetNamed(std::string_view name) {
    for (const Target target : allTargets()) {
        if (equalsIgnoringCase(name, nameOf(target))) {
            return target;
        }
    }
    return std::nullopt;
}

std::span<const Target> allTargets() {
    static constexpr std::array targets{Target::Luci,       Target::LuciInterpreter, Target::Onert,
                                        Target::OnertMicro, Target::Tflite,          Target::None};
    return targets;
}

Object Place::object() const {
    if (op.valid()) {
        return Object::of(op);
    }
    if (tensor.valid()) {
        return Object::of(tensor);
    }
    return subgraph >= 0 ? Object::ofSubgraph(subgraph) : Object();
}

} // namespace circlet
