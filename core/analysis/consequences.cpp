// Walks the differences in the order of execution, and remembers for each tensor which edit changed its
// shape, type or quantisation. An operator is a consequence only if every one of its changes is explained, so
// a second edit further on is never folded away.
#include "core/analysis/change_list.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <map>

namespace circlet::analysis {
namespace {

using Kind = FieldChange::Kind;
using Cause = std::optional<DiffEntry>;

class CauseFinder {
public:
    CauseFinder(const Model& a, const Model& b, ModelDiff& diff) : a_(a), b_(b), diff_(diff) {}

    void run() {
        for (std::size_t index = 0; index < diff_.operators.size(); ++index) {
            const OperatorDifference& each = diff_.operators[index];
            if (each.kind != OperatorDifference::Kind::Changed) {
                (each.inB.valid() ? added_[each.inB] : removed_[each.inA]) = {false, index};
            }
        }
        for (std::size_t index = 0; index < diff_.model.size(); ++index) {
            if (diff_.model[index].kind != Kind::Connection && b_.isInput(diff_.model[index].inB)) {
                remember(diff_.model[index], {true, index});
            }
        }
        for (std::size_t index = 0; index < diff_.operators.size(); ++index) {
            explainOperator(index);
        }
        for (std::size_t index = 0; index < diff_.model.size(); ++index) {
            FieldChange& change = diff_.model[index];
            const bool refers = change.kind == Kind::Connection || change.kind == Kind::Info;
            if (refers && change.inB.valid()) {
                change.cause = diff_.match.counterpart(change.inA) == change.inB
                                   ? changerOf(change.inB, Kind::Name)
                                   : causeOfConnection(change);
            }
        }
    }

private:
    template <class Map, class Key>
    static Cause lookUp(const Map& map, const Key& key) {
        const auto found = map.find(key);
        return found == map.end() ? Cause() : found->second;
    }

    void remember(const FieldChange& change, DiffEntry cause) {
        if (b_.contains(change.inB)) {
            changers_.emplace(std::pair(change.inB.slot(), change.kind), cause);
        }
    }

    Cause changerOf(TensorId inB, Kind kind) const {
        return b_.contains(inB) ? lookUp(changers_, std::pair(inB.slot(), kind)) : Cause();
    }

    Cause causeOfConnection(const FieldChange& change) const {
        const Cause added = lookUp(added_, b_.producer(change.inB));
        return added ? added : lookUp(removed_, a_.producer(change.inA));
    }

    /// The edit that has changed this about one of the operator's inputs, or has put another in its place.
    Cause upstreamOf(const OperatorDifference& each, Kind kind) const {
        for (const TensorId input : b_.op(each.inB).inputs) {
            if (const Cause cause = changerOf(input, kind)) {
                return cause;
            }
        }
        for (const FieldChange& change : each.changes) {
            if (const Cause cause = change.kind == Kind::Connection ? causeOfConnection(change) : Cause()) {
                return cause;
            }
        }
        return {};
    }

    /// An operator that is put in or taken out at an output passes the output's name on.
    Cause causeOfName(const FieldChange& change) const {
        for (const Use& use : b_.consumers(change.inB)) {
            if (added_.contains(use.op) && b_.name(use.op) == a_.tensor(change.inA).name) {
                return added_.at(use.op);
            }
        }
        for (const Use& use : a_.consumers(change.inA)) {
            if (removed_.contains(use.op) && a_.name(use.op) == b_.tensor(change.inB).name) {
                return removed_.at(use.op);
            }
        }
        return {};
    }

    Cause causeAtOutput(const OperatorDifference& each, const FieldChange& change) const {
        if (change.kind == Kind::Name) {
            return causeOfName(change);
        }
        const Cause upstream = upstreamOf(each, change.kind);
        if (!upstream) {
            return {};
        }
        const std::vector<TensorId>& outputs = b_.op(each.inB).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(outputs, change.inB) - outputs.begin());
        const Inference inference = infer(b_, each.inB);
        const TensorFacts inferred =
            slot < inference.outputs.size() ? inference.outputs[slot] : TensorFacts();
        const Tensor& stored = b_.tensor(change.inB);
        const bool follows =
            (change.kind == Kind::Shape && inferred.shape && shapesAgree(*inferred.shape, stored.dims())) ||
            (change.kind == Kind::Type && inferred.type == stored.type &&
             a_.tensor(change.inA).type != stored.type) ||
            (change.kind == Kind::Quantization && inferred.quantization == stored.quantization);
        return follows ? upstream : Cause();
    }

    Cause causeAtConstant(const OperatorDifference& each, const FieldChange& change) const {
        if (const Cause shared = changerOf(change.inB, change.kind)) {
            return shared;
        }
        const OperatorDefinition* definition = findDefinition(b_, each.inB);
        const std::vector<TensorId>& inputs = b_.op(each.inB).inputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(inputs, change.inB) - inputs.begin());
        const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
        if (operand != nullptr && operand->role == Role::Structure && holdsSizes(*operand)) {
            return upstreamOf(each, Kind::Shape);
        }
        const bool isRescaledBias = operand != nullptr && operand->role == Role::Bias &&
                                    (change.kind == Kind::Quantization || change.kind == Kind::Weights) &&
                                    a_.tensor(change.inA).quantization != b_.tensor(change.inB).quantization;
        return isRescaledBias ? upstreamOf(each, Kind::Quantization) : Cause();
    }

    /// Axes, permutations and strides stay as they are when sizes change.
    static bool holdsSizes(const Operand& operand) {
        return operand.name.find("shape") != std::string_view::npos ||
               operand.name.find("size") != std::string_view::npos || operand.name == "end";
    }

    Cause causeOf(const OperatorDifference& each, const FieldChange& change) const {
        if (change.kind == Kind::Connection) {
            return causeOfConnection(change);
        }
        if (!b_.contains(change.inB) || !a_.contains(change.inA)) {
            return change.kind == Kind::Option && change.field == "new_shape" ? upstreamOf(each, Kind::Shape)
                                                                              : Cause();
        }
        return b_.producer(change.inB) == each.inB ? causeAtOutput(each, change)
                                                   : causeAtConstant(each, change);
    }

    void explainOperator(std::size_t index) {
        OperatorDifference& each = diff_.operators[index];
        std::vector<Cause> causes(each.changes.size());
        std::ranges::transform(each.changes, causes.begin(),
                               [&](const FieldChange& change) { return causeOf(each, change); });
        if (!causes.empty() && std::ranges::all_of(causes, &Cause::has_value)) {
            each.cause = causes.front();
        }
        for (std::size_t position = 0; position < causes.size(); ++position) {
            remember(each.changes[position], causes[position].value_or(DiffEntry{false, index}));
        }
    }

    const Model& a_;
    const Model& b_;
    ModelDiff& diff_;
    std::unordered_map<OpId, DiffEntry> added_;
    std::unordered_map<OpId, DiffEntry> removed_;
    /// By the slot of a tensor of B, and what was changed about it.
    std::map<std::pair<std::size_t, Kind>, DiffEntry> changers_;
};

} // namespace

void findCauses(const Model& a, const Model& b, ModelDiff& diff) {
    CauseFinder(a, b, diff).run();
}

} // namespace circlet::analysis
