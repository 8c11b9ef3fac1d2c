// Asks each kind of fix that the table lists for a code to propose what it can.
#include "core/verify/fixes/fixes.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/edit/script/names.h"
#include "core/verify/fixes/proposal.h"

#include <fmt/format.h>

#include <map>

namespace circlet::verifier {
namespace {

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

const FixRule& ruleOfKind(std::string_view kind) {
    static const auto rules = [] {
        std::map<std::string_view, FixRule> all;
        for (const auto& group :
             {legalizingFixRules(), kernelFixRules(), outputFixRules(), operatorFixRules(), tensorFixRules(),
              wiringFixRules(), operandFixRules(), staticFixRules()}) {
            for (const FixRule& rule : group) {
                all.emplace(rule.kind, rule);
            }
        }
        return all;
    }();
    return rules.at(kind);
}

Proposal::Proposal(SharedFacts& shared, const Diagnostic& diagnostic)
    : shared(shared), model(shared.model), target(shared.target), diagnostic(diagnostic),
      place(diagnostic.place), op(model.contains(place.op) ? &model.op(place.op) : nullptr),
      tensor(model.findTensor(place.tensor)),
      definition(op != nullptr ? findDefinition(model, *op) : nullptr) {}

const Operand* Proposal::operand() const {
    return definition != nullptr && place.input >= 0 ? definition->input(std::size_t(place.input)) : nullptr;
}

std::string Proposal::referenceTo(const Object& object) const {
    const TensorId named = object.op.valid() ? model.op(object.op).output() : object.tensor;
    const bool isUnique = model.contains(named) && !model.tensor(named).name.empty() &&
                          !shared.namesakes.contains(named) &&
                          (!object.op.valid() || model.producers(named).size() == 1);
    return isUnique ? script::referenceByName(model, object) : script::referenceByFirstIndex(model, object);
}

std::string Proposal::opName() const {
    return referenceTo(Object::of(place.op));
}

std::string Proposal::tensorName() const {
    return referenceTo(Object::of(place.tensor));
}

std::string Proposal::inputName() const {
    return fmt::format("{}.inputs[{}]", opName(), place.input);
}

std::string Proposal::listOf(const std::vector<TensorId>& tensors) const {
    std::vector<std::string> names;
    names.reserve(tensors.size());
    for (const TensorId id : tensors) {
        names.push_back(model.contains(id) ? referenceTo(Object::of(id)) : "none");
    }
    return fmt::format("[{}]", joined(names, ", "));
}

void Proposal::add(bool safe, std::string title, std::vector<std::string> commands) {
    fixes_.push_back({std::move(title), safe, std::move(commands), std::string(kind)});
}

void Proposal::setOption(bool safe, std::string_view field, const FieldValue& value) {
    const std::string text = formatField(*definition->optionsTable->find(field), value);
    add(safe, fmt::format("Set {} to {}", field, text), {fmt::format("set {}.{} {}", opName(), field, text)});
}

std::vector<Fix> Proposal::take() {
    std::ranges::stable_partition(fixes_, &Fix::safe);
    return std::move(fixes_);
}

void proposeFixes(const Model& model, Target target, const Namesakes& namesakes,
                  std::vector<Diagnostic>& diagnostics) {
    SharedFacts shared{.model = model, .target = target};
    for (const auto& [repeat, owner] : namesakes) {
        shared.namesakes.insert({repeat, owner});
    }
    for (const Diagnostic& diagnostic : diagnostics) {
        shared.doubtsShapes |= diagnostic.code == Code::OUTPUT_SHAPE || diagnostic.code == Code::DYNAMIC_LOST;
        if (diagnostic.code == Code::METADATA) {
            shared.damaged.insert(diagnostic.place.field);
        }
        if (diagnostic.isWrongForEverybody()) {
            shared.wrong.insert(diagnostic.place.op);
        }
    }
    for (Diagnostic& diagnostic : diagnostics) {
        Proposal proposal(shared, diagnostic);
        for (const std::string_view kind : findCode(diagnostic.code)->fixes) {
            if (const FixRule& rule = ruleOfKind(kind); applies(rule, proposal)) {
                proposal.kind = kind;
                // A fix that needs a constant which is gone with its file is not offered.
                unlessDataIsLost([&] { rule.propose(proposal); });
            }
        }
        diagnostic.fixes = proposal.take();
        std::ranges::move(proposal.notes, std::back_inserter(diagnostic.notes));
    }
}

} // namespace circlet::verifier
