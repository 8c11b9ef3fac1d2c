#include "core/analysis/diff.h"

#include "core/analysis/change_list.h"
#include "core/base/text.h"
#include "core/ops/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace circlet {
namespace {

using analysis::ChangeList;
using FieldKind = FieldChange::Kind;

std::string referenceText(const Model& model, TensorId id) {
    if (!model.contains(id)) {
        return id.isNone() ? "none" : fmt::format("missing tensor {}", model.indexOf(id));
    }
    return inQuotes(model.tensor(id).name);
}

TensorId elementOrNone(const std::vector<TensorId>& ids, std::size_t index) {
    return index < ids.size() ? ids[index] : TensorId();
}

/// The operator that computes it, or the subgraph that takes it, answers for any other tensor.
bool belongsToReaders(const Model& model, TensorId id) {
    return model.contains(id) && !model.producer(id).valid() && !model.isInput(id);
}

std::string signatureText(const Model& model, const Signature& signature) {
    const auto entries = [&](const std::vector<SignatureEntry>& list) {
        std::vector<std::string> parts(list.size());
        std::ranges::transform(list, parts.begin(), [&](const SignatureEntry& entry) {
            return printable(entry.alias) + " = " + referenceText(model, entry.tensor);
        });
        return joined(parts, ", ");
    };
    return fmt::format("sg:{} ({}) to ({})", signature.subgraph, entries(signature.inputs),
                       entries(signature.outputs));
}

class Differ {
public:
    Differ(const Model& a, const Model& b, const Progress& progress)
        : a_(a), b_(b), progress_(progress), result_{.match = matchModels(a, b)}, info_(a, b, result_.model) {
        for (const auto& [inA, inB] : result_.match.operators) {
            originOf_[inB] = inA;
        }
    }

    ModelDiff run() {
        info_.add(FieldKind::Info, "description", inQuotes(a_.info().description),
                  inQuotes(b_.info().description));
        info_.add(FieldKind::Info, "subgraphs", std::to_string(a_.subgraphCount()),
                  std::to_string(b_.subgraphCount()));
        for (int subgraph = 0; subgraph < std::max(a_.subgraphCount(), b_.subgraphCount()); ++subgraph) {
            if (a_.hasSubgraph(subgraph) && b_.hasSubgraph(subgraph)) {
                compareSubgraphs(subgraph);
            }
            listOperators(subgraph);
        }
        compareSignatures();
        compareMetadata();
        return std::move(result_);
    }

private:
    void compareReference(ChangeList& list, const std::string& role, TensorId inA, TensorId inB) const {
        if (belongsToReaders(a_, inA) && belongsToReaders(b_, inB)) {
            list.addTensor(role, inA, inB);
        } else if (!a_.contains(inA) || !b_.contains(inB)) {
            list.add(FieldKind::Connection, role, referenceText(a_, inA), referenceText(b_, inB));
        } else if (result_.match.counterpart(inA) != inB) {
            list.add(FieldKind::Connection, role,
                     objectName(a_, Object::of(inA)) + " " + referenceText(a_, inA),
                     objectName(b_, Object::of(inB)) + " " + referenceText(b_, inB));
        }
    }

    template <class RoleOf>
    void compareOwned(ChangeList& list, const std::vector<TensorId>& inA, const std::vector<TensorId>& inB,
                      RoleOf roleOf) const {
        for (std::size_t slot = 0; slot < std::max(inA.size(), inB.size()); ++slot) {
            const TensorId before = elementOrNone(inA, slot);
            const TensorId after = elementOrNone(inB, slot);
            if (a_.contains(before) && b_.contains(after)) {
                list.addTensor(roleOf(slot), before, after);
            } else {
                compareReference(list, roleOf(slot), before, after);
            }
        }
    }

    std::vector<FieldChange> compareOperators(OpId inA, OpId inB) const {
        std::vector<FieldChange> changes;
        ChangeList list(a_, b_, changes);
        const Operator& before = a_.op(inA);
        const Operator& after = b_.op(inB);
        list.add(FieldKind::Operator, "operator", printable(a_.typeName(inA)), printable(b_.typeName(inB)));
        if (changes.empty() && a_.contains(before.code) && b_.contains(after.code)) {
            list.add(FieldKind::Operator, "version", std::to_string(a_.code(before.code).version),
                     std::to_string(b_.code(after.code).version));
        }
        list.addOptions(before.options, after.options);
        list.addBytes(FieldKind::Option, "custom options", before.extras().customOptions.data,
                      after.extras().customOptions.data);
        const OperatorDefinition* definition = findDefinition(b_, inB);
        for (std::size_t slot = 0; slot < std::max(before.inputs.size(), after.inputs.size()); ++slot) {
            compareReference(
                list, definition != nullptr ? definition->inputName(slot) : fmt::format("input {}", slot),
                before.input(slot), after.input(slot));
        }
        compareOwned(list, before.outputs, after.outputs, [&](std::size_t slot) {
            return definition != nullptr ? definition->outputName(slot) : fmt::format("output {}", slot);
        });
        compareOwned(list, before.extras().intermediates, after.extras().intermediates,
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

    void compareSubgraphs(int index) {
        const Subgraph& before = a_.subgraph(index);
        const Subgraph& after = b_.subgraph(index);
        const std::string prefix = index == 0 ? "" : fmt::format("sg:{} ", index);
        info_.add(FieldKind::Name, prefix + "subgraph name", inQuotes(before.name), inQuotes(after.name));
        compareOwned(info_, before.inputs, after.inputs,
                     [&](std::size_t slot) { return fmt::format("{}input {}", prefix, slot); });
        for (std::size_t slot = 0; slot < std::max(before.outputs.size(), after.outputs.size()); ++slot) {
            compareReference(info_, fmt::format("{}output {}", prefix, slot),
                             elementOrNone(before.outputs, slot), elementOrNone(after.outputs, slot));
        }
        const auto unused = [&](const Model& model) {
            return std::to_string(std::ranges::count_if(
                model.tensors(index), [&](TensorId id) { return !model.isReferenced(id); }));
        };
        info_.add(FieldKind::Info, prefix + "unused tensors", unused(a_), unused(b_));
    }

    void compareSignatures() {
        std::map<std::string, std::array<std::string, 2>> texts;
        for (std::size_t side = 0; const Model* model : {&a_, &b_}) {
            for (const Signature& signature : model->info().signatures) {
                texts.try_emplace(signature.key, std::array<std::string, 2>{"none", "none"})
                    .first->second[side] = signatureText(*model, signature);
            }
            ++side;
        }
        for (const auto& [key, text] : texts) {
            info_.add(FieldKind::Info, "signature " + inQuotes(key), text[0], text[1]);
        }
    }

    void compareMetadata() {
        std::map<std::string, std::array<Bytes, 2>> contents;
        for (std::size_t side = 0; const Model* model : {&a_, &b_}) {
            for (const Metadata& entry : model->info().metadata) {
                contents[entry.name][side] =
                    model->contains(entry.buffer) ? model->buffer(entry.buffer).data : Bytes();
            }
            ++side;
        }
        for (const auto& [name, content] : contents) {
            info_.addBytes(FieldKind::Info, "metadata " + inQuotes(name), content[0], content[1]);
        }
    }

    const Model& a_;
    const Model& b_;
    const Progress& progress_;
    ModelDiff result_;
    ChangeList info_;
    std::unordered_map<OpId, OpId> originOf_;
    std::size_t done_ = 0;
};

} // namespace

std::size_t ModelDiff::count(OperatorDifference::Kind kind) const {
    return static_cast<std::size_t>(std::ranges::count(operators, kind, &OperatorDifference::kind));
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
