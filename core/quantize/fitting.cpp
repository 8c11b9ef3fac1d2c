#include "core/quantize/fitting.h"

#include "core/edit/quantized/kernels.h"
#include "core/ops/inference.h"
#include "core/quantize/rewriting.h"
#include "core/targets/record.h"
#include "core/verify/added_problems.h"

namespace circlet::quantizer {
namespace {

std::vector<Diagnostic> problemsAt(const Model& model, OpId id, std::span<const Target> judges) {
    std::vector<Diagnostic> problems = checkOperator(model, id);
    std::erase_if(problems, [](const Diagnostic& problem) { return problem.severity != Severity::Error; });
    for (const Target judge : judges) {
        recordOf(judge).check(model, id, problems);
    }
    // A runtime warns where it would compute wrongly, but ONE's importer only where it drops an option.
    std::erase_if(problems, [](const Diagnostic& problem) {
        return problem.severity == Severity::Note ||
               (problem.severity == Severity::Warning && problem.target == Target::Luci);
    });
    return problems;
}

/// Rounding values only to move them, or to measure them, would gain nothing.
bool onlyPassesFloatsOn(const Model& model, const Plan& plan, OpId id) {
    const Operator& op = model.op(id);
    const auto comesAsFloat = [&](std::size_t slot) {
        const OpId producer = model.producer(op.input(slot));
        return producer.valid() && plan.precisionOf(producer) == Precision::Float;
    };
    std::vector<std::size_t> slots = valueSlots(model, id);
    std::erase_if(slots, [&](std::size_t slot) { return model.isConstant(op.input(slot)); });
    return (hasTrait(model, id, Trait::MovesData) || !isFloat32(model, op.output())) && !slots.empty() &&
           std::ranges::all_of(slots, comesAsFloat);
}

void keepWhatHasNoKernel(const Model& model, Plan& plan) {
    for (const OpId id : allOperators(model)) {
        if (plan.precisionOf(id) == Precision::Float) {
            continue;
        }
        const TensorType type = plan.scheme->activationType(plan.precisionOf(id));
        if (quantized::lacksIntegerKernel(*findDefinition(model, id), type,
                                          plan.scheme->isOnes ? Format::Circle : Format::Tflite)) {
            plan.keepFloat(id, fmt::format("TFLite has no {} kernel for it", nameOf(type)));
        } else if (onlyPassesFloatsOn(model, plan, id)) {
            plan.keepFloat(id, "it only passes on what an operator in float gives");
        }
    }
}

/// Whether it found one that the plan did not know of.
bool noteLackedConversions(const Model& model, Plan& plan, std::span<const Target> judges) {
    bool isNew = false;
    for (const OpId id : allOperators(model)) {
        if (model.opcode(id) == Opcode::QUANTIZE && !isFloat32(model, model.op(id).input(0)) &&
            !problemsAt(model, id, judges).empty()) {
            isNew |= plan.lackedConversions
                         .emplace(model.tensor(model.op(id).input(0)).type,
                                  model.tensor(model.op(id).output()).type)
                         .second;
        }
    }
    return isNew;
}

/// ONE's importer has rules of its own, which only a verification applies. Whether it takes every operator.
bool fitToImporter(const Verification& ofFloats, const Model& model, Plan& plan) {
    bool fits = true;
    for (const Diagnostic& problem : addedProblems(ofFloats, verify(model, Target::Luci))) {
        if (problem.severity == Severity::Error && plan.precisionOf(problem.place.op) != Precision::Float) {
            plan.keepFloat(problem.place.op, problem.message);
            fits = false;
        }
    }
    return fits;
}

/// What the judges have against the DEQUANTIZE that gives the operator its FLOAT16 weights.
std::optional<std::string> objectionToHalves(const Model& model, OpId id, std::span<const Target> judges) {
    for (const TensorId input : model.op(id).inputs) {
        const OpId producer = model.producer(input);
        if (quantized::isConversion(model, producer) && model.isConstant(model.op(producer).input(0))) {
            if (const std::vector<Diagnostic> problems = problemsAt(model, producer, judges);
                !problems.empty()) {
                return problems[0].message;
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<Target> judgesOf(const Scheme& scheme, Target target) {
    std::vector<Target> judges;
    if (quantized::onlyReadsModels(target) && !scheme.isOnes) {
        judges.push_back(Target::Tflite);
    }
    if (target != Target::None) {
        judges.push_back(target);
    }
    return judges;
}

bool isTakenBy(const Model& model, OpId id, Target target) {
    return std::ranges::count(problemsAt(model, id, std::array{target}), Severity::Error,
                              &Diagnostic::severity) == 0;
}

std::optional<std::string> objectionTo(const Model& before, const Model& model, OpId id,
                                       std::span<const Target> judges) {
    const std::vector<Diagnostic> problems = problemsAt(model, id, judges);
    const std::vector<Diagnostic> earlier = problems.empty() ? problems : problemsAt(before, id, judges);
    for (const Diagnostic& problem : problems) {
        const auto isSame = [&](const Diagnostic& old) { return old.message == problem.message; };
        if (std::ranges::none_of(earlier, isSame)) {
            return problem.message;
        }
    }
    return std::nullopt;
}

Model fitToTarget(const Model& floats, Plan& plan, Target target) {
    const std::vector<Target> judges = judgesOf(*plan.scheme, target);
    const std::optional<Verification> ofFloats =
        recordOf(target).usesImporter ? std::optional(verify(floats, Target::Luci)) : std::nullopt;
    while (true) {
        if (plan.scheme->needsRanges()) {
            keepWhatHasNoKernel(floats, plan);
        }
        Model model = rewritten(floats, plan);
        bool fits = !noteLackedConversions(model, plan, judges);
        for (auto& [id, choice] : plan.choices) {
            if (choice.precision == Precision::Float) {
                continue;
            }
            const auto objection = plan.scheme->storedAs == TensorType::FLOAT16
                                       ? objectionToHalves(model, id, judges)
                                       : objectionTo(floats, model, id, judges);
            if (objection && choice.byChannel && plan.scheme->needsRanges()) {
                choice.byChannel = false;
            } else if (objection) {
                plan.keepFloat(id, *objection);
            }
            fits = fits && !objection;
        }
        if (fits && (!ofFloats || fitToImporter(*ofFloats, model, plan))) {
            return model;
        }
    }
}

} // namespace circlet::quantizer
