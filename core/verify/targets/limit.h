// The conditions that the rows of operator_limits.cpp are made of.
#pragma once

#include "core/ops/definition.h"
#include "core/verify/problems.h"

namespace circlet::verifier::targets {

/// One operator on its way to one target. Each `need` completes "TARGET needs ...".
struct Candidate {
    Candidate(Target target, const Model& model, OpId id, const OperatorDefinition& definition,
              std::vector<Diagnostic>& into)
        : target(target), model(model), id(id), op(model.op(id)), definition(definition),
          options(effectiveOptions(definition, op)), problems(into, target) {}

    const Tensor* input(std::size_t slot) const { return model.findTensor(op.input(slot)); }

    Diagnostic& refuse(std::string_view code, const Place& place, const std::string& subject,
                       std::string found, std::string need) {
        Diagnostic& diagnostic =
            problems.error(code, place, "{} is {}; {} needs {}", subject, found, labelOf(target), need);
        setValues(diagnostic, std::move(found), std::move(need));
        return diagnostic;
    }
    Diagnostic& refuseInput(std::string_view code, std::size_t slot, std::string found, std::string need) {
        return refuse(code, placeOfInput(model, id, slot), labelOfInput(model, id, slot), std::move(found),
                      std::move(need));
    }
    std::string optionText(std::string_view field) const {
        return formatField(*options.table()->find(field), options.value(field));
    }

    Target target;
    const Model& model;
    OpId id;
    const Operator& op;
    const OperatorDefinition& definition;
    const Options& options;
    Problems problems;
};

using Limit = std::function<void(Candidate&)>;

Limit typeIn(std::size_t slot, TypeSet types);
Limit rankIn(std::size_t slot, std::size_t least, std::size_t most);
Limit sizeIsOne(std::size_t slot, std::size_t axis, const char* need);
Limit present(std::size_t slot);
Limit constant(std::size_t slot);
Limit optionAtMost(const char* field, std::int64_t most, const char* need);
/// For an option that the target reads past, although it changes the result for inputs of these types.
Limit ignores(const char* field, TypeSet types = TypeSet::any(), std::size_t slot = 0);
/// Kernels that only clamp take a fused TANH or SIGN_BIT, and leave it out.
void onlyClamps(Candidate& candidate);
/// Each type of input goes with a few types of weights; kernels misread or refuse the others.
Limit weightsFitInput(std::size_t inputSlot);
void noGroups(Candidate& candidate);
void noNegativePaddings(Candidate& candidate);
void noCopiedSizes(Candidate& candidate);
void numeric(Candidate& candidate);
Limit caveat(const char* text);
void oneRotation(Candidate& candidate);
void atMostFourAxes(Candidate& candidate);
void symmetricFilter(Candidate& candidate);
void sharesOutputQuantization(Candidate& candidate);
void computedLeftOperand(Candidate& candidate);
void noBias(Candidate& candidate);
void noOmittedInput(Candidate& candidate);

} // namespace circlet::verifier::targets
