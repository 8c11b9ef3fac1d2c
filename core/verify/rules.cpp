#include "core/verify/rules.h"

#include "core/base/async_if_large.h"
#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/targets/record.h"

namespace circlet::verifier {
namespace {

template <class IdType, class Rule>
void visit(const Model& model, const std::vector<IdType>& ids, std::vector<Flagged<IdType, Diagnostic>>& into,
           const Progress& progress, const Rule& rule) {
    constexpr std::size_t between = 4096;
    std::vector<Diagnostic> found;
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (index % between == 0) {
            progress.checkCancelled();
        }
        try {
            rule(ids[index], found);
        } catch (const LostData& error) {
            Problems(found).warning(Code::UNREADABLE_FILE, placeOf(model, ids[index]),
                                    "{} was not checked: {}", labelOf(model, ids[index]),
                                    printable(error.what()));
        }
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
    if (!survey.scope.tensors.empty()) {
        limits.checkTensorList(model, findings.model);
    }
    checkMemory(model, limits, findings.model, progress);
    auto tensors = asyncIfLarge(survey.scope.operators.size(), [&] {
        visit(model, survey.scope.tensors, findings.tensors, progress,
              [&](TensorId id, std::vector<Diagnostic>& into) {
                  checkTensor(model, *survey.namesakes, id, into);
                  limits.check(model, id, into);
              });
    });
    visit(model, survey.scope.operators, findings.operators, progress,
          [&](OpId id, std::vector<Diagnostic>& into) {
              checkOperatorInGraph(model, *survey.topology, id, into);
              limits.check(model, id, into);
          });
    tensors.get();
    return findings;
}

} // namespace circlet::verifier
