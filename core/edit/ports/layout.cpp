#include "core/edit/ports/layout.h"

#include "core/edit/ports/record.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"

namespace circlet::ports {
namespace {

using Permutation = std::vector<std::int64_t>;

std::optional<int> axisByGraph(const Model& model, Side side, TensorId id) {
    constexpr int farthestLook = 16;
    // For each dimension of the tensor that was reached, that of the port.
    Permutation axes{0, 1, 2, 3};
    for (int distance = 0;
         distance < farthestLook && model.contains(id) && model.tensor(id).shape.size() == 4; ++distance) {
        const std::vector<OpId> neighbours = operatorsAt(model, side, id);
        const OpId next = neighbours.empty() ? OpId() : neighbours[0];
        const OperatorDefinition* definition = next.valid() ? findDefinition(model, next) : nullptr;
        if (definition == nullptr) {
            break;
        }
        if (definition->family == Family::Convolution || definition->family == Family::Pooling) {
            return axes[3] == 1 || axes[3] == 3 ? std::optional(static_cast<int>(axes[3])) : std::nullopt;
        }
        if (const auto permutation = permutationAt(model, next); permutation && permutation->size() == 4) {
            const Permutation old = axes;
            for (std::size_t axis = 0; axis < 4; ++axis) {
                const auto source = static_cast<std::size_t>((*permutation)[axis]);
                axes[side == Side::Inputs ? axis : source] = old[side == Side::Inputs ? source : axis];
            }
        } else if (!definition->has(Trait::ElementWise) && definition->family != Family::Quantization &&
                   definition->opcode != Opcode::PAD && definition->opcode != Opcode::PADV2 &&
                   definition->opcode != Opcode::REVERSE_V2) {
            break;
        }
        const Operator& op = model.op(next);
        id = side == Side::Inputs ? op.output() : op.input(model.isConstant(op.input(0)) ? 1 : 0);
    }
    return std::nullopt;
}

} // namespace

int channelAxisOf(const Model& model, Side side, TensorId id) {
    const Shape dims = model.tensor(id).dims();
    if (dims.size() != 4) {
        return static_cast<int>(dims.size()) - 1;
    }
    if (const int recorded = recordOf(model, side, id).axis; recorded == 1 || recorded == 3) {
        return recorded;
    }
    const auto isUsual = [](std::int64_t channels) { return channels == 1 || channels == 3; };
    return axisByGraph(model, side, id).value_or(isUsual(dims[1]) && !isUsual(dims[3]) ? 1 : 3);
}

Permutation permutationOfTurns(int turns) {
    Permutation permutation{0, 1, 2, 3};
    std::rotate(permutation.begin() + 1, permutation.begin() + 1 + (turns % 3 + 3) % 3, permutation.end());
    return permutation;
}

std::optional<Permutation> permutationAt(const Model& model, OpId id) {
    if (!id.valid() || model.opcode(id) != Opcode::TRANSPOSE) {
        return std::nullopt;
    }
    std::optional<Permutation> permutation = constantIntegers(model, model.op(id).input(1));
    for (std::size_t index = 0; permutation && index < permutation->size(); ++index) {
        const std::optional<int> axis = normalizedAxis((*permutation)[index], permutation->size());
        if (!axis) {
            return std::nullopt;
        }
        (*permutation)[index] = *axis;
    }
    return permutation;
}

Array reversedAlong(const Array& values, int axis) {
    if (values.size() == 0) {
        return values;
    }
    Shape strides = stridesOf(values.shape());
    std::int64_t& stride = strides.at(static_cast<std::size_t>(axis));
    const std::int64_t last = (values.shape()[static_cast<std::size_t>(axis)] - 1) * stride;
    stride = -stride;
    return values.strided(values.shape(), strides, last);
}

void changeLayout(Port& port, bool toChannelsLast) {
    const Model& model = port.model();
    PortRecord record = recordOf(model, port.side(), port.id());
    const int turns = toChannelsLast ? 1 : 2;
    const int inwards = port.side() == Side::Inputs ? -turns : turns;
    const OpId neighbour = port.neighbour();
    if (permutationAt(model, neighbour) == permutationOfTurns(-inwards) &&
        quantized::encodingOf(model, model.op(neighbour).input(0)) ==
            quantized::encodingOf(model, model.op(neighbour).output())) {
        port.absorb(neighbour);
    } else {
        const TensorId permutation = port.constant(
            "permutation", Array::ofIntegers(TensorType::INT32, {4}, permutationOfTurns(inwards)));
        port.insert(Opcode::TRANSPOSE, {permutation}, toChannelsLast ? "nchw" : "nhwc", [&](Tensor& tensor) {
            tensor.shape = reordered(tensor.shape, permutationOfTurns(turns));
            tensor.shapeSignature = reordered(tensor.shapeSignature, permutationOfTurns(turns));
        });
    }
    record.turns = (record.turns + turns) % 3;
    record.axis = toChannelsLast ? 3 : 1;
    storeRecord(port.editor(), port.side(), port.id(), record);
}

} // namespace circlet::ports
