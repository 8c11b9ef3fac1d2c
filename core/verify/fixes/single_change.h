// An operator that does not give its stored outputs has two explanations: the outputs are wrong, or one of
// its options or shape operands is. This searches for the second.
#pragma once

#include "core/ops/definition.h"

#include <unordered_map>

namespace circlet::verifier {

/// With this, the operator has no error and gives its stored outputs.
struct SingleChange {
    /// An option, or else the constant at the input `slot`.
    const schema::Field* field = nullptr;
    int slot = -1;
    /// All the elements, for an input.
    FieldValue value;
    /// The stored shapes are dynamic just where the inferred ones are.
    bool isExact = true;
};

/// One for each verification, since it bounds the work over all operators together.
class ChangeSearch {
public:
    explicit ChangeSearch(const Model& model) : model_(model) {}

    /// The likeliest first, and no more than a few. `blamed` is the option that an error names, if any.
    const std::vector<SingleChange>& changesFor(OpId id, std::string_view blamed);

private:
    const Model& model_;
    /// A tenth of a second, or some hundreds of operators.
    std::int64_t attemptsLeft_ = 40'000;
    std::unordered_map<OpId, std::vector<SingleChange>> found_;
};

} // namespace circlet::verifier
