#pragma once

#include "core/ops/diagnostic.h"

namespace circlet::verifier {

template <class IdType, class Item>
struct Flagged {
    IdType id;
    std::vector<Item> items;
};

/// What a set of rules found, by the object that was looked at, in file order. Objects about which there is
/// nothing to say are left out.
template <class Item>
struct FindingsOf {
    std::vector<Item> model;
    std::vector<Flagged<TensorId, Item>> tensors;
    std::vector<Flagged<OpId, Item>> operators;
};

using Findings = FindingsOf<Diagnostic>;

/// The objects to look at, in file order.
struct Scope {
    std::vector<TensorId> tensors;
    std::vector<OpId> operators;

    static Scope whole(const Model& model);
    template <class Item>
    void add(const FindingsOf<Item>& findings) {
        for (const auto& flagged : findings.tensors) {
            tensors.push_back(flagged.id);
        }
        for (const auto& flagged : findings.operators) {
            operators.push_back(flagged.id);
        }
    }
    /// Restores the order after additions, and drops repeats.
    void tidy(const Model& model);
};

/// Sorts as the file does.
template <class IdType>
std::pair<int, std::int64_t> positionOf(const Model& model, IdType id) {
    return {model.subgraphOf(id), model.indexOf(id)};
}

} // namespace circlet::verifier
