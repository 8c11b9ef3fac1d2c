// Reads FLOAT32 arithmetic whatever the order in which a converter wrote it. These look only through
// tensors that a single operator reads, so that a fusion leaves nothing of its pattern behind.
#pragma once

#include "core/model/constants.h"
#include "core/ops/definition.h"

#include <array>

namespace circlet {

/// A model as patterns see it.
class GraphReader {
public:
    /// `excluded` goes by the slots of operators, and may be shorter.
    GraphReader(const Model& model, const std::vector<bool>& excluded)
        : model_(&model), excluded_(excluded) {}

    const Model& model() const { return *model_; }
    /// Whether the operator exists, and is not excluded.
    bool inScope(OpId id) const {
        return model().contains(id) && (id.slot() >= excluded_.size() || !excluded_[id.slot()]);
    }
    /// `noOpcode` for an operator that is not in scope.
    Opcode opcode(OpId id) const { return inScope(id) ? model().opcode(id) : noOpcode; }
    bool is(OpId id, std::initializer_list<Opcode> opcodes) const;
    TensorId input(OpId id, std::size_t slot = 0) const { return model().op(id).input(slot); }
    TensorId output(OpId id) const { return model().op(id).output(); }
    const Options& options(OpId id) const { return effectiveOptions(model(), id); }
    bool hasActivation(OpId id) const { return fusedActivation(model(), id) != Activation::NONE; }
    Shape dims(TensorId id) const { return model().tensor(id).dims(); }
    bool isFloat32(TensorId id) const {
        return model().contains(id) && model().tensor(id).type == TensorType::FLOAT32;
    }
    /// None unless it is in scope.
    OpId producer(TensorId id) const;
    /// The same, and only if a single operator reads the tensor and it is no output.
    OpId privateProducer(TensorId id) const;
    std::optional<std::vector<std::int64_t>> integers(TensorId id) const {
        return constantIntegers(model(), id);
    }
    /// The value of a constant that is not quantised and whose elements are all equal.
    std::optional<double> uniformValue(TensorId id) const;

protected:
    const Model* model_;

private:
    const std::vector<bool>& excluded_;
};

/// `scale` times the `factors`, divided by the `divisors`.
struct Product {
    double scale = 1;
    std::vector<TensorId> factors;
    std::vector<TensorId> divisors;
};

/// What a MUL, DIV, SQUARE or POW computes, with the like operators before it taken apart. Nothing for
/// other operators and types, or with a fused activation.
std::optional<Product> productAt(const GraphReader& graph, OpId id);

/// The coefficients of 1, x, x² and x³.
using Cubic = std::array<double, 4>;
/// Whether the tensor is this polynomial in `x`.
bool isCubic(const GraphReader& graph, TensorId id, TensorId x, const Cubic& expected);
/// The same for what an operator computes before its fused activation.
bool computesCubic(const GraphReader& graph, OpId id, TensorId x, const Cubic& expected);

/// Converters print constants with as few as four digits.
bool isNear(double value, double expected);

struct WithConstant {
    TensorId other;
    double value = 0;
};
/// For an operator of this opcode without a fused activation, one of whose two inputs is a uniform constant.
std::optional<WithConstant> withConstant(const GraphReader& graph, OpId id, Opcode opcode);

/// Whether the operator is a MEAN over exactly these axes that keeps its dimensions.
bool isMeanOver(const GraphReader& graph, OpId id, const std::vector<std::int64_t>& axes);

/// x / sqrt(`variance` + `epsilon`), times `gain` if there is one.
struct Normalizing {
    TensorId x;
    TensorId gain;
    /// A MEAN.
    OpId variance;
    double epsilon = 0;
};
/// The inverse root may be a RSQRT, a division by a SQRT, or a POW. The gain is a constant. Without `x`, the
/// operator computes only the factor.
std::optional<Normalizing> normalizingAt(const GraphReader& graph, OpId id);

/// A FLOAT32 constant that varies along its last dimension alone, as one value for each channel.
std::optional<std::vector<float>> channelValues(const GraphReader& graph, TensorId id, const Shape& dims);

} // namespace circlet
