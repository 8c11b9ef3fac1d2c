#include "core/quantize/goal.h"

#include "core/edit/operands.h"
#include "core/quantize/fitting.h"

namespace circlet::quantizer {
namespace {

struct Step {
    std::vector<OpId> operators;
    Precision precision = Precision::Float;
    double noise = 0;
    double cost = 0;
};

/// What the step adds in arithmetic and in bytes of weights, where each doubling of the bits doubles both.
double addedCost(const Model& floats, const Plan& plan, const Step& step) {
    double cost = 1;
    for (const OpId id : step.operators) {
        const Precision now = plan.precisionOf(id);
        if (now >= step.precision) {
            continue;
        }
        const auto bytes = [&](TensorType type) {
            return static_cast<double>(storageSize(type, 2).value_or(2)) / 2;
        };
        const Tensor* output = floats.findTensor(floats.op(id).output());
        const std::int64_t work =
            costOf(floats, id).operations + (output != nullptr ? elementCount(output->shape).value_or(0) : 0);
        cost += static_cast<double>(work) * (bytes(plan.scheme->activationType(step.precision)) -
                                             bytes(plan.scheme->activationType(now)));
        if (isLayer(floats, id)) {
            const auto weights =
                static_cast<double>(floats.data(tensorInRole(floats, id, Role::Weights)).size()) /
                sizeof(float);
            cost += weights *
                    (bytes(plan.scheme->weightType(step.precision)) - bytes(plan.scheme->weightType(now)));
        }
    }
    return cost;
}

void take(Plan& plan, const Step& step) {
    std::ranges::for_each(step.operators, [&](OpId id) { raise(plan, id, step.precision); });
}

/// The best value for its cost first. What 16 bits can mend comes before any of it goes to float.
std::vector<Step> orderedSteps(const Study& study, Plan plan) {
    const Scheme& scheme = *plan.scheme;
    std::vector<Step> open;
    for (const NoiseSource& source : study.noise) {
        const bool widens =
            scheme.precision == Precision::Bits8 && (scheme.isOnes || !source.weightsOf.valid());
        open.push_back({operatorsAround(study.floats, source), widens ? Precision::Bits16 : Precision::Float,
                        source.noise});
    }
    std::vector<Step> steps;
    while (!open.empty()) {
        std::ranges::for_each(open, [&](Step& step) { step.cost = addedCost(study.floats, plan, step); });
        const auto best =
            std::ranges::max_element(open, {}, [](const Step& step) { return step.noise / step.cost; });
        take(plan, steps.emplace_back(*best));
        open.erase(best);
    }
    for (const NoiseSource& source : study.noise) {
        steps.push_back({operatorsAround(study.floats, source), Precision::Float});
    }
    return steps;
}

/// A device may have no kernel in float, or in 16 bits, to raise an operator to.
void dropWhatTheTargetRefuses(const Study& study, std::vector<Step>& steps) {
    Plan wide = study.plan;
    if (wide.scheme->needsRanges()) {
        std::ranges::for_each(allOperators(study.floats),
                              [&](OpId id) { raise(wide, id, Precision::Bits16); });
        fitToTarget(study.floats, wide, study.target);
    }
    std::erase_if(steps, [&](const Step& step) {
        return std::ranges::any_of(step.operators, [&](OpId id) {
            const bool becomesFloat = std::max(step.precision, wide.precisionOf(id)) == Precision::Float;
            return becomesFloat && study.plan.precisionOf(id) != Precision::Float &&
                   !isTakenBy(study.floats, id, study.target);
        });
    });
}

} // namespace

std::vector<OpId> operatorsAround(const Model& floats, const NoiseSource& source) {
    std::vector<OpId> ids;
    if (source.weightsOf.valid()) {
        ids.push_back(source.weightsOf);
    }
    for (const TensorId member : source.grid.members) {
        std::ranges::copy(floats.producers(member), std::back_inserter(ids));
        std::ranges::transform(floats.consumers(member), std::back_inserter(ids), &Use::op);
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
}

void raise(Plan& plan, OpId id, Precision precision) {
    if (precision == Precision::Float) {
        plan.keepFloat(id, "the goal needs that");
    } else if (plan.precisionOf(id) < precision) {
        plan.choices[id].precision = precision;
    }
}

Plan planForGoal(const Study& study, const Plan& start, double decibels, const Progress& progress) {
    constexpr std::size_t mostRetractions = 16;
    const auto planOf = [&](std::span<const Step> steps) {
        Plan plan = start;
        std::ranges::for_each(steps, [&](const Step& step) { take(plan, step); });
        return plan;
    };
    double bestMiss = -HUGE_VAL;
    const auto reaches = [&](std::span<const Step> steps) {
        Plan plan = planOf(steps);
        const double reached =
            study.trials->worstDecibels(fitToTarget(study.floats, plan, study.target), progress);
        bestMiss = reached < decibels ? std::max(bestMiss, reached) : bestMiss;
        return reached >= decibels;
    };
    if (reaches({})) {
        return start;
    }
    std::vector<Step> steps = orderedSteps(study, start);
    dropWhatTheTargetRefuses(study, steps);
    if (!reaches(steps)) {
        fail("no choice of precisions reaches {:g} dB with this target and these types of inputs and "
             "outputs; the best is {:.1f} dB",
             decibels, bestMiss);
    }
    std::size_t tooFew = 0;
    while (tooFew + 1 < steps.size()) {
        progress.report("Searching for the goal", 0.5 / static_cast<double>(steps.size() - tooFew));
        const std::size_t count = (tooFew + steps.size()) / 2;
        if (reaches(std::span(steps).first(count))) {
            steps.resize(count);
        } else {
            tooFew = count;
        }
    }
    // The last step may overshoot, and make dear ones before it needless.
    std::ranges::stable_sort(steps, std::greater(), &Step::cost);
    for (std::size_t tries = 0, at = 0; tries < mostRetractions && at < steps.size(); ++tries) {
        progress.report("Searching for the goal", 0.5 + 0.5 * static_cast<double>(tries) / mostRetractions);
        std::vector<Step> fewer = steps;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(at));
        if (reaches(fewer)) {
            steps = std::move(fewer);
        } else {
            ++at;
        }
    }
    Plan plan = planOf(steps);
    fitToTarget(study.floats, plan, study.target);
    if (plan.isAllFloat()) {
        fail("only the float model reaches {:g} dB; the best with a quantised operator was {:.1f} dB",
             decibels, bestMiss);
    }
    return plan;
}

} // namespace circlet::quantizer
