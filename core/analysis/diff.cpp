#include "core/analysis/diff.h"

#include "core/analysis/change_list.h"
#include "core/base/text.h"
#include "core/ops/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace circlet {
namespace {

using analysis::ChangeList;
using FieldKind = FieldChange::Kind;

class Differ {
public:
    Differ(const Model& a, const Model& b, const Progress& progress)
        : a_(a), b_(b), progress_(progress), result_{.match = matchModels(a, b)} {
        for (const auto& [inA, inB] : result_.match.operators) {
            originOf_[inB] = inA;
        }
    }

    ModelDiff run() {
        result_.model = analysis::modelChanges(a_, b_, result_.match);
        for (int subgraph = 0; subgraph < std::max(a_.subgraphCount(), b_.subgraphCount()); ++subgraph) {
            listOperators(subgraph);
        }
        analysis::findCauses(a_, b_, result_);
        return std::move(result_);
    }

private:
    std::vector<FieldChange> compareOperators(OpId inA, OpId inB) const {
        std::vector<FieldChange> changes;
        ChangeList list(a_, b_, result_.match, changes);
        const Operator& before = a_.op(inA);
        const Operator& after = b_.op(inB);
        list.add(FieldKind::Operator, "operator", printable(a_.typeName(inA)), printable(b_.typeName(inB)));
        if (changes.empty() && a_.contains(before.code) && b_.contains(after.code)) {
            list.addCode(a_.code(before.code), b_.code(after.code));
        }
        list.addOptions(before, after);
        const OperatorDefinition* definition = findDefinition(b_, inB);
        const std::size_t known = changes.size();
        for (std::size_t slot = 0; slot < std::max(before.inputs.size(), after.inputs.size()); ++slot) {
            list.addReference(definition != nullptr ? definition->inputName(slot)
                                                    : fmt::format("input {}", slot),
                              before.input(slot), after.input(slot));
        }
        // An omitted input is not the same as a shorter list to every runtime.
        if (changes.size() == known) {
            list.add(FieldKind::Connection, "inputs", std::to_string(before.inputs.size()),
                     std::to_string(after.inputs.size()));
        }
        list.addOwned(before.outputs, after.outputs, [&](std::size_t slot) {
            return definition != nullptr ? definition->outputName(slot) : fmt::format("output {}", slot);
        });
        list.addOwned(before.extras().intermediates, after.extras().intermediates,
                      [](std::size_t slot) { return fmt::format("intermediate {}", slot); });
        return changes;
    }

    void listOperators(int subgraph) {
        // Each removed operator comes after the counterpart of the last kept one before it.
        std::unordered_map<OpId, std::vector<OpId>> removedAfter;
        OpId kept;
        for (const OpId id : operatorsOf(a_, subgraph)) {
            if (const OpId counterpart = result_.match.counterpart(id); counterpart.valid()) {
                kept = counterpart;
            } else {
                removedAfter[kept].push_back(id);
            }
        }
        addRemoved(removedAfter[OpId()]);
        for (const OpId id : operatorsOf(b_, subgraph)) {
            progress_.report("Comparing",
                             static_cast<double>(done_++) / static_cast<double>(b_.operatorCount()));
            if (const auto origin = originOf_.find(id); origin == originOf_.end()) {
                result_.operators.push_back({.kind = OperatorDifference::Kind::Added, .inB = id});
            } else if (auto changes = compareOperators(origin->second, id); !changes.empty()) {
                result_.operators.push_back(
                    {OperatorDifference::Kind::Changed, origin->second, id, std::move(changes)});
            }
            addRemoved(removedAfter[id]);
        }
    }

    static std::vector<OpId> operatorsOf(const Model& model, int subgraph) {
        if (!model.hasSubgraph(subgraph)) {
            return {};
        }
        const IdList<OpId> ids = model.operators(subgraph);
        return {ids.begin(), ids.end()};
    }

    void addRemoved(const std::vector<OpId>& ids) {
        for (const OpId id : ids) {
            result_.operators.push_back({.kind = OperatorDifference::Kind::Removed, .inA = id});
        }
    }

    const Model& a_;
    const Model& b_;
    const Progress& progress_;
    ModelDiff result_;
    std::unordered_map<OpId, OpId> originOf_;
    std::size_t done_ = 0;
};

} // namespace

std::size_t ModelDiff::count(OperatorDifference::Kind kind) const {
    return static_cast<std::size_t>(std::ranges::count(operators, kind, &OperatorDifference::kind));
}

std::vector<FoldedEntry> ModelDiff::folded() const {
    std::vector<FoldedEntry> all(model.size() + operators.size());
    const auto placeOf = [&](DiffEntry entry) { return entry.index + (entry.inModel ? 0 : model.size()); };
    const auto causeOf = [&](DiffEntry entry) {
        return entry.inModel ? model[entry.index].cause : operators[entry.index].cause;
    };
    const auto add = [&](DiffEntry entry) {
        all[placeOf(entry)].entry = entry;
        if (const auto cause = causeOf(entry)) {
            all[placeOf(*cause)].consequences.push_back(entry);
        }
    };
    for (std::size_t index = 0; index < operators.size(); ++index) {
        add({false, index});
    }
    for (std::size_t index = 0; index < model.size(); ++index) {
        add({true, index});
    }
    std::erase_if(all, [&](const FoldedEntry& each) { return causeOf(each.entry).has_value(); });
    return all;
}

std::string ModelDiff::summary() const {
    using enum OperatorDifference::Kind;
    std::vector<std::string> parts;
    for (const OperatorDifference::Kind kind : {Added, Removed, Changed}) {
        if (const auto number = static_cast<std::int64_t>(count(kind)); number > 0) {
            parts.push_back(fmt::format(
                "{} {}", parts.empty() ? counted(number, "operator") : formatCount(number), nameOf(kind)));
        }
    }
    if (!model.empty()) {
        parts.push_back(counted(std::ssize(model), "change") + " to the model as a whole");
    }
    return parts.empty() ? "no differences" : joined(parts, ", ");
}

ModelDiff diffModels(const Model& a, const Model& b, const Progress& progress) {
    return Differ(a, b, progress).run();
}

std::string_view nameOf(FieldChange::Kind kind) {
    constexpr std::array names{"name",  "operator",     "option",  "connection", "type",
                               "shape", "quantization", "weights", "info"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view nameOf(OperatorDifference::Kind kind) {
    constexpr std::array names{"added", "removed", "changed"};
    return names.at(static_cast<std::size_t>(kind));
}

} // namespace circlet
