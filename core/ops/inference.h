// Checks one operator and works out its outputs.
//
// Nothing here keeps state or depends on the order of operators. An operator is judged by the stored types
// and shapes of its own tensors; the values of a computed shape operand are found by looking back through
// its producers. So an edit calls for another look only at the operators whose tensors changed, at the
// callers of a subgraph whose inputs or outputs changed, and at `dependentsOf` those tensors.
#pragma once

#include "core/model/array.h"
#include "core/ops/definition.h"

#include <limits>

namespace circlet {

/// An element of `TensorFacts::values` that is not known.
inline constexpr std::int64_t unknownValue = std::numeric_limits<std::int64_t>::min();
/// Rules never need the values of a larger tensor.
inline constexpr std::int64_t maxKnownValues = 4096;

/// What is known about a tensor. A default-made one is a tensor about which nothing is.
struct TensorFacts {
    /// False for an omitted input.
    bool present = true;
    bool constant = false;
    std::optional<TensorType> type;
    /// Nothing if even the rank is unknown. May hold `dynamicDim`.
    std::optional<Shape> shape;
    /// The elements of a small integer or BOOL tensor, flat. Some may be `unknownValue`.
    std::optional<std::vector<std::int64_t>> values;
    /// The value of a float tensor of one element.
    std::optional<double> real;
    /// Empty unless it has a scale. On an inferred output, the quantisation that it inherits from an input.
    Shared<Quantization> quantization;

    static TensorFacts omitted() { return {.present = false}; }
    static TensorFacts of(TensorType type, Shape shape) { return {.type = type, .shape = std::move(shape)}; }
    /// With its values, if they are few. Only `Role::Structure` inputs need them.
    static TensorFacts of(const Array& array);

    /// Whether the type and every dimension are known.
    bool isStatic() const { return type && shape && circlet::isStatic(*shape); }
    /// Whether `values` is there and complete.
    bool hasAllValues() const;
};

/// The stored type, shape and quantisation. Takes any id: none gives an omitted input.
TensorFacts storedFacts(const Model& model, TensorId id);
/// The same with values: a small constant's, or those that follow from shapes and constants through
/// SHAPE, slices, PACK, CONCATENATION, arithmetic and their like.
TensorFacts factsWithValues(const Model& model, TensorId id);
/// What the rules need to know about each input of an operator.
std::vector<TensorFacts> inputFacts(const Model& model, const OperatorDefinition& definition,
                                    const Operator& op);

struct Inference {
    /// As many as the operator should have. After an error, or for an unchecked operator, little or
    /// nothing is known about them.
    std::vector<TensorFacts> outputs;
    /// Their places name slots, fields and tensors, but no operator.
    std::vector<Diagnostic> diagnostics;

    /// Null if there is none.
    const Diagnostic* firstError() const;
};

/// Checks the inputs and options of an operator, which need not be in the model, and infers its outputs.
/// With static inputs and the values of the `Role::Structure` ones, the outputs are static too, unless
/// the operator has `Trait::DataDependentShape` or calls subgraphs.
///
/// `op.code` and `op.inputs` are not needed, and `op.outputs` may be empty. The stored outputs are read
/// only for what nothing else says, such as the type that QUANTIZE or CAST gives.
Inference infer(const Model& model, const OperatorDefinition& definition, const Operator& op,
                std::span<const TensorFacts> inputs);
/// The same, with `inputFacts`.
Inference infer(const Model& model, const OperatorDefinition& definition, const Operator& op);
/// For an operator of the model. Without a definition, nothing is known about its outputs.
Inference infer(const Model& model, OpId id);

/// `infer`, and then the outputs in `op.outputs` against the inferred ones: their number, types, shapes
/// and quantisation. Warnings come from here alone. It leaves dangling ids, tensors that are wrong in
/// themselves and subgraph indices to the model's rules.
Inference check(const Model& model, const OperatorDefinition& definition, const Operator& op);
/// The diagnostics of `check`, with their places complete. An operator that has a definition but no
/// rule gets the note `unchecked`, and one without a definition gets nothing.
std::vector<Diagnostic> checkOperator(const Model& model, OpId id);
/// For every operator, in file order.
std::vector<Diagnostic> checkOperators(const Model& model);

/// The operators whose inference may change with this tensor or with its producer: its consumers, and
/// those further on that values or an unknown rank reach. Each is listed once.
std::vector<OpId> dependentsOf(const Model& model, TensorId id);

} // namespace circlet
