#include "core/verify/survey.h"

#include "core/base/async_if_large.h"
#include "core/ops/inference.h"
#include "core/verify/rules.h"

namespace circlet::verifier {
namespace {

template <class IdType>
void sortAsInFile(const Model& model, std::vector<IdType>& ids) {
    std::ranges::sort(ids, {}, [&](IdType id) { return positionOf(model, id); });
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

bool namesTensors(const Tensor& tensor) {
    return tensor.quantization && tensor.quantization->details.kind != QuantizationDetails::Kind::None;
}

bool keepsTopology(const Model& before, const Model& after, const ChangeSet& changes) {
    if (changes.structure || changes.info || !changes.subgraphs.empty() || !changes.codes.empty()) {
        return false;
    }
    const auto operatorStays = [&](OpId id) {
        const Operator& was = before.op(id);
        const Operator& is = after.op(id);
        return was.code == is.code && calledSubgraphs(was) == calledSubgraphs(is) &&
               was.extras().intermediates == is.extras().intermediates &&
               was.extras().mutatingVariableInputs == is.extras().mutatingVariableInputs;
    };
    const auto tensorStays = [&](TensorId id) {
        const Tensor& was = before.tensor(id);
        const Tensor& is = after.tensor(id);
        return was.isVariable == is.isVariable && !namesTensors(was) && !namesTensors(is);
    };
    return std::ranges::all_of(changes.operators.changed, operatorStays) &&
           std::ranges::all_of(changes.tensors.changed, tensorStays);
}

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

Scope Scope::whole(const Model& model) {
    Scope scope;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::copy(model.tensors(subgraph), std::back_inserter(scope.tensors));
        std::ranges::copy(model.operators(subgraph), std::back_inserter(scope.operators));
    }
    return scope;
}

void Scope::tidy(const Model& model) {
    sortAsInFile(model, tensors);
    sortAsInFile(model, operators);
}

Survey surveyOf(const Model& model, bool thorough) {
    auto namesakes = asyncIfLarge(thorough ? model.operatorCount() : 0,
                                  [&] { return thorough ? namesakesIn(model) : Namesakes(); });
    return {.topology = std::make_shared<Topology>(topologyOf(model)),
            .namesakes = std::make_shared<Namesakes>(namesakes.get()),
            .metadata = thorough ? healthOfMetadata(model) : MetadataHealth(model.info().metadata.size()),
            .scope = Scope::whole(model)};
}

std::optional<Survey> surveyOfEdit(const Survey& previous, const Model& before, const Model& after,
                                   const ChangeSet& changes) {
    if (!previous.topology || !keepsTopology(before, after, changes)) {
        return std::nullopt;
    }
    Survey survey = previous;
    Scope& scope = survey.scope;
    const auto addOperators = [&](const auto& ids) {
        std::ranges::copy(ids, std::back_inserter(scope.operators));
    };
    addOperators(previous.topology->callers);
    addOperators(changes.operators.changed);
    for (const OpId id : changes.operators.changed) {
        for (const TensorId output : after.op(id).outputs) {
            addOperators(dependentsOf(after, output));
        }
    }
    for (const TensorId id : changes.tensors.changed) {
        scope.tensors.push_back(id);
        addOperators(after.producers(id));
        addOperators(dependentsOf(before, id));
        addOperators(dependentsOf(after, id));
    }
    const auto isRenamed = [&](TensorId id) { return before.tensor(id).name != after.tensor(id).name; };
    if (std::ranges::any_of(changes.tensors.changed, isRenamed)) {
        survey.namesakes = std::make_shared<Namesakes>(namesakesIn(after));
        for (const auto& namesake : *survey.namesakes) {
            scope.tensors.push_back(namesake.first);
        }
    }
    const auto isRewritten = [&](const Metadata& entry) {
        return std::ranges::binary_search(changes.buffers.changed, entry.buffer);
    };
    if (std::ranges::any_of(after.info().metadata, isRewritten)) {
        survey.metadata = healthOfMetadata(after);
    }
    scope.tidy(after);
    return survey;
}

Findings runRules(const Model& model, Target target, const Survey& survey, const Progress& progress) {
    Findings findings;
    checkModel(model, survey.metadata, findings.model);
    checkModelFor(target, model, findings.model);
    auto tensors = asyncIfLarge(survey.scope.operators.size(), [&] {
        visit(survey.scope.tensors, findings.tensors, progress,
              [&](TensorId id, std::vector<Diagnostic>& into) {
                  checkTensor(model, *survey.namesakes, id, into);
                  checkTensorFor(target, model, id, into);
              });
    });
    visit(survey.scope.operators, findings.operators, progress, [&](OpId id, std::vector<Diagnostic>& into) {
        checkOperatorInGraph(model, *survey.topology, id, into);
        checkOperatorFor(target, model, id, into);
    });
    tensors.get();
    return findings;
}

} // namespace circlet::verifier
