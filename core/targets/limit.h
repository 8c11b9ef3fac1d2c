// The words in which a target states what it asks of an operator. docs/targets.md shows them at work.
//
// A limit says nothing about a tensor that the operator does not have. Each `need` completes "TARGET needs".
#pragma once

#include "core/findings/problems.h"
#include "core/model/quantization.h"
#include "core/ops/definition.h"

#include <functional>

namespace circlet::targets {

/// An input by its number, an output, or each input or output in turn.
struct Slot {
    // Implicit, so that limits stay short.
    constexpr Slot(int number, bool ofOutputs = false) : index(number), isOutput(ofOutputs) {}

    int index;
    bool isOutput;
};
inline constexpr Slot output{0, true};
inline constexpr Slot eachInput{-1};
inline constexpr Slot eachOutput{-1, true};

/// One operator on its way to one target.
struct Candidate {
    TensorId at(Slot slot) const;
    const Tensor* tensor(Slot slot) const { return model.findTensor(at(slot)); }
    /// As kernels read it: a scale of 0 unless the tensor has exactly one.
    Grid grid(Slot slot) const;
    /// These two say "SUBJECT is FOUND; TARGET needs NEED".
    Diagnostic& refuse(Code code, Slot slot, std::string found, std::string need);
    Diagnostic& refuseOption(std::string_view field, std::string need);

    /// The target's label.
    std::string_view who;
    const Model& model;
    OpId id;
    /// Read this and not the model's: it may be what a pass would put in its place.
    const Operator& op;
    const OperatorDefinition& definition;
    const Options& options;
    bool isProposed;
    verifier::Problems problems;
};

/// Any function of a `Candidate`. It is kept for as long as the program runs, so a limit is only a pointer,
/// and a table of hundreds compiles to plain calls.
class Limit {
public:
    template <std::invocable<Candidate&> Function>
    Limit(Function function) : function_(keep(std::move(function))) {}

    void check(Candidate& candidate) const { (*function_)(candidate); }

private:
    using Check = std::function<void(Candidate&)>;
    static const Check* keep(Check check);

    const Check* function_;
};
using Limits = std::initializer_list<Limit>;

/// Several as one.
Limit all(std::vector<Limit> limits);
/// The limits hold only where this is true.
Limit where(bool (*holds)(const Candidate&), Limits limits);
/// The limits hold only where the tensor has one of these types.
Limit forTypes(Slot slot, TypeSet types, Limits limits);
/// The target takes it all the same, so verification is silent; but no pass may bring it about.
Limit preferably(Limit limit);
/// What they report gets this note on what to do about it, unless it has one.
Limit advised(std::string_view advice, Limits limits);
/// The target does not check them and computes something else, so they give warnings. `outcome` completes
/// "and otherwise".
Limit tolerated(std::string_view outcome, Limits limits);
void tolerate(Diagnostic& refusal, std::string_view outcome);

/// Its remedy is the nearest of the types that a CAST leads to.
Limit typeIn(Slot slot, TypeSet types);
/// Each row is a combination that a kernel has, with one entry for each slot. The first slot that fits no
/// row left is blamed. Its remedy is FLOAT32 where that fits the slots before it.
Limit typesAre(std::initializer_list<Slot> slots, std::initializer_list<std::initializer_list<TypeSet>> rows);

Limit rankIn(Slot slot, int least, int most);
/// The most dimensions that the inputs may have if their shapes differ.
Limit broadcastsUpTo(int rank);
Limit sizeIs(Slot slot, std::size_t axis, std::int64_t size, std::string_view need);
Limit shapeFits(Slot slot, const std::function<bool(const Candidate&, const Shape&)>& fits,
                std::string_view need);
/// For a constant of integers.
Limit valuesFit(Slot slot, bool (*fits)(const Candidate&, std::int64_t), std::string_view need);

Limit present(Slot slot);
Limit constant(Slot slot);
Limit computed(Slot slot);

/// For a whole number or an enumeration, ends included.
Limit optionIn(std::string_view field, const FieldValue& least, const FieldValue& most);
Limit optionIs(std::string_view field, const FieldValue& value);
/// A warning, for an option that the target reads past although it changes the result.
Limit ignores(std::string_view field);
inline constexpr std::string_view fusedActivationField = "fused_activation_function";

/// One scale or several.
Limit scaled(Slot slot);
// The remedy of these is a scale and zero point that would do.
Limit oneScale(Slot slot);
/// Zero points of 0.
Limit symmetric(Slot slot);
Limit quantizedAs(Slot slot, Slot other);
/// The scale may be off by `tolerance` times itself.
Limit quantizedWith(Slot slot, float scale, std::int64_t zeroPoint, double tolerance = 0);

/// A warning that completes "TARGET loads OPERATOR, but".
Limit caveat(std::string_view text);
/// A warning, for a table of which the kernel reads one row.
Limit readsFirstRow(int slot);

} // namespace circlet::targets
