#include "core/edit/resize/loops.h"

#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/ops/resize/site.h"

#include <algorithm>

namespace circlet::resize {
namespace {

/// Nothing unless the loop has such a subgraph, with an input for each of its values.
std::optional<int> partOf(const Site& site, std::string_view field) {
    const std::int64_t index = site.options().integer(field);
    const bool fits = site.model.hasSubgraph(index) &&
                      site.model.subgraph(static_cast<int>(index)).inputs.size() == site.op.inputs.size();
    return fits ? std::optional(static_cast<int>(index)) : std::nullopt;
}

/// A whole number that the condition compares with, and the input that reads it as a constant.
struct Bound {
    Use use;
    std::int64_t value = 0;
};

std::vector<Bound> boundsOf(const Site& site, int condition, const Subgraph& body) {
    const Model& model = site.model;
    std::vector<Bound> bounds;
    const auto add = [&](Use use) {
        const auto values = constantIntegers(model, tensorAt(model, use), 1);
        if (values && values->size() == 1) {
            bounds.push_back({use, values->front()});
        }
    };
    const auto compares = [&](OpId id) {
        const OperatorDefinition* definition = findDefinition(model, id);
        return definition != nullptr && definition->family == Family::Logic;
    };
    for (const OpId id : model.operators(condition)) {
        for (int slot = 0; compares(id) && slot < 2; ++slot) {
            add({id, slot});
        }
    }
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const bool isCompared =
            std::ranges::any_of(model.consumers(model.subgraph(condition).inputs[slot]), compares, &Use::op);
        if (isCompared && body.outputs[slot] == body.inputs[slot]) {
            add({site.id, static_cast<int>(slot)});
        }
    }
    return bounds;
}

bool picksByComputedIndex(const Model& model, const Use& use) {
    const Opcode opcode = model.opcode(use.op);
    return (opcode == Opcode::GATHER || opcode == Opcode::SLICE || opcode == Opcode::STRIDED_SLICE) &&
           use.slot == 0 && !model.isConstant(model.op(use.op).input(1));
}

/// The dimension that the loop now takes as its number of steps, if it does.
std::optional<Factor> followTripCount(EditCall& call, Site& site, const std::vector<Bound>& bounds,
                                      const Subgraph& body) {
    std::vector<Factor> lengths;
    bool walks = false;
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const bool isWalked =
            std::ranges::any_of(site.model.consumers(body.inputs[slot]),
                                [&](const Use& use) { return picksByComputedIndex(site.model, use); });
        for (const Factor& size : site.sizes(site.op.inputs[slot])) {
            if (size.outdates() && !(size.isBatch() && size.was == 1) &&
                std::ranges::count(lengths, size) == 0) {
                lengths.insert(isWalked && !size.isBatch() ? lengths.begin() : lengths.end(), size);
                walks = walks || isWalked;
            }
        }
    }
    for (const Bound& bound : bounds) {
        const auto twins = site.knowledge.changedFrom(bound.value);
        std::ranges::copy_if(twins, std::back_inserter(lengths),
                             [](const Factor& size) { return !size.isBatch(); });
    }
    const auto countsTo = [&](const Bound& bound, const Factor& size) {
        return bound.value == size.was || (walks && bound.value == size.was - 1);
    };
    const auto length = std::ranges::find_if(lengths, [&](const Factor& size) {
        return std::ranges::any_of(bounds, [&](const Bound& bound) { return countsTo(bound, size); });
    });
    const Reading same{"steps=same", "goes round as often as before"};
    if (length == lengths.end()) {
        site.choose({same}, !walks || bounds.empty());
        return std::nullopt;
    }
    const Reading follows{"steps=follow", fmt::format("steps through a dimension that goes from {} to {}",
                                                      length->was, sizeText(length->is))};
    if (!site.prefers(follows, same, walks)) {
        return std::nullopt;
    }
    if (length->is == dynamicDim) {
        fail("it goes round a constant {} times, so that dimension cannot be dynamic", length->was);
    }
    for (const Bound& bound : bounds) {
        if (countsTo(bound, *length)) {
            const Tensor& old = site.model.tensor(tensorAt(site.model, bound.use));
            setOperand(call, bound.use,
                       Array::ofIntegers(old.type, old.shape, {bound.value + length->is - length->was}));
        }
    }
    return *length;
}

/// A state of zeros gets a row for each batch, and a list of results a place for each step.
std::optional<Dims> followFirstValue(EditCall& call, Site& site, std::size_t slot, TensorId parameter,
                                     const std::optional<Factor>& steps) {
    std::optional<Array> values = smallConstant(site.model, site.op.inputs[slot], maxRepeatedElements);
    if (!values || values->shape() != site.shape(parameter)) {
        return std::nullopt;
    }
    const Shape old = values->shape();
    Dims dims = site.dims(site.op.inputs[slot]);
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        std::optional<Factor> size = site.knowledge.outlook({parameter, axis}).met;
        if (!size && axis == 0 && dims.size() > 1 && steps && steps->was == old[0]) {
            size = steps;
        }
        if (size && size->outdates() && size->was == old[axis]) {
            values = repeatedAlong(*values, axis, Site::staticSize(*size, axis, "first value"));
            if (!values) {
                fail("its value {} starts as a constant that is made for a size of {}", slot, size->was);
            }
            dims[axis] = {*size};
        }
    }
    if (values->shape() == old) {
        return std::nullopt;
    }
    setOperand(call, {site.id, static_cast<int>(slot)}, *values);
    return dims;
}

bool valueFits(const Model& model, const Subgraph& body, std::size_t index) {
    const std::optional<Shape> entering = storedFacts(model, body.inputs[index]).shape;
    const std::optional<Shape> leaving = storedFacts(model, body.outputs[index]).shape;
    return !entering || !leaving || shapesAgree(*entering, *leaving);
}

const Subgraph* bodyOf(const Site& site) {
    const std::optional<int> index = partOf(site, "body_subgraph_index");
    const Subgraph* body = index ? &site.model.subgraph(*index) : nullptr;
    return body != nullptr && body->outputs.size() == body->inputs.size() ? body : nullptr;
}

} // namespace

Rewrite::BySlot<Dims> adaptLoop(EditCall& call, Site& site) {
    const std::optional<int> condition = partOf(site, "cond_subgraph_index");
    const Subgraph* body = bodyOf(site);
    Rewrite::BySlot<Dims> changed;
    if (!condition || body == nullptr) {
        return changed;
    }
    const std::optional<Factor> steps = followTripCount(call, site, boundsOf(site, *condition, *body), *body);
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        if (body->outputs[slot] == body->inputs[slot]) {
            continue;
        }
        if (std::optional<Dims> dims = followFirstValue(call, site, slot, body->inputs[slot], steps)) {
            changed.emplace_back(static_cast<int>(slot), std::move(*dims));
        }
    }
    return changed;
}

void checkLoop(const Site& site) {
    const Subgraph* body = bodyOf(site);
    for (std::size_t i = 0; body != nullptr && i < body->inputs.size(); ++i) {
        if (valueFits(site.model, *body, i) && !valueFits(site.now, *body, i)) {
            fail("its value {} enters the loop as {} and would leave it as {}", i,
                 formatShape(site.now.tensor(body->inputs[i]).dims()),
                 formatShape(site.now.tensor(body->outputs[i]).dims()));
        }
    }
}

} // namespace circlet::resize
