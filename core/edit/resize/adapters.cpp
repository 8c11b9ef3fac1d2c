#include "core/edit/resize/adapters.h"

#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"

#include <algorithm>
#include <array>

namespace circlet::resize {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr std::int64_t maxRepeatedElements = 1 << 20;

/// An operator whose main input has changed its size but not its rank.
struct Site {
    EditCall& call;
    OpId id;
    const OperatorDefinition& definition;
    /// As it was, so that a second visit gives the same result.
    const Operator& op;
    std::span<const Growth> growths;
    /// The input's stored shape before, and its dimensions now.
    Shape was;
    Shape is;

    const Options& options() const { return effectiveOptions(definition, op); }
    bool changed(std::size_t axis) const { return axis < was.size() && was[axis] != is[axis]; }
    TensorId operand(std::string_view name) const {
        return op.input(static_cast<std::size_t>(definition.slotOf(name)));
    }
    /// Empty unless it is a constant.
    Integers read(std::string_view name) const {
        return constantIntegers(call.before(), operand(name)).value_or(Integers());
    }

    void write(std::string_view name, const Integers& values) const {
        if (values != read(name)) {
            const Tensor& old = call.before().tensor(operand(name));
            setOperand(call, {id, definition.slotOf(name)}, Array::ofIntegers(old.type, old.shape, values));
        }
    }

    std::int64_t staticSize(std::size_t axis, std::string_view name) const {
        if (is[axis] == dynamicDim) {
            fail("its {} is a constant, so dimension {} cannot be dynamic", name, axis);
        }
        return is[axis];
    }

    std::int64_t scaled(std::int64_t size, std::size_t axis, std::string_view name) const {
        const std::int64_t product = size * staticSize(axis, name);
        if (was[axis] <= 0 || product % was[axis] != 0) {
            fail("its {} of {} cannot follow a dimension that goes from {} to {}", name, size, was[axis],
                 is[axis]);
        }
        return product / was[axis];
    }
};

bool feedsWeights(const Model& model, TensorId id) {
    return std::ranges::any_of(model.consumers(id), [&](const Use& use) {
        return use.slot == 0 && model.opcode(use.op) == Opcode::FULLY_CONNECTED;
    });
}

void turnIntoTranspose(const Site& site, const Shape& permutation) {
    Operator op = site.call.model().op(site.id);
    op.code = site.call.editor().codeFor(Opcode::TRANSPOSE);
    setOptionsTable(op, definitionOf(Opcode::TRANSPOSE).initialOptions);
    setWithoutLeftovers(site.call.editor(), site.id, std::move(op));
    setOperand(site.call, {site.id, 1},
               Array::ofIntegers(TensorType::INT32, {std::ssize(permutation)}, permutation));
    site.call.addNote(fmt::format("{} only moved a dimension of size 1, so it is a TRANSPOSE now",
                                  objectName(site.call.before(), Object::of(site.id))));
}

void adaptReshape(const Site& site) {
    const bool byOption = site.operand("shape").isNone();
    const Integers old = byOption ? site.options().integers("new_shape") : site.read("shape");
    const Tensor* output = site.call.before().findTensor(site.op.output());
    if (output == nullptr || (!byOption && !site.call.before().isConstant(site.operand("shape")))) {
        return;
    }
    if (const std::optional<Shape> permutation = hiddenPermutation(site.was, site.is, output->shape)) {
        turnIntoTranspose(site, *permutation);
        return;
    }
    Shape target = reshapeTarget(site.was, site.is, output->shape, site.growths,
                                 feedsWeights(site.call.before(), site.op.output()));
    const auto unknowns = std::ranges::count(target, dynamicDim);
    if (unknowns > 1) {
        fail("it would have to give {}, and a constant shape can leave only one size open",
             formatShape(target));
    }
    for (std::size_t axis = 0; unknowns == 0 && old.size() == target.size() && axis < old.size(); ++axis) {
        target[axis] = old[axis] == dynamicDim ? dynamicDim : target[axis];
    }
    if (target != old && byOption) {
        site.call.editor().changeOperator(site.id, [&](Operator& op) {
            op.options = Options("ReshapeOptions", {{"new_shape", target}});
        });
    } else if (target != old) {
        const TensorType type = site.call.before().tensor(site.operand("shape")).type;
        setOperand(site.call, {site.id, site.definition.slotOf("shape")},
                   Array::ofIntegers(type, {std::ssize(target)}, target));
    }
}

void adaptTransposedConvolution(const Site& site) {
    constexpr std::array<std::string_view, 3> strides{"stride_d", "stride_h", "stride_w"};
    Integers shape = site.read("output_shape");
    for (std::size_t axis = 0;
         shape.size() == site.was.size() && shape.size() <= 5 && axis + 1 < shape.size(); ++axis) {
        if (site.changed(axis)) {
            const std::int64_t step =
                axis == 0 ? 1 : site.options().integer(strides.at(axis + 4 - shape.size()));
            shape[axis] += (site.staticSize(axis, "output_shape") - site.was[axis]) * step;
        }
    }
    site.write("output_shape", shape);
}

void adaptImageResize(const Site& site) {
    Integers size = site.read("size");
    for (std::size_t i = 0; i < size.size(); ++i) {
        size[i] = site.changed(i + 1) ? site.scaled(size[i], i + 1, "size") : size[i];
    }
    site.write("size", size);
}

void adaptBroadcast(const Site& site) {
    Integers shape = site.read("shape");
    for (std::size_t axis = 0; shape.size() >= site.was.size() && axis < site.was.size(); ++axis) {
        std::int64_t& size = shape[shape.size() - site.was.size() + axis];
        size = site.changed(axis) && size == site.was[axis] ? site.staticSize(axis, "shape") : size;
    }
    site.write("shape", shape);
}

/// A slice that reached the end of a dimension goes on doing so.
void adaptSlice(const Site& site) {
    const Integers begin = site.read("begin");
    Integers size = site.read("size");
    for (std::size_t axis = 0; axis < std::min(begin.size(), size.size()); ++axis) {
        if (site.changed(axis) && size[axis] >= 0 &&
            size[axis] == site.was[axis] - std::max<std::int64_t>(begin[axis], 0)) {
            size[axis] = site.is[axis] == dynamicDim ? -1 : site.is[axis] - begin[axis];
        }
    }
    site.write("size", size);
}

void adaptStridedSlice(const Site& site) {
    constexpr std::size_t maskBits = 32;
    Integers end = site.read("end");
    const auto masked = [&](std::string_view mask, std::size_t entry) {
        return (site.options().integer(mask) >> entry & 1) != 0;
    };
    std::size_t axis = 0;
    for (std::size_t entry = 0; entry < std::min(end.size(), maskBits) && !masked("ellipsis_mask", entry);
         ++entry) {
        if (masked("new_axis_mask", entry)) {
            continue;
        }
        if (site.changed(axis) && end[entry] == site.was[axis] && !masked("end_mask", entry) &&
            !masked("shrink_axis_mask", entry)) {
            end[entry] = site.is[axis] == dynamicDim ? INT32_MAX : site.is[axis];
        }
        ++axis;
    }
    site.write("end", end);
}

void adaptSplit(const Site& site) {
    const Integers axes = site.read("axis");
    const std::optional<int> axis =
        axes.size() == 1 ? normalizedAxis(axes[0], site.was.size()) : std::nullopt;
    if (!axis || !site.changed(static_cast<std::size_t>(*axis))) {
        return;
    }
    Integers sizes = site.read("size_splits");
    if (std::ranges::count(sizes, -1) == 0) {
        for (std::int64_t& size : sizes) {
            size = site.scaled(size, static_cast<std::size_t>(*axis), "size_splits");
        }
        site.write("size_splits", sizes);
    }
}

/// A constant that is joined to each row, such as a class token, is repeated for the new rows.
void adaptConcatenation(const Site& site) {
    const std::optional<int> joined = normalizedAxis(site.options().integer("axis"), site.was.size());
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const std::optional<Array> values =
            smallConstant(site.call.before(), site.op.inputs[slot], maxRepeatedElements);
        if (!values || values->shape().size() != site.was.size()) {
            continue;
        }
        Shape shape = values->shape();
        Shape strides = stridesOf(shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (site.changed(axis) && shape[axis] == 1 && joined != static_cast<int>(axis)) {
                shape[axis] = site.staticSize(axis, "other input");
                strides[axis] = 0;
            }
        }
        if (shape != values->shape()) {
            setOperand(site.call, {site.id, static_cast<int>(slot)}, values->strided(shape, strides));
        }
    }
}

/// A dilated convolution pads its input to a multiple of the block, and crops the same amount afterwards.
void adaptSpaceToBatch(const Site& site) {
    const Integers block = site.read("block_shape");
    Integers paddings = site.read("paddings");
    for (std::size_t i = 0; i < block.size() && paddings.size() == 2 * block.size(); ++i) {
        if (site.changed(i + 1) && block[i] > 0) {
            const std::int64_t padded =
                site.staticSize(i + 1, "paddings") + paddings[2 * i] + paddings[2 * i + 1];
            paddings[2 * i + 1] += (block[i] - padded % block[i]) % block[i];
        }
    }
    site.write("paddings", paddings);
}

void adaptBatchToSpace(const Site& site) {
    constexpr int farthestPartner = 8;
    const Model& model = site.call.model();
    OpId partner = model.producer(site.op.input(0));
    for (int i = 0;
         i < farthestPartner && partner.valid() && model.opcode(partner) != Opcode::SPACE_TO_BATCH_ND; ++i) {
        partner = model.producer(model.op(partner).input(0));
    }
    if (!partner.valid() || model.opcode(partner) != Opcode::SPACE_TO_BATCH_ND) {
        return;
    }
    const auto paddingsIn = [&](const Model& version) {
        return constantIntegers(version, version.op(partner).input(2)).value_or(Integers());
    };
    const Integers was = paddingsIn(site.call.before());
    const Integers is = paddingsIn(model);
    Integers crops = site.read("crops");
    for (std::size_t i = 0; i < crops.size() && was.size() == crops.size() && is.size() == crops.size();
         ++i) {
        crops[i] += is[i] - was[i];
    }
    site.write("crops", crops);
}

/// A window as large as the image is a global pooling, and stays one.
void adaptPooling(const Site& site) {
    const Options& options = site.options();
    const Tensor* output = site.call.before().findTensor(site.op.output());
    if (site.was.size() != 4 || !(site.changed(1) || site.changed(2)) ||
        !site.op.options.has("filter_height") || options.integer("filter_height") != site.was[1] ||
        options.integer("filter_width") != site.was[2] || output == nullptr ||
        output->shape != Shape{site.was[0], 1, 1, site.was[3]}) {
        return;
    }
    site.call.editor().changeOperator(site.id, [&](Operator& op) {
        op.options.set("filter_height", site.staticSize(1, "window"));
        op.options.set("filter_width", site.staticSize(2, "window"));
        op.options.set("stride_h", site.is[1]);
        op.options.set("stride_w", site.is[2]);
    });
}

/// Recurrent operators keep a row of state for each batch.
void adaptState(const Site& site) {
    const std::size_t axis = site.options().has("time_major") && site.options().flag("time_major") ? 1 : 0;
    for (std::size_t slot = 0; site.changed(axis) && slot < site.op.inputs.size(); ++slot) {
        const Tensor* state = site.call.before().findTensor(site.op.inputs[slot]);
        if (state != nullptr && state->isVariable && !state->shape.empty() &&
            state->shape[0] == site.was[axis]) {
            Shape dims = state->dims();
            dims[0] = site.staticSize(axis, "state");
            site.call.editor().changeTensor(site.op.inputs[slot],
                                            [&](Tensor& tensor) { tensor.setDims(dims); });
        }
    }
}

/// Inference would accept some such changes, as a larger batch or as groups, and compute nonsense.
void checkWeightsStillFit(const Site& site) {
    const Family family = site.definition.family;
    const int slot = site.definition.slotOf(Role::Weights);
    if ((family == Family::Convolution || family == Family::Matrix) && slot >= 0 &&
        site.changed(site.was.size() - 1) &&
        !site.call.model().isInput(site.op.input(static_cast<std::size_t>(slot)))) {
        fail("its weights are made for a last dimension of {}, not {}", site.was.back(),
             formatShape(std::span(site.is).last(1)));
    }
}

TensorId resizedDataInput(const EditCall& call, const OperatorDefinition& definition, const Operator& op) {
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const TensorId id = op.inputs[slot];
        const Operand* operand = definition.input(slot);
        if (operand != nullptr && operand->role == Role::Data && call.model().contains(id) &&
            !call.before().isConstant(id) &&
            call.before().tensor(id).dims() != call.model().tensor(id).dims()) {
            return id;
        }
    }
    return {};
}

struct Adapter {
    Opcode opcode;
    void (*adapt)(const Site&);
};

constexpr auto adapters = std::to_array<Adapter>({
    {Opcode::RESHAPE, adaptReshape},
    {Opcode::TRANSPOSE_CONV, adaptTransposedConvolution},
    {Opcode::CONV_3D_TRANSPOSE, adaptTransposedConvolution},
    {Opcode::RESIZE_BILINEAR, adaptImageResize},
    {Opcode::RESIZE_NEAREST_NEIGHBOR, adaptImageResize},
    {Opcode::BROADCAST_TO, adaptBroadcast},
    {Opcode::SLICE, adaptSlice},
    {Opcode::STRIDED_SLICE, adaptStridedSlice},
    {Opcode::SPLIT_V, adaptSplit},
    {Opcode::CONCATENATION, adaptConcatenation},
    {Opcode::SPACE_TO_BATCH_ND, adaptSpaceToBatch},
    {Opcode::BATCH_TO_SPACE_ND, adaptBatchToSpace},
    {Opcode::AVERAGE_POOL_2D, adaptPooling},
    {Opcode::MAX_POOL_2D, adaptPooling},
    {Opcode::L2_POOL_2D, adaptPooling},
});

} // namespace

void adaptOperator(EditCall& call, OpId id, std::span<const Growth> growths) {
    const Model& old = call.before();
    const OperatorDefinition* definition = findDefinition(old, id);
    const TensorId input =
        definition != nullptr ? resizedDataInput(call, *definition, old.op(id)) : TensorId();
    if (!input.valid()) {
        return;
    }
    const Site site{call,
                    id,
                    *definition,
                    old.op(id),
                    growths,
                    old.tensor(input).shape,
                    call.model().tensor(input).dims()};
    if (site.was.size() != site.is.size()) {
        return;
    }
    checkWeightsStillFit(site);
    adaptState(site);
    const auto* const adapter = std::ranges::find(adapters, definition->opcode, &Adapter::opcode);
    if (adapter != adapters.end()) {
        adapter->adapt(site);
    }
}

} // namespace circlet::resize
