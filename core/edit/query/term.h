// One condition of a search.
#pragma once

#include "core/model/object.h"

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

/// What terms have worked out about each operator code during one search.
using TypeVerdicts = std::vector<std::vector<std::optional<bool>>>;

struct Term {
    /// Either may be empty; the term holds if one of them does. `ofType` sees only operators, and must
    /// depend on nothing but their code, since its answer is kept.
    std::function<bool(const Candidate&)> ofObject;
    std::function<bool(const Candidate&)> ofType;
    bool negated = false;
    /// Its place among all the terms of the query.
    std::size_t number = 0;

    bool holds(const Candidate& candidate, TypeVerdicts& verdicts) const;
};

Term parseTerm(std::string_view text);

} // namespace circlet::query
