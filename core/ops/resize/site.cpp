#include "core/ops/resize/site.h"

#include "core/base/error.h"
#include "core/ops/inference.h"

#include <algorithm>

namespace circlet::resize {

bool Rewrite::changesOperator() const {
    return !integers.empty() || !constants.empty() || !gains.empty() || !variables.empty() ||
           !options.empty() || !steps.empty() || !permutation.empty();
}

Site::Site(const Model& stored, const Model& edited, const OperatorDefinition& described, OpId subject,
           Knowledge& known)
    : Links(stored, described, stored.op(subject)), now(edited), id(subject), knowledge(known) {}

Dims Site::dims(TensorId tensor) const {
    if (const Dims* tracked = knowledge.changedDims(tensor)) {
        return *tracked;
    }
    return model.contains(tensor) ? storedDims(model.tensor(tensor)) : Dims();
}

std::vector<Factor> Site::sizes(TensorId tensor) const {
    std::vector<Factor> all;
    for (const Dim& dim : dims(tensor)) {
        all.push_back(productOf(dim));
    }
    return all;
}

Integers Site::read(std::string_view name) const {
    return factsWithValues(now, operand(name)).values.value_or(Integers());
}

std::vector<bool> Site::numbers(std::string_view name) const {
    const Integers is = read(name);
    const Integers was = factsWithValues(model, operand(name)).values.value_or(Integers());
    std::vector<bool> plain(is.size());
    for (std::size_t i = 0; i < std::min(is.size(), was.size()); ++i) {
        plain[i] = is[i] == was[i] && is[i] != unknownValue;
    }
    return plain;
}

void Site::write(std::string_view name, const Integers& values) {
    if (values != read(name)) {
        rewrite.integers.emplace_back(definition.slotOf(name), values);
    }
}

std::int64_t Site::staticSize(const Factor& size, std::size_t axis, std::string_view where) {
    if (size.is == dynamicDim) {
        fail("its {} is a constant, so dimension {} cannot be dynamic", where, axis);
    }
    return size.is;
}

std::size_t Site::chooseSize(std::size_t outputAxis, const std::vector<Reading>& readings, bool tells) {
    const Outlook later = outlook(outputAxis);
    std::optional<std::int64_t> wanted;
    if (later.same) {
        wanted = later.same->is;
    } else if (later.has(Hint::Pinned)) {
        wanted = shape(op.output())[outputAxis];
    }
    const bool anyFits =
        std::ranges::any_of(readings, [&](const Reading& each) { return each.size == wanted; });
    std::vector<Reading> fitting;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < readings.size(); ++i) {
        const bool isRepeat = std::ranges::count(fitting, readings[i].answer, &Reading::answer) > 0;
        if (!isRepeat && (!anyFits || readings[i].size == wanted)) {
            fitting.push_back(readings[i]);
            places.push_back(i);
        }
    }
    // Weights that ask for the old size may be what is out of date, so they alone settle nothing.
    const bool isSettled = anyFits && fitting.size() == 1 && (later.same || places[0] == 0);
    return places[choose(fitting, isSettled || (tells && places[0] == 0))];
}

void doubtConstants(Site& site) {
    if (std::ranges::none_of(site.op.inputs, [&](TensorId id) { return site.changed(id); })) {
        return;
    }
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const Operand* operand = site.definition.input(slot);
        if (operand != nullptr && operand->isIndex() && site.model.isConstant(site.op.inputs[slot])) {
            site.assume(fmt::format("{}=same", operand->name),
                        fmt::format("keeps its constant {}, whatever the size", operand->name));
        }
    }
}

void refuseNewValue(Site& site) {
    if (site.changed(site.operand("value"))) {
        fail("a variable keeps its shape from one run to the next, and its first value is made for the old "
             "one");
    }
}

} // namespace circlet::resize
