// A model of ONE's importer (luci) at commit de7f4736: reading the file, shape and type inference,
// validation.
//
// One walk serves both builds. A failed assertion is noted and the walk goes on as a release build would,
// with whatever it then reads; an exception or a crash ends the walk of that operator alone, so that every
// problem is found. A build stops at the first thing that it notices.
#pragma once

#include "core/base/progress.h"
#include "core/findings/survey.h"

namespace circlet::verifier::importer {

/// The steps from `Tensors` to `Operands` are taken for one subgraph after another.
enum class Phase : std::uint8_t {
    Convert,
    Tensors,
    Operators,
    Outputs,
    Operands,
    Links,
    Shape,
    Type,
    Validate
};
enum class Failure : std::uint8_t { Assertion, Exception, Crash };

/// A point at which the importer would give up.
struct Stop {
    Phase phase = Phase::Operators;
    Failure failure = Failure::Exception;
    /// What it prints; empty where we do not know.
    std::string message;
    /// What we say, should no error of the model account for it.
    Diagnostic diagnostic;
    /// The operator further up at which the importer's shapes or types parted from the stored ones.
    OpId cause;
};

/// What the importer infers for a tensor, where that is not what is stored.
struct Divergence {
    Shape shape;
    TensorType type = TensorType::FLOAT32;
    /// Where it began to differ.
    OpId cause;
    /// It differs by more than which dimensions are dynamic.
    bool contradicts = false;

    bool operator==(const Divergence&) const = default;
};

using Divergences = std::unordered_map<TensorId, Divergence>;
using Stops = FindingsOf<Stop>;
/// A stop is large and an operator may have several, so they are sorted without being moved.
using OrderedStops = std::vector<std::reference_wrapper<const Stop>>;

/// Walks the scope, and on from there as far as divergences change.
Stops simulate(const Model& model, const Survey& survey, Divergences& divergences, const Progress& progress);
/// As the importer meets them.
OrderedStops inOrder(const Stops& stops);

} // namespace circlet::verifier::importer
