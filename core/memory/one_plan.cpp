// The table has a row for each node, numbered in the order in which a depth-first walk from the outputs, the
// last one first, leaves them. Inputs, constants, omitted operands and outputs are nodes too.
#include "core/memory/one_plan.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/object.h"

#include <algorithm>

namespace circlet::memory {
namespace {

struct Node {
    enum class Kind : std::uint8_t {
        /// An input, a constant or a variable.
        Source,
        /// It stands for an operand that the file leaves out.
        Filler,
        Operator,
        /// One result of an operator that may have several.
        Result,
        Output,
    };

    Kind kind = Kind::Source;
    /// The operator that a filler or a result belongs to.
    OpId op;
    /// The tensor whose offset the row holds.
    TensorId tensor;
};

bool hasResultNodes(Opcode opcode) {
    using enum BuiltinOperator;
    static const std::set<Opcode> opcodes{BIDIRECTIONAL_SEQUENCE_LSTM,
                                          CUSTOM,
                                          IF,
                                          NON_MAX_SUPPRESSION_V4,
                                          NON_MAX_SUPPRESSION_V5,
                                          SPLIT,
                                          SPLIT_V,
                                          TOPK_V2,
                                          UNIQUE,
                                          UNPACK,
                                          WHILE};
    return opcodes.contains(opcode);
}

/// The operands in the order of the node's arguments, with none for a filler.
std::vector<TensorId> argumentsOf(const Model& model, OpId id) {
    std::vector<TensorId> inputs = model.op(id).inputs;
    const Opcode opcode = model.opcode(id);
    if (opcode == Opcode::RESHAPE || opcode == Opcode::TRANSPOSE_CONV) {
        inputs.resize(opcode == Opcode::RESHAPE ? 2 : 4);
    } else if (opcode == Opcode::SVDF && inputs.size() == 4) {
        inputs.insert(inputs.begin() + 3, TensorId());
    }
    return inputs;
}

std::vector<Node> nodesOf(const Model& model) {
    using enum Node::Kind;
    std::vector<Node> nodes;
    std::unordered_set<TensorId> seenTensors;
    std::unordered_set<OpId> seenOperators;
    // With whether its arguments have been pushed.
    std::vector<std::pair<Node, bool>> stack;
    const auto push = [&](TensorId id, OpId reader) {
        const OpId producer = model.producer(id);
        const Node::Kind kind = !id.valid()                              ? Filler
                                : !producer.valid()                      ? Source
                                : hasResultNodes(model.opcode(producer)) ? Result
                                                                         : Operator;
        stack.push_back({{kind, kind == Filler ? reader : producer, id}, false});
    };
    for (const TensorId id : model.subgraph(0).outputs) {
        stack.push_back({{Output, {}, id}, false});
    }
    while (!stack.empty()) {
        const auto [node, isOpen] = stack.back();
        stack.back().second = true;
        if (isOpen || node.kind == Filler) {
            nodes.push_back(node);
            stack.pop_back();
        } else if (node.kind == Output) {
            push(node.tensor, {});
        } else if (node.kind == Operator ? !seenOperators.insert(node.op).second
                                         : !seenTensors.insert(node.tensor).second) {
            stack.pop_back();
        } else if (node.kind == Result) {
            stack.push_back({{Operator, node.op, {}}, false});
        } else if (node.kind == Operator) {
            const std::vector<TensorId> arguments = argumentsOf(model, node.op);
            std::for_each(arguments.rbegin(), arguments.rend(), [&](TensorId id) { push(id, node.op); });
        }
    }
    return nodes;
}

/// The interpreter ignores the order of a plan that lacks a node, but still uses its offsets.
void requireAllReached(const Model& model, const std::vector<Node>& nodes) {
    std::unordered_set<TensorId> reached;
    for (const Node& node : nodes) {
        reached.insert(node.tensor);
    }
    for (const TensorId id : model.tensors(0)) {
        const bool isNode = model.isInput(id) || model.producer(id).valid() || model.isConstant(id) ||
                            model.tensor(id).isVariable;
        if (isNode && !reached.contains(id)) {
            fail("ONE's execution plan cannot hold {}, since no output depends on it; prune the model, or "
                 "make "
                 "the tensor an output",
                 objectName(model, Object::of(id)));
        }
    }
}

/// Sources come first and outputs last, and each operator stands between its fillers and its results.
std::vector<std::uint32_t> stepsOf(const Model& model, const std::vector<Node>& nodes) {
    std::vector<std::size_t> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
        const Node& node = nodes[index];
        return std::pair(node.kind == Node::Kind::Output ? INT64_MAX : model.indexOf(node.op), node.kind);
    });
    std::vector<std::uint32_t> steps(nodes.size());
    for (std::size_t step = 0; step < order.size(); ++step) {
        steps[order[step]] = static_cast<std::uint32_t>(step);
    }
    return steps;
}

} // namespace

OnePlan onePlanOf(const ArenaPlan& plan) {
    const Model& model = plan.model;

    if (model.subgraphCount() != 1) {
        fail("ONE's execution plan covers one subgraph, and the model has {}", model.subgraphCount());
    }
    const std::vector<Node> nodes = nodesOf(model);
    requireAllReached(model, nodes);
    std::unordered_map<TensorId, std::int64_t> offsets;
    for (std::size_t index = 0; index < plan.offsets.size(); ++index) {
        offsets[plan.timeline.tensors[index]] = plan.offsets[index];
    }
    OnePlan result{.bufferBytes = plan.arenaBytes};
    const std::vector<std::uint32_t> steps = stepsOf(model, nodes);
    // The importer makes a constant of the shape in the options of a RESHAPE.
    constexpr std::int64_t shapeRoom = 4 * arenaAlignment;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const Node& node = nodes[index];
        std::int64_t offset = 0;
        if (const auto known = offsets.find(node.tensor); known != offsets.end()) {
            offset = known->second;
        } else if (model.contains(node.tensor)) {
            offset = offsets[node.tensor] = result.bufferBytes;
            result.bufferBytes += roomOf(model.tensor(node.tensor));
        } else if (node.kind == Node::Kind::Filler && model.opcode(node.op) == Opcode::RESHAPE) {
            offset = std::exchange(result.bufferBytes, result.bufferBytes + shapeRoom);
        }
        result.table[static_cast<std::uint32_t>(index)] = {steps[index], static_cast<std::uint32_t>(offset)};
    }
    if (result.bufferBytes > INT32_MAX) {
        fail("ONE's execution plan holds offsets up to 2 GiB, and this one needs {}",
             formatBytes(static_cast<std::uint64_t>(result.bufferBytes)));
    }
    return result;
}

OneSchedule scheduleOf(const Model& model, const formats::WordTable& table) {
    const std::vector<Node> nodes = nodesOf(model);
    if (table.size() != nodes.size() || table.rbegin()->first >= nodes.size()) {
        // ONE's planner leaves the constants out of a plan for its microcontroller runtime.
        const auto hasRow = [&](const Node& node) {
            return node.kind != Node::Kind::Filler &&
                   (node.kind != Node::Kind::Source || !model.isConstant(node.tensor));
        };
        if (std::cmp_equal(table.size(), std::ranges::count_if(nodes, hasRow))) {
            return {};
        }
        return {.misfit = fmt::format("has {} for a graph of {}", counted(std::ssize(table), "row"),
                                      counted(std::ssize(nodes), "node"))};
    }
    OneSchedule schedule;
    Timeline& timeline = schedule.timeline;
    timeline.moments.resize(nodes.size());
    std::unordered_map<OpId, std::size_t> steps;
    for (const auto& [index, row] : table) {
        if (row.empty() || row[0] >= nodes.size()) {
            return {.misfit = fmt::format("gives node {} no valid step", index)};
        }
        if (nodes[index].kind == Node::Kind::Operator) {
            timeline.moments[steps[nodes[index].op] = row[0]] = nodes[index].op;
        }
    }
    // Inputs are left out, since ONE's planner can be told to give them no room.
    for (const auto& [index, row] : table) {
        const Node& node = nodes[index];
        if (!node.op.valid() || !isActivation(model, node.tensor) || row.size() < 2) {
            continue;
        }
        const std::size_t first = steps[node.op];
        // Its planner does not align, so only the true bytes count.
        Claim claim{std::min<std::int64_t>(tensorBytes(model.tensor(node.tensor)), INT32_MAX), first,
                    model.isOutput(node.tensor) ? nodes.size() - 1 : first};
        for (const Use& use : model.consumers(node.tensor)) {
            const auto step = steps.find(use.op);
            if (step != steps.end() && step->second <= first) {
                return {.misfit = fmt::format("runs {} before {}, whose result it reads",
                                              objectName(model, Object::of(use.op)),
                                              objectName(model, Object::of(node.op)))};
            }
            claim.last = std::max(claim.last, step != steps.end() ? step->second : first);
        }
        timeline.tensors.push_back(node.tensor);
        timeline.claims.push_back(claim);
        schedule.offsets.push_back(claim.bytes > 0 ? row[1] : unplaced);
    }
    return schedule;
}

} // namespace circlet::memory
