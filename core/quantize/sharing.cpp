#include "core/quantize/sharing.h"

#include "core/base/disjoint_sets.h"
#include "core/edit/quantized/kernels.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {
namespace {

/// A tensor as operators of one precision see it.
struct Node {
    TensorId tensor;
    Precision precision = Precision::Float;
    bool isCopy = false;
    std::optional<Encoding> fixed;
};

class Linker {
public:
    Linker(const Model& model, const Plan& plan) : model_(model), plan_(plan) {
        for (const OpId id : allOperators(model)) {
            if (plan.precisionOf(id) != Precision::Float) {
                add(id, plan.precisionOf(id));
            }
        }
    }

    std::vector<Node> nodes;
    DisjointSets sets;

private:
    int nodeOf(TensorId id, Precision precision) {
        const auto [found, isNew] = indices_.try_emplace({id, precision}, sets.size());
        if (isNew) {
            nodes.push_back({id, precision});
            sets.add();
        }
        return found->second;
    }

    void add(OpId id, Precision precision) {
        const Operator& op = model_.op(id);
        const std::vector<std::size_t> slots = valueSlots(model_, id);
        const bool copies = copiesNumbers(model_, id);
        std::vector<int> inputs;
        for (const std::size_t slot : slots) {
            // Among several inputs, a constant is stored on the grid of the result.
            if (!copies || slots.size() == 1 || !model_.isConstant(op.input(slot))) {
                inputs.push_back(nodeOf(op.input(slot), precision));
            }
        }
        for (const TensorId output : op.outputs) {
            if (!isFloat32(model_, output)) {
                continue;
            }
            const int result = nodeOf(output, precision);
            nodes[result].fixed =
                plan_.scheme->fixedEncoding(model_, id, plan_.scheme->activationType(precision));
            nodes[result].isCopy = copies && slots.size() == 1;
            for (const int input : inputs) {
                if (nodes[result].isCopy) {
                    nodes[result].fixed = nodes[input].fixed;
                    sets.unite(input, result);
                } else if (copies && mayFollowReader(nodes[input])) {
                    sets.unite(input, result);
                }
            }
        }
    }

    /// Otherwise a QUANTIZE gives the reader what it needs.
    bool mayFollowReader(const Node& node) const {
        return !node.fixed && model_.consumers(node.tensor).size() == 1;
    }

    const Model& model_;
    const Plan& plan_;
    std::map<std::pair<TensorId, Precision>, int> indices_;
};

/// ONE's kernels for these write whole numbers, which a fraction of a step cannot hold.
bool holdsWholeNumbers(const Model& model, TensorId id) {
    const OpId producer = model.producer(id);
    const Opcode opcode = producer.valid() ? model.opcode(producer) : noOpcode;
    return opcode == Opcode::FLOOR || opcode == Opcode::CEIL || opcode == Opcode::FLOOR_DIV ||
           opcode == Opcode::FLOOR_MOD;
}

Range rangeToHold(const Model& model, const Plan& plan, const Node& node) {
    if (model.isConstant(node.tensor)) {
        return rangeOfConstant(model, node.tensor);
    }
    const Range& seen = plan.ranges.at(node.tensor);
    if (node.precision == Precision::Bits16) {
        return {seen.lowest * plan.headroom, seen.highest * plan.headroom};
    }
    const auto clipped = plan.clipped.find(node.tensor);
    return clipped != plan.clipped.end() ? clipped->second : seen;
}

} // namespace

bool copiesNumbers(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    return definition != nullptr && quantized::sharesGrid(*definition) &&
           isFloat32(model, model.op(id).output());
}

Sharing::Sharing(const Model& model, const Plan& plan) : model_(model), plan_(plan) {
    Linker linker(model, plan);
    std::unordered_map<int, std::size_t> gridOfRoot;
    for (int index = 0; index < linker.sets.size(); ++index) {
        const Node& node = linker.nodes[index];
        const auto [found, isNew] = gridOfRoot.try_emplace(linker.sets.find(index), grids_.size());
        SharedGrid& grid = isNew ? grids_.emplace_back() : grids_[found->second];
        gridOf_[{node.tensor, node.precision}] = found->second;
        grid.precision = node.precision;
        grid.members.push_back(node.tensor);
        if (node.fixed) {
            grid.encoding = *node.fixed;
            grid.isFixed = true;
        }
        if (!node.isCopy) {
            grid.rounded.push_back(node.tensor);
            grid.range = grid.range.united(rangeToHold(model, plan, node));
        }
    }
    for (SharedGrid& grid : grids_) {
        if (!grid.isFixed) {
            grid.encoding = plan.scheme->encodingFor(grid.range, plan.scheme->activationType(grid.precision));
        }
        if (std::ranges::any_of(grid.rounded, [&](TensorId id) { return holdsWholeNumbers(model, id); })) {
            grid.encoding.grid.scale = std::max(std::round(grid.encoding.grid.scale), 1.0F);
        }
    }
}

const SharedGrid* Sharing::find(TensorId id, Precision precision) const {
    const auto found = gridOf_.find({id, precision});
    return found == gridOf_.end() ? nullptr : &grids_[found->second];
}

const SharedGrid& Sharing::readAt(OpId id, std::size_t slot) const {
    const Operator& op = model_.op(id);
    return grids_[gridOf_.at(
        {copiesNumbers(model_, id) ? op.output() : op.input(slot), plan_.precisionOf(id)})];
}

} // namespace circlet::quantizer
