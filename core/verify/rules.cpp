#include "core/verify/rules.h"

#include "core/base/async_if_large.h"
#include "core/targets/record.h"

namespace circlet::verifier {
namespace {

template <class IdType, class Rule>
void visit(const std::vector<IdType>& ids, std::vector<Flagged<IdType, Diagnostic>>& into,
           const Progress& progress, const Rule& rule) {
    constexpr std::size_t between = 4096;
    std::vector<Diagnostic> found;
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (index % between == 0) {
            progress.checkCancelled();
        }
        rule(ids[index], found);
        if (!found.empty()) {
            into.push_back({ids[index], std::exchange(found, {})});
        }
    }
}

} // namespace

Findings runRules(const Model& model, Target target, const Survey& survey, const Progress& progress) {
    const TargetRecord& limits = recordOf(target);
    Findings findings;
    checkModel(model, survey.metadata, findings.model);
    limits.check(model, findings.model);
    auto tensors = asyncIfLarge(survey.scope.operators.size(), [&] {
        visit(survey.scope.tensors, findings.tensors, progress,
              [&](TensorId id, std::vector<Diagnostic>& into) {
                  checkTensor(model, *survey.namesakes, id, into);
                  limits.check(model, id, into);
              });
    });
    visit(survey.scope.operators, findings.operators, progress, [&](OpId id, std::vector<Diagnostic>& into) {
        checkOperatorInGraph(model, *survey.topology, id, into);
        limits.check(model, id, into);
    });
    tensors.get();
    return findings;
}

} // namespace circlet::verifier
