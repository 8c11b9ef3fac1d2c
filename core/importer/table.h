// What ONE's importer does with each operator.
#pragma once

#include "core/importer/node.h"

namespace circlet::verifier::importer {

using Step = std::function<void(LuciNode&)>;

inline constexpr int many = std::numeric_limits<int>::max();

struct Count {
    // Implicit, so that a table can say 2 or {2, 3}.
    Count(int exactly) : least(exactly), most(exactly) {}
    Count(int from, int to) : least(from), most(to) {}

    int least;
    int most;
};

/// What becomes of an output that is declared without a shape or as a scalar.
enum class Scalars : std::uint8_t {
    /// It stays so, and if all do, the shape rule is not run.
    Trusted,
    /// It stays so, but the rule's tests are run.
    Tested,
    Inferred,
};

struct Rule {
    std::vector<Opcode> opcodes;
    Count inputs = 1;
    /// Null keeps the declared shapes.
    void (*shape)(LuciNode&) = nullptr;
    /// The tests on reading the file.
    std::vector<Step> tests;
    /// Left out, the outputs have the type of input 0.
    Step type;
    Count outputs = 1;
    Scalars scalars = Scalars::Trusted;
    /// The comparison of the subgraphs that it calls.
    void (*links)(LuciNode&) = nullptr;
};

/// Null for an operator that the importer lacks.
const Rule* ruleFor(Opcode opcode);
/// Whether the operands that decide its shape may be INT64.
bool readsWideOperands(Opcode opcode);

} // namespace circlet::verifier::importer
