#include "core/targets/kernel_limits.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace circlet::targets {
namespace {

using namespace verifier;

constexpr std::string_view takeItOut = "take the activation out, into an operator of its own";

Limit atMostSlots(int count, bool ofOutputs) {
    return [=](Candidate& candidate) {
        const auto found = std::ssize(ofOutputs ? candidate.op.outputs : candidate.op.inputs);
        if (found > count) {
            Diagnostic& problem = candidate.problems.error(
                Code::TARGET_INPUTS, placeOf(candidate.model, candidate.id), "{} has {}; {} needs at most {}",
                candidate.definition.name, counted(found, ofOutputs ? "output" : "input"), candidate.who,
                count);
            setValues(problem, std::to_string(found), fmt::format("at most {}", count));
            problem.notes = {"in the source, do it in several steps, each with fewer tensors"};
        }
    };
}

bool hasNoGroups(const Candidate& candidate, const Shape& filter) {
    const Tensor* input = candidate.tensor(0);
    return input == nullptr || input->shape.size() != 4 || filter.size() != 4 || input->shape[3] == filter[3];
}

bool changesScale(const Candidate& candidate) {
    const Grid from = candidate.grid(0);
    const Grid to = candidate.grid(output);
    return from.zeroPoint != to.zeroPoint || std::abs(double{from.scale} - to.scale) > 1e-6;
}

bool clamps(const Candidate& candidate) {
    const auto activation = candidate.options.choice<Activation>(fusedActivationField);
    return activation >= Activation::RELU && activation <= Activation::RELU6;
}

bool curves(const Candidate& candidate) {
    const auto activation = candidate.options.choice<Activation>(fusedActivationField);
    return activation == Activation::TANH || activation == Activation::SIGN_BIT;
}

bool fusesTanh(const Candidate& candidate) {
    return candidate.options.choice<Activation>(fusedActivationField) == Activation::TANH;
}

} // namespace

Limit atMostInputs(int count) {
    return atMostSlots(count, false);
}

Limit atMostOutputs(int count) {
    return atMostSlots(count, true);
}

Limit absent(int first, int last, std::string_view need) {
    return [=, text = std::string(need)](Candidate& candidate) {
        for (int slot = first; slot <= last; ++slot) {
            if (candidate.tensor(slot) != nullptr) {
                candidate.refuse(Code::TARGET_INPUTS, slot, "given", text).notes = {
                    "in the source, build the layer without it"};
                return;
            }
        }
    };
}

Limit customCodeIn(std::vector<std::string> codes, std::string_view advice) {
    return [codes = std::move(codes), note = std::string(advice)](Candidate& candidate) {
        const std::string_view code = candidate.model.customCode(candidate.op);
        if (std::ranges::count(codes, code) == 0) {
            candidate.problems
                .error(Code::TARGET_OPERATOR, placeOf(candidate.model, candidate.id),
                       "{} does not have the custom operator {}", candidate.who, printable(code))
                .notes = {note};
        }
    };
}

Limit ranksUpTo(int rank) {
    return
        [inputs = rankIn(eachInput, 0, rank), outputs = rankIn(eachOutput, 0, rank)](Candidate& candidate) {
            const std::size_t before = candidate.problems.list().size();
            inputs.check(candidate);
            if (candidate.problems.list().size() == before) {
                outputs.check(candidate);
            }
        };
}

Limit atMostValues(Slot slot, int count) {
    const auto fits = [count](const Candidate&, const Shape& shape) {
        return elementCount(shape).value_or(0) <= count;
    };
    return advised("in the source, apply the operator several times, each with fewer axes",
                   {shapeFits(slot, fits, "at most " + counted(count, "axis", "axes"))});
}

Limit notNegative(Slot slot) {
    return advised("in the source, count axes from the front, and crop with a slice",
                   {valuesFit(slot, isNotNegative, "values of 0 or more")});
}

Limit equalShapes() {
    const auto fits = [](const Candidate& candidate, const Shape& shape) {
        return candidate.tensor(output) == nullptr ||
               elementCount(shape) == elementCount(candidate.tensor(output)->shape);
    };
    return advised("in the source, give the inputs one shape",
                   {shapeFits(eachInput, fits, "the shape of the output: it does not broadcast here")});
}

Limit ungrouped() {
    return advised("split the channels, convolve each group, and concatenate the results",
                   {shapeFits(1, hasNoGroups, "as many channels as the input has: it knows no groups")});
}

Limit scaleForEachChannel(Slot slot, int axis) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.tensor(slot);
        if (tensor == nullptr || std::ssize(tensor->shape) <= std::max(axis, 0)) {
            return;
        }
        const std::int64_t channels = axis < 0 ? tensor->shape.back() : tensor->shape[std::size_t(axis)];
        const std::int64_t scales = tensor->isQuantized() ? std::ssize(tensor->quantization->scale) : 0;
        if (scales != channels) {
            candidate
                .refuse(Code::TARGET_QUANTIZATION, slot,
                        nameOf(tensor->type) + " with " + counted(scales, "scale"),
                        fmt::format("one for each of its {} channels", channels))
                .notes = {"quantise the weights by channel"};
        }
    };
}

Limit poolsOnOneScale() {
    return forTypes(0, quantizable, {where(changesScale, {quantizedAs(output, 0)})});
}

Limit fusesUpTo(Activation last) {
    return advised(takeItOut, {optionIn(fusedActivationField, Activation::NONE, last)});
}

Limit ignoresCurves() {
    return where(curves, {advised(takeItOut, {ignores(fusedActivationField)})});
}

Limit clampNeedsScale(TypeSet types) {
    return where(clamps, {forTypes(output, types, {oneScale(output)})});
}

Limit fusesClamps() {
    using enum TensorType;
    return all(
        {forTypes(output, {FLOAT32, INT32, INT64}, {fusesUpTo(Activation::RELU6)}),
         forTypes(output, quantizable, {fusesUpTo(Activation::TANH), where(fusesTanh, {ignoresCurves()})})});
}

} // namespace circlet::targets
