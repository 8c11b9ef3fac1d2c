#include "core/ops/diagnostic.h"

#include <array>

namespace circlet {

std::string nameOf(Severity severity) {
    constexpr std::array names{"note", "warning", "error"};
    return names.at(static_cast<std::size_t>(severity));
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
