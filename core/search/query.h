// The search language (docs/searching.md), shared by the search box, `find` and `ops(QUERY)` in scripts.
#pragma once

#include "core/base/progress.h"
#include "core/model/object.h"

namespace circlet {

struct Diagnostic;

namespace query {
struct Term;
}

/// A parsed search. Cheap to copy, and safe to use from several threads.
class Query {
public:
    enum class Scope : std::uint8_t { Everything, Operators, Tensors };

    /// What a word without a prefix may be, besides a part of a name or of an operator's type. Scripts take
    /// `NothingElse`, so that one which edits the layers called `3x3` leaves the 3×3 tensors alone.
    enum class PlainWords : std::uint8_t { TypesShapesAndSignatures, NothingElse };

    /// Throws an `Error` that names the bad term. An empty text matches everything.
    explicit Query(std::string_view text, PlainWords plainWords = PlainWords::TypesShapesAndSignatures);

    /// Whether it has a term such as `is:error`. Searching then throws unless `setProblems` was called.
    bool asksForProblems() const;
    void setProblems(const std::vector<Diagnostic>& diagnostics);

    /// For an operator or a tensor; nothing else ever matches.
    bool matches(const Model& model, const Object& object) const;
    /// Subgraph by subgraph in file order, operators before tensors. `Everything` leaves out a tensor
    /// whose producer matches, since an operator stands for its outputs.
    std::vector<Object> find(const Model& model, Scope scope = Scope::Everything,
                             const Progress& progress = {}) const;

private:
    /// An object matches if it meets every term of one alternative.
    using Alternatives = std::vector<std::vector<query::Term>>;
    std::shared_ptr<const Alternatives> alternatives_;
};

} // namespace circlet
