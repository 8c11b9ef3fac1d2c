// Sorts findings into root causes and their consequences, so that one mistake gives one diagnostic.
#pragma once

#include "core/findings/findings.h"

#include <unordered_map>

namespace circlet::verifier {

/// An index into `Causes::roots`, if there is one.
using Root = std::optional<std::size_t>;

template <class Map>
Root lookUp(const Map& map, const typename Map::key_type& key) {
    const auto found = map.find(key);
    return found == map.end() ? std::nullopt : Root(found->second);
}

/// Root diagnostics, and which of them answers for each object that is wrong.
struct Causes {
    std::vector<Diagnostic> roots;
    std::unordered_map<OpId, std::size_t> ofOperator;
    std::unordered_map<TensorId, std::size_t> ofTensor;

    /// As a root, or under one. Returns the root.
    std::size_t add(Diagnostic diagnostic, Root under = std::nullopt);
    Root find(OpId id) const { return lookUp(ofOperator, id); }
    Root find(TensorId id) const { return lookUp(ofTensor, id); }
};

Causes findCauses(const Model& model, Findings findings);

/// Errors, warnings, then notes, each in file order: the index of each root in turn. Warnings whose fix
/// removes things come last, so that no later fix names what is gone.
std::vector<std::size_t> readingOrder(const Model& model, const std::vector<Diagnostic>& roots);

} // namespace circlet::verifier
