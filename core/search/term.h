// One condition of a search.
#pragma once

#include "core/model/object.h"
#include "core/ops/diagnostic.h"
#include "core/search/pattern.h"

namespace circlet::query {

/// An operator or a tensor, with what most terms need of it looked up once.
struct Candidate {
    const Model& model;
    Object object;
    /// Null for a tensor.
    const Operator* op = nullptr;
    /// For an operator its first output, which may be null.
    const Tensor* tensor = nullptr;
    TensorId tensorId;
};

/// What one term has worked out during one search, by the slots of codes and of tensors.
struct Verdicts {
    std::vector<std::optional<bool>> ofType;
    std::vector<std::optional<bool>> ofName;
    /// The inputs and outputs that it matches by their signature's names.
    std::vector<TensorId> named;
};

struct Term {
    /// Any may be empty; the term holds if one of them does. `ofType` sees only operators, and must
    /// depend on nothing but their code, since its answer is kept.
    std::function<bool(const Candidate&)> ofObject;
    std::function<bool(const Candidate&)> ofType;
    std::optional<Pattern> ofName;
    /// In lower case. A plain word also matches by signatures: an alias as a name does, a key as a whole.
    std::optional<std::string> word;
    /// It asks for objects with a problem of one of these severities.
    std::vector<Severity> severities;
    bool negated = false;
    /// Its place among all the terms of the query.
    std::size_t number = 0;

    std::vector<TensorId> namedBySignatures(const Model& model) const;
    /// A name is matched afresh if `verdicts` has no room for its tensor.
    bool holds(const Candidate& candidate, Verdicts& verdicts) const;
};

Term parseTerm(std::string_view text);

} // namespace circlet::query
