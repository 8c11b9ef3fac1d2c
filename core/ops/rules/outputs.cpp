#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/scales.h"
#include "core/ops/rules/stages.h"

#include <fmt/format.h>

namespace circlet::ops {
namespace {

struct Comparison {
    Code code;
    std::string_view field;
    std::string_view verb;
    std::string found;
    std::string_view must;
    std::string expected;
};

Diagnostic outputProblem(const RuleCall& call, Slot slot, Comparison comparison) {
    Diagnostic diagnostic =
        call.problem(comparison.code, fmt::format("{} of {} {} {}; {} {}", call.definition().outputName(slot),
                                                  call.definition().name, comparison.verb, comparison.found,
                                                  comparison.must, comparison.expected));
    diagnostic.place.tensor = call.op().output(slot);
    diagnostic.place.output = static_cast<int>(slot);
    diagnostic.place.field = comparison.field;
    diagnostic.found = std::move(comparison.found);
    diagnostic.expected = std::move(comparison.expected);
    return diagnostic;
}

bool checkOutputCount(RuleCall& call) {
    const std::size_t found = call.op().outputs.size();
    const std::size_t expected = call.outputs().size();
    if (found == expected) {
        return true;
    }
    Diagnostic diagnostic = call.problem(
        Code::OUTPUT_COUNT, fmt::format("{} has {}; it gives {}", call.definition().name,
                                        counted(static_cast<std::int64_t>(found), "output"), expected));
    diagnostic.found = std::to_string(found);
    diagnostic.expected = std::to_string(expected);
    call.report(std::move(diagnostic));
    return false;
}

bool hasDynamicInput(const RuleCall& call) {
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (call.ranked(slot) && !isStatic(call.shape(slot))) {
            return true;
        }
    }
    return false;
}

bool hasComputedStructure(const RuleCall& call) {
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (call.definition().input(slot)->role == Role::Structure && call.has(slot) &&
            !call.in(slot).constant) {
            return true;
        }
    }
    return false;
}

bool losesDynamicDimension(const Shape& stored, const Shape& inferred) {
    for (std::size_t axis = 0; axis < stored.size(); ++axis) {
        if (known(stored[axis]) && !known(inferred[axis])) {
            return isStatic(stored);
        }
    }
    return false;
}

Diagnostic shapeDifference(const RuleCall& call, Slot slot, Code code, const Shape& stored,
                           const Shape& inferred) {
    Diagnostic diagnostic =
        outputProblem(call, slot,
                      {code, "shape", stored.empty() ? "is declared a" : "is declared", formatShape(stored),
                       "its inputs and options give", formatShape(inferred)});
    diagnostic.remedy.shape = inferred;
    return diagnostic;
}

void compareShape(RuleCall& call, Slot slot, const Shape& stored, const Shape& inferred) {
    if (shapesAgree(stored, inferred)) {
        if (losesDynamicDimension(stored, inferred) && hasDynamicInput(call) &&
            !call.definition().has(Trait::DataDependentShape)) {
            call.warn(shapeDifference(call, slot, Code::DYNAMIC_LOST, stored, inferred));
        }
        return;
    }
    // Converters write no shape where they cannot tell it, and that reads as a scalar's.
    const bool isForeign =
        call.definition().opcode == Opcode::CUSTOM && call.definition().family != Family::Collective;
    if (stored.empty() && !call.model().tensor(call.op().output(slot)).hasRank &&
        (!isStatic(inferred) || isForeign || call.definition().has(Trait::DataDependentShape) ||
         hasComputedStructure(call))) {
        call.warn(shapeDifference(call, slot, Code::SHAPE_UNKNOWN, stored, inferred));
        return;
    }
    call.report(shapeDifference(call, slot, Code::OUTPUT_SHAPE, stored, inferred));
}

void compareQuantization(RuleCall& call, Slot slot, const Quantization& stored,
                         const Quantization& inherited) {
    if (stored.scale.size() == 1 &&
        (stored.scale != inherited.scale || stored.zeroPoint != inherited.zeroPoint)) {
        call.warn(outputProblem(call, slot,
                                {Code::QUANTIZATION_MISMATCH, "quantization", "has", scaleText(stored),
                                 "the operator copies values that have", scaleText(inherited)}));
    }
}

void compareOutput(RuleCall& call, Slot slot) {
    if (call.op().output(slot).isNone()) {
        return;
    }
    const TensorFacts stored = storedFacts(call.model(), call.op().output(slot));
    const TensorFacts& inferred = call.out(slot);
    if (stored.type && inferred.type && stored.type != inferred.type) {
        Diagnostic diagnostic = outputProblem(call, slot,
                                              {Code::OUTPUT_TYPE, "type", "is declared", nameOf(*stored.type),
                                               "its inputs and options give", nameOf(*inferred.type)});
        diagnostic.remedy.type = inferred.type;
        call.report(std::move(diagnostic));
    } else if (stored.quantization && inferred.quantization) {
        compareQuantization(call, slot, *stored.quantization, *inferred.quantization);
    }
    if (stored.shape && inferred.shape) {
        compareShape(call, slot, *stored.shape, *inferred.shape);
    }
}

} // namespace

void checkOutputs(RuleCall& call) {
    // After an error, a difference in the outputs is more likely its effect than a second mistake.
    const bool trusted = !call.failed();
    if ((trusted || !call.definition().variadicOutputs) && !checkOutputCount(call)) {
        return;
    }
    for (Slot slot = 0; trusted && slot < call.outputs().size(); ++slot) {
        compareOutput(call, slot);
    }
    if (trusted) {
        warnOfLostValues(call);
    }
}

} // namespace circlet::ops
