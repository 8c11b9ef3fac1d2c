#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/resize/site.h"

#include <algorithm>

namespace circlet::resize {
namespace {

bool isGrownBatch(const Factor& factor) {
    return factor.isBatch() && factor.growsFromOne();
}

/// With a batch of 1, `1×C` broadcasts as `1×1×1×C` does, and converters drop the RESHAPE between the two.
/// This puts it back, and gives the input's dimensions lined up with the output's.
Dims alignedInput(Site& site, std::size_t slot, const std::vector<Dims>& inputs, std::size_t ignored) {
    const Shape& output = site.shape(site.op.output());
    Dims dims = inputs[slot];
    const std::size_t missing = output.size() - dims.size();
    const auto hasBatchAt = [&](std::size_t fromEnd) {
        return std::ranges::any_of(inputs, [&](const Dims& other) {
            return other.size() == output.size() &&
                   std::ranges::any_of(other[other.size() - fromEnd], isGrownBatch);
        });
    };
    const bool hidesBatch = missing > 0 && dims.size() >= std::max<std::size_t>(ignored, 1) &&
                            output[0] == 1 && isGrownBatch(dims[0][0]) && !hasBatchAt(dims.size());
    dims.insert(dims.begin(), missing, Dim{Factor()});
    if (!hidesBatch) {
        return dims;
    }
    Dims moved = dims;
    moved[0] = {dims[missing][0]};
    moved[missing] = simplified({dims[missing].begin() + 1, dims[missing].end()});
    const Shape shape = newShapeOf(moved);
    const std::string name = site.definition.inputName(slot);
    if (site.choose(
            {{name + "=batch-first", fmt::format("takes its input {} as {}", name, formatShape(shape))},
             {name + "=same", fmt::format("takes it as {}", formatShape(newShapeOf(dims)))}},
            hasBatchAt(output.size())) != 0) {
        return dims;
    }
    site.rewrite.steps.push_back({static_cast<int>(slot), Opcode::RESHAPE,
                                  Array::ofIntegers(TensorType::INT32, {std::ssize(shape)}, shape), shape});
    site.rewrite.output.resize(output.size());
    site.rewrite.output[0] = moved[0];
    return moved;
}

/// Sizes that happen to agree must not pair one dimension with another.
void adaptBroadcast(Site& site, std::size_t ignored) {
    const std::size_t rank = site.shape(site.op.output()).size();
    const auto& ids = site.op.inputs;
    if (ids.size() < 2 || std::ranges::none_of(ids, [&](TensorId id) { return site.changed(id); }) ||
        std::ranges::any_of(ids, [&](TensorId id) { return site.shape(id).size() > rank; })) {
        return;
    }
    std::vector<Dims> inputs;
    std::ranges::transform(ids, std::back_inserter(inputs), [&](TensorId id) { return site.dims(id); });
    std::vector<Factor> met(rank);
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        const Dims dims = alignedInput(site, slot, inputs, ignored);
        for (std::size_t axis = 0; axis + ignored < rank; ++axis) {
            const Factor size = productOf(dims[axis]);
            const Factor& other = met[axis];
            if (size.wasDynamic || (size.was == 1 && size.is == 1)) {
                continue;
            }
            const bool grew = size.growsFromOne() || other.growsFromOne();
            if (other != Factor() && grew && (size.was != other.was || size.isBatch() != other.isBatch())) {
                fail("in dimension {} a size that goes from {} to {} would meet an unrelated one that goes "
                     "from "
                     "{} to {}",
                     axis, size.was, sizeText(size.is), other.was, sizeText(other.is));
            }
            met[axis] = size;
        }
    }
    const auto batchesOf = [&](const Dims& dims) {
        return std::ranges::count_if(dims, [](const Dim& dim) { return isGrownBatch(productOf(dim)); });
    };
    if (std::ranges::count_if(met, isGrownBatch) > 1 &&
        std::ranges::all_of(inputs, [&](const Dims& dims) { return batchesOf(dims) <= 1; })) {
        site.assume("batch=pairs", "pairs each row of the batch with every other");
    }
}

/// Converters fold the 1/N of a mean into the weights that follow.
void doubtSum(Site& site) {
    const Terms terms = site.knowledge.termsOf(site.input);
    if (terms.kind != Terms::Kind::Sum || !terms.count.outdates()) {
        return;
    }
    const Factor& count = terms.count;
    std::vector<Reading> readings{
        {"input=sum",
         fmt::format("reads a sum of {} values, where it read one of {}", sizeText(count.is), count.was)}};
    if (count.is > 0 && site.model.tensor(site.input).type == TensorType::FLOAT32) {
        readings.push_back({"input=mean", fmt::format("has the 1/{} of a mean in its weights", count.was)});
    }
    if (site.choose(readings, false) == 1) {
        const double gain = static_cast<double>(count.was) / static_cast<double>(count.is);
        site.rewrite.steps.push_back({site.definition.slotOf(Role::Data), Opcode::MUL,
                                      Array::filled(TensorType::FLOAT32, {}, gain),
                                      site.now.tensor(site.input).dims()});
    }
}

[[noreturn]] void refuseWeights(const Factor& size) {
    fail("its weights are made for a last dimension of {}, not {}", size.was, sizeText(size.is));
}

} // namespace

void adaptElementWise(Site& site) {
    adaptBroadcast(site, 0);
    followSpreadingConstants(site);
    followDerivedNumbers(site);
}

void adaptMatrixProduct(Site& site) {
    adaptBroadcast(site, 2);
    const std::vector<Factor> sizes = site.sizes(site.op.input(0));
    if (sizes.size() >= 2) {
        site.rewrite.terms.count = sizes[sizes.size() - (site.options().flag("adjoint_lhs") ? 2 : 1)];
    }
    if (site.model.isConstant(site.op.input(1))) {
        doubtSum(site);
    }
}

/// Inference would accept some such changes, as a larger batch or as groups, and compute nonsense.
void checkWeightsStillFit(Site& site) {
    const int slot = site.definition.slotOf(Role::Weights);
    const TensorId weights = site.op.input(static_cast<std::size_t>(slot));
    if (slot < 0 || site.model.isInput(weights) || site.changed(weights)) {
        return;
    }
    if (const Dims* dims = site.knowledge.changedDims(site.input);
        dims != nullptr && productOf(dims->back()).outdates()) {
        refuseWeights(productOf(dims->back()));
    }
    doubtSum(site);
}

/// Its input is flattened to rows as long as the weights are wide.
void adaptFullyConnected(Site& site) {
    checkWeightsStillFit(site);
    const Shape& weights = site.shape(site.operand("weights"));
    if (!site.changed(site.input) || weights.size() != 2 || site.changed(site.operand("weights"))) {
        return;
    }
    Dim rows;
    for (const Dim& dim : site.dims(site.input)) {
        rows.insert(rows.end(), dim.begin(), dim.end());
    }
    Factor row;
    for (; !rows.empty() && row.was < weights[1]; rows.pop_back()) {
        row = rows.back() * row;
    }
    if (row.outdates() && (row.was == weights[1] || !row.isBatch())) {
        refuseWeights(row);
    }
    if (row.was != weights[1] || site.shape(site.op.output()).size() != 2) {
        return;
    }
    const auto isNewLength = [](const Factor& factor) { return factor.growsFromOne() && !factor.isBatch(); };
    if (site.shape(site.input).size() > 2 && std::ranges::any_of(rows, isNewLength)) {
        site.assume("rows=more",
                    "works on each place of a dimension that was 1, and not on all of them flattened");
    }
    site.rewrite.output = {simplified(rows), {}};
}

/// Recurrent operators keep a row of state for each batch.
void adaptRecurrent(Site& site) {
    const std::vector<Factor> sizes = site.sizes(site.input);
    const std::size_t axis = site.options().has("time_major") && site.options().flag("time_major") ? 1 : 0;
    if (axis >= sizes.size() || !sizes[axis].changes()) {
        return;
    }
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const Tensor* state = site.model.findTensor(site.op.inputs[slot]);
        if (state != nullptr && state->isVariable && !state->shape.empty() &&
            state->shape[0] == sizes[axis].was) {
            Shape dims = state->dims();
            dims[0] = Site::staticSize(sizes[axis], axis, "state");
            site.rewrite.variables.emplace_back(static_cast<int>(slot), dims);
        }
    }
}

} // namespace circlet::resize
