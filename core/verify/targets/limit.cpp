#include "core/verify/targets/limit.h"

#include "core/base/text.h"
#include "core/model/constants.h"

namespace circlet::verifier::targets {

using enum TensorType;

Limit typeIn(std::size_t slot, TypeSet types) {
    return [=](Candidate& candidate) {
        if (const Tensor* tensor = candidate.input(slot);
            tensor != nullptr && !types.contains(tensor->type)) {
            const bool isIndex = types == TypeSet{INT32} && tensor->type == INT64;
            Diagnostic& diagnostic = candidate.refuseInput(isIndex ? "target-index-type" : "target-type",
                                                           slot, nameOf(tensor->type), types.text());
            diagnostic.remedy.type = isIndex ? std::optional(INT32) : std::nullopt;
        }
    };
}

Limit rankIn(std::size_t slot, std::size_t least, std::size_t most) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        if (tensor != nullptr && (tensor->shape.size() < least || tensor->shape.size() > most)) {
            candidate.refuseInput("target-shape", slot, formatShape(tensor->dims()),
                                  least == most ? fmt::format("rank {}", least)
                                                : fmt::format("rank {} to {}", least, most));
        }
    };
}

Limit sizeIsOne(std::size_t slot, std::size_t axis, const char* need) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        if (tensor != nullptr && axis < tensor->shape.size() && tensor->shape[axis] != 1) {
            candidate.refuseInput("target-shape", slot, formatShape(tensor->dims()), need);
        }
    };
}

Limit present(std::size_t slot) {
    return [=](Candidate& candidate) {
        if (candidate.op.input(slot).isNone()) {
            candidate.refuseInput("target-inputs", slot, "omitted", "a tensor there");
        }
    };
}

Limit constant(std::size_t slot) {
    return [=](Candidate& candidate) {
        if (candidate.input(slot) != nullptr && !candidate.model.isConstant(candidate.op.input(slot))) {
            candidate.refuseInput("target-constant", slot, "not a constant", "a constant");
        }
    };
}

Limit optionAtMost(const char* field, std::int64_t most, const char* need) {
    return [=](Candidate& candidate) {
        if (const std::int64_t value = candidate.options.integer(field); value < 0 || value > most) {
            candidate.refuse("target-option", placeOfOption(candidate.model, candidate.id, field),
                             fmt::format("{} of {}", field, candidate.definition.name),
                             candidate.optionText(field), need);
        }
    };
}

Limit ignores(const char* field, TypeSet types, std::size_t slot) {
    return [=](Candidate& candidate) {
        const Tensor* tensor = candidate.input(slot);
        const Options& defaults = candidate.definition.schemaDefaults;
        if (candidate.options.value(field) == defaults.value(field) || tensor == nullptr ||
            !types.contains(tensor->type)) {
            return;
        }
        const std::string assumed = formatField(*defaults.table()->find(field), defaults.value(field));
        setValues(candidate.problems.warning("option-dropped",
                                             placeOfOption(candidate.model, candidate.id, field),
                                             "{} of {} is {}, but {} does not read it and goes on with {}",
                                             field, candidate.definition.name, candidate.optionText(field),
                                             labelOf(candidate.target), assumed),
                  candidate.optionText(field), assumed);
    };
}

void onlyClamps(Candidate& candidate) {
    const Activation activation = fusedActivation(candidate.model, candidate.id);
    if (activation == Activation::TANH || activation == Activation::SIGN_BIT) {
        ignores("fused_activation_function")(candidate);
    }
}

Limit weightsFitInput(std::size_t inputSlot) {
    return [=](Candidate& candidate) {
        static const std::map<TensorType, TypeSet> weightsOf{{FLOAT32, {FLOAT32, INT8, UINT8, INT4}},
                                                             {UINT8, {UINT8}},
                                                             {INT8, {INT8, INT4}},
                                                             {INT16, {INT8, INT4}}};
        const Tensor* input = candidate.input(inputSlot);
        const Tensor* weights = candidate.input(1);
        const auto fitting = input == nullptr ? weightsOf.end() : weightsOf.find(input->type);
        if (weights != nullptr && fitting != weightsOf.end() && !fitting->second.contains(weights->type)) {
            Diagnostic& diagnostic = candidate.refuseInput(
                "target-type", 1, nameOf(weights->type),
                fmt::format("{} with {} input", fitting->second.text(), nameOf(input->type)));
            diagnostic.remedy.type = input->type == FLOAT32 ? std::optional(FLOAT32) : std::nullopt;
        }
    };
}

void noGroups(Candidate& candidate) {
    const Tensor* input = candidate.input(0);
    const Tensor* filter = candidate.input(1);
    if (input != nullptr && filter != nullptr && input->shape.size() == 4 && filter->shape.size() == 4 &&
        input->shape[3] != filter->shape[3]) {
        candidate.refuseInput("target-shape", 1, formatShape(filter->shape),
                              "as many channels as the input has: it knows no groups");
    }
}

void noNegativePaddings(Candidate& candidate) {
    const auto paddings = constantIntegers(candidate.model, candidate.op.input(1));
    if (paddings && std::ranges::any_of(*paddings, [](std::int64_t padding) { return padding < 0; })) {
        candidate.refuseInput("target-shape", 1, formatList(*paddings), "values of 0 or more");
    }
}

void noCopiedSizes(Candidate& candidate) {
    const Tensor* input = candidate.input(0);
    const auto shape = constantIntegers(candidate.model, candidate.op.input(1));
    if (input != nullptr && shape && std::ranges::count(*shape, 0) != 0 &&
        std::ranges::count(input->shape, 0) == 0) {
        candidate.refuseInput("target-shape", 1, formatList(*shape),
                              "each size spelt out: it does not take 0 for the input's");
    }
}

void numeric(Candidate& candidate) {
    if (const Tensor* input = candidate.input(0); input != nullptr && input->type == STRING) {
        candidate.refuseInput("target-type", 0, "STRING", "numbers");
    }
}

Limit caveat(const char* text) {
    return [=](Candidate& candidate) {
        candidate.problems.warning("target-operator", placeOf(candidate.model, candidate.id),
                                   "{} loads {}, but {}", labelOf(candidate.target),
                                   candidate.definition.name, text);
    };
}

void oneRotation(Candidate& candidate) {
    const Tensor* table = candidate.input(1);
    if (table != nullptr && !table->shape.empty() && elementCount(table->shape) > table->shape.back()) {
        candidate.problems.warning("target-shape", placeOfInput(candidate.model, candidate.id, 1),
                                   "{} is {}, but {} uses its first row for every position",
                                   labelOfInput(candidate.model, candidate.id, 1), formatShape(table->shape),
                                   labelOf(candidate.target));
    }
}

void atMostFourAxes(Candidate& candidate) {
    const Tensor* axes = candidate.input(1);
    if (axes != nullptr && elementCount(axes->shape).value_or(0) > 4) {
        candidate.refuseInput("target-shape", 1, formatShape(axes->shape), "at most four axes");
    }
}

void symmetricFilter(Candidate& candidate) {
    const Tensor* filter = candidate.input(1);
    if (filter != nullptr && filter->type == INT8 && filter->quantization &&
        std::ranges::any_of(filter->quantization->zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        candidate.refuseInput("target-quantization", 1, "INT8 with a zero point", "zero points of 0");
    }
}

void sharesOutputQuantization(Candidate& candidate) {
    const Tensor* output = candidate.model.findTensor(candidate.op.output());
    if (output == nullptr || !output->isQuantized() || (output->type != INT8 && output->type != INT16)) {
        return;
    }
    for (std::size_t slot = 0; slot < candidate.op.inputs.size(); ++slot) {
        const Tensor* input = candidate.input(slot);
        if (input != nullptr && input->isQuantized() &&
            (input->quantization->scale != output->quantization->scale ||
             input->quantization->zeroPoint != output->quantization->zeroPoint)) {
            candidate.refuseInput("target-quantization", slot, "quantised in its own way",
                                  "the scale and zero point of the output");
        }
    }
}

void computedLeftOperand(Candidate& candidate) {
    if (candidate.model.isConstant(candidate.op.input(0))) {
        candidate.refuseInput("target-inputs", 0, "a constant", "a computed tensor");
    }
}

void noBias(Candidate& candidate) {
    if (candidate.op.inputs.size() > 3) {
        candidate.refuseInput("target-inputs", 3, "listed", "three inputs, without a bias");
    }
}

void noOmittedInput(Candidate& candidate) {
    const auto omitted = std::ranges::find(candidate.op.inputs, TensorId::none());
    if (omitted != candidate.op.inputs.end()) {
        present(std::size_t(omitted - candidate.op.inputs.begin()))(candidate);
    }
}

} // namespace circlet::verifier::targets
