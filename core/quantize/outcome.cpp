#include "core/quantize/outcome.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/quantize/fitting.h"
#include "core/quantize/goal.h"

namespace circlet::quantizer {
namespace {

/// Below this, classifiers begin to change their answers often.
constexpr double poor = 15;

void widenWithProducers(const Model& floats, Plan& plan, std::span<const OpId> ids) {
    std::vector<OpId> waiting(ids.begin(), ids.end());
    for (std::size_t next = 0; next < waiting.size(); ++next) {
        const OpId id = waiting[next];
        if (plan.precisionOf(id) == Precision::Float) {
            continue;
        }
        raise(plan, id, Precision::Bits16);
        for (const std::size_t slot : valueSlots(floats, id)) {
            const OpId producer = floats.producer(floats.op(id).input(slot));
            if ((next < ids.size() || copiesNumbers(floats, id)) &&
                plan.precisionOf(producer) == Precision::Bits8) {
                waiting.push_back(producer);
            }
        }
    }
}

bool leadsToOutput(const Model& model, TensorId id) {
    return model.isOutput(id) || std::ranges::any_of(model.consumers(id), [&](const Use& use) {
               return hasTrait(model, use.op, Trait::MovesData) &&
                      leadsToOutput(model, model.op(use.op).output());
           });
}

/// Detectors put boxes of hundreds of pixels beside scores below 1, which one scale would round to nothing.
void keepUnlikeOutputsApart(const Model& floats, Plan& plan, TensorType outputType,
                            std::vector<std::string>& warnings) {
    constexpr double unlike = 8;
    for (const OpId id : allOperators(floats)) {
        if (floats.opcode(id) != Opcode::CONCATENATION || plan.precisionOf(id) != Precision::Bits8) {
            continue;
        }
        const Range& whole = plan.ranges.at(floats.op(id).output());
        const auto isCrushed = [&](TensorId input) {
            return plan.ranges.contains(input) &&
                   plan.ranges.at(input).united({}).width() * unlike < whole.width();
        };
        if (std::ranges::none_of(floats.op(id).inputs, isCrushed) ||
            !leadsToOutput(floats, floats.op(id).output())) {
            continue;
        }
        if (outputType == TensorType::FLOAT32) {
            plan.keepFloat(id, "it joins outputs of very different ranges, such as boxes and scores");
        } else {
            warnings.push_back(fmt::format("{} joins outputs of very different ranges, and one scale rounds "
                                           "the small ones coarsely. Float outputs avoid that.",
                                           objectName(floats, Object::of(id))));
        }
    }
}

std::unordered_map<OpId, double> noiseOfOperators(const Study& study, const Plan& plan) {
    std::unordered_map<OpId, double> noise;
    const Model& floats = study.floats;
    const Scheme& scheme = *plan.scheme;
    for (const NoiseSource& source : study.noise) {
        std::vector<OpId> around = operatorsAround(floats, source);
        const auto isSilent = [&](OpId id) {
            const Precision now = plan.precisionOf(id);
            return source.weightsOf.valid()
                       ? now == Precision::Float ||
                             scheme.weightType(now) != scheme.weightType(scheme.precision)
                       : now != source.grid.precision;
        };
        if (std::ranges::all_of(around, isSilent)) {
            continue;
        }
        const auto isMember = [&](TensorId id) { return std::ranges::count(source.grid.members, id) > 0; };
        const auto reads = [&](OpId id) {
            return std::ranges::any_of(floats.op(id).inputs, isMember) && !isMember(floats.op(id).output());
        };
        const bool isRead = std::ranges::any_of(around, reads);
        std::erase_if(around, [&](OpId id) { return isRead ? !reads(id) : isSilent(id); });
        std::ranges::for_each(
            around, [&](OpId id) { noise[id] += source.noise / static_cast<double>(around.size()); });
    }
    return noise;
}

void checkWishes(const Study& study, const Wishes& wishes) {
    const Scheme& scheme = *study.plan.scheme;
    for (const TensorType type : {wishes.inputType, wishes.outputType}) {
        if (type != TensorType::FLOAT32 && !quantized::isActivationType(type)) {
            fail("an input or output can become FLOAT32, INT8, UINT8 or INT16, but not {}", nameOf(type));
        }
        if (type != TensorType::FLOAT32 && !scheme.needsRanges()) {
            fail("the scheme {} changes only weights, so inputs and outputs stay FLOAT32", scheme.name);
        }
    }
    if (!scheme.needsRanges() && !(wishes.wide.empty() && wishes.exact.empty())) {
        fail("the scheme {} changes only weights, so an operator can be left in float, but not given 16 bits",
             scheme.name);
    }
    if (wishes.goal && !study.trials) {
        fail("a goal is measured on samples, so it needs data on which the model runs and gives a signal");
    }
}

} // namespace

Outcome outcomeOf(const Study& study, const Wishes& wishes, const Progress& progress) {
    checkWishes(study, wishes);
    Outcome outcome{.plan = study.plan};
    Plan& plan = outcome.plan;
    plan.inputType = wishes.inputType;
    plan.outputType = wishes.outputType;
    plan.floatEnds = wishes.floatEnds;
    for (const auto& [id, choice] : wishes.exact) {
        if (plan.precisionOf(id) != Precision::Float) {
            plan.choices[id] = choice;
        }
    }
    widenWithProducers(study.floats, plan, wishes.wide);
    std::ranges::for_each(wishes.floats, [&](OpId id) { plan.keepFloat(id, "that was asked for"); });
    if (study.method == Method::Best && plan.scheme->needsRanges()) {
        keepUnlikeOutputsApart(study.floats, plan, wishes.outputType, outcome.warnings);
    }
    if (wishes.goal) {
        plan = planForGoal(study, plan, *wishes.goal, progress);
    }
    progress.report("Storing the weights", 0);
    outcome.model = fitToTarget(study.floats, plan, study.target);
    if (study.trials) {
        outcome.sampleCount = study.trials->size();
        if (const auto failure =
                failureOf([&] { outcome.decibels = study.trials->worstDecibels(outcome.model, progress); })) {
            outcome.warnings.push_back("Circlet cannot run the quantised model, so its noise is not known: " +
                                       *failure);
        }
    }

    if (plan.isAllFloat()) {
        outcome.warnings.push_back(fmt::format(
            "The scheme {} found nothing in this model that it can quantise.", plan.scheme->name));
    }
    if (outcome.decibels.value_or(poor) < poor) {
        outcome.warnings.push_back(fmt::format(
            "The outputs are noisy, at {:.1f} dB. A goal finds the operators that need more bits.",
            *outcome.decibels));
    }
    outcome.noise = noiseOfOperators(study, plan);
    return outcome;
}

} // namespace circlet::quantizer
