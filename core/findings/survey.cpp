#include "core/findings/survey.h"

#include "core/base/async_if_large.h"
#include "core/ops/inference.h"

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
    // Putting much of a large model in file order takes longer than looking at all of it.
    if (scope.operators.size() > std::max<std::size_t>(after.operatorCount() / 2, 4096)) {
        return std::nullopt;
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

} // namespace circlet::verifier
