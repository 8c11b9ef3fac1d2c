#include "core/verify/fixes/fixes.h"

#include "core/base/text.h"
#include "core/edit/reference.h"
#include "core/verify/fixes/proposal.h"

#include <fmt/format.h>

#include <map>

namespace circlet::verifier {
namespace {

std::multimap<std::string_view, FixRule> fixRulesByCode() {
    std::multimap<std::string_view, FixRule> rules;
    for (const std::vector<FixRule>& group : {legalizingFixRules(), operatorFixRules(), tensorFixRules()}) {
        for (const FixRule& rule : group) {
            rules.emplace(rule.code, rule);
        }
    }
    return rules;
}

bool applies(const FixRule& rule, const Proposal& proposal) {
    switch (rule.needs) {
    case FixRule::Needs::Tensor: return proposal.tensor != nullptr;
    case FixRule::Needs::Operator: return proposal.definition != nullptr;
    case FixRule::Needs::Input:
        return proposal.operand() != nullptr && proposal.tensor != nullptr &&
               proposal.op->input(std::size_t(proposal.place.input)) == proposal.place.tensor;
    case FixRule::Needs::Nothing: break;
    }
    return true;
}

} // namespace

Proposal::Proposal(const Model& model, Target target, const Diagnostic& diagnostic)
    : model(model), target(target), diagnostic(diagnostic), place(diagnostic.place),
      op(model.contains(place.op) ? &model.op(place.op) : nullptr), tensor(model.findTensor(place.tensor)),
      definition(op != nullptr ? findDefinition(model, *op) : nullptr) {}

const Operand* Proposal::operand() const {
    return definition != nullptr && place.input >= 0 ? definition->input(std::size_t(place.input)) : nullptr;
}

std::string Proposal::opName() const {
    return objectName(model, Object::of(place.op));
}

std::string Proposal::tensorName() const {
    return objectName(model, Object::of(place.tensor));
}

std::string Proposal::inputName() const {
    return circlet::inputName(model, {place.op, place.input});
}

std::string Proposal::listOf(const std::vector<TensorId>& tensors) const {
    std::vector<std::string> names;
    names.reserve(tensors.size());
    for (const TensorId id : tensors) {
        names.push_back(model.contains(id) ? objectName(model, Object::of(id)) : "none");
    }
    return fmt::format("[{}]", joined(names, ", "));
}

void Proposal::add(bool safe, std::string title, std::vector<std::string> commands) {
    fixes_.push_back({std::move(title), safe, std::move(commands)});
}

void Proposal::setOption(bool safe, std::string_view field, const FieldValue& value) {
    const std::string text = formatField(*definition->optionsTable->find(field), value);
    add(safe, fmt::format("Set {} to {}", field, text), {fmt::format("set {}.{} {}", opName(), field, text)});
}

std::vector<Fix> Proposal::take() {
    std::ranges::stable_partition(fixes_, &Fix::safe);
    return std::move(fixes_);
}

std::vector<Fix> fixesFor(const Model& model, Target target, const Diagnostic& diagnostic) {
    static const std::multimap<std::string_view, FixRule> rules = fixRulesByCode();
    const Place& place = diagnostic.place;
    if ((place.op.valid() && !model.contains(place.op)) ||
        (place.tensor.valid() && !model.contains(place.tensor))) {
        return {};
    }
    Proposal proposal(model, target, diagnostic);
    const auto [first, last] = rules.equal_range(diagnostic.code);
    for (auto rule = first; rule != last; ++rule) {
        if (applies(rule->second, proposal)) {
            rule->second.propose(proposal);
        }
    }
    return proposal.take();
}

} // namespace circlet::verifier
