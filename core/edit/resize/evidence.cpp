#include "core/edit/resize/evidence.h"

#include <numeric>

namespace circlet::resize {
namespace {

void linkTensors(Links& links, std::span<const TensorId> from, std::span<const TensorId> to) {
    for (std::size_t i = 0; from.size() == to.size() && i < from.size(); ++i) {
        const std::size_t rank = links.shape(from[i]).size();
        for (std::size_t axis = 0; axis < rank && rank == links.shape(to[i]).size(); ++axis) {
            links.link({from[i], axis}, {to[i], axis});
        }
    }
}

void linkCalls(Links& links) {
    const bool loops = links.definition.opcode == Opcode::WHILE;
    for (const std::int64_t index : calledSubgraphs(links.op)) {
        if (!links.model.hasSubgraph(index)) {
            continue;
        }
        const Subgraph& callee = links.model.subgraph(static_cast<int>(index));
        linkTensors(links, argumentsFor(links.op, callee), callee.inputs);
        if (!loops || index == links.options().integer("body_subgraph_index")) {
            linkTensors(links, callee.outputs, links.op.outputs);
            linkTensors(links, callee.outputs, loops ? callee.inputs : std::span<const TensorId>());
        }
    }
}

} // namespace

void Evidence::Classes::reset(std::size_t count) {
    parents_.resize(count);
    std::iota(parents_.begin(), parents_.end(), 0);
}

std::size_t Evidence::Classes::find(std::size_t member) const {
    while (parents_[member] != member) {
        member = parents_[member] = parents_[parents_[member]];
    }
    return member;
}

void Evidence::Classes::join(std::size_t a, std::size_t b) {
    const std::size_t first = find(a);
    const std::size_t second = find(b);
    parents_[std::max(first, second)] = std::min(first, second);
}

Evidence::Evidence(const Model& model) : model_(model), firsts_(model.tensorSlots()) {
    std::size_t count = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            firsts_[id.slot()] = std::exchange(count, count + model.tensor(id).shape.size());
        }
    }
    firm_.reset(count);
    loose_.reset(count);
    hints_.resize(count);
    std::vector<std::pair<Axis, Hint>> hints;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const OperatorDefinition* definition = findDefinition(model, id);
            if (definition == nullptr || !definition->isChecked()) {
                continue;
            }
            Links links(model, *definition, model.op(id));
            (definition->has(Trait::CallsSubgraphs) ? linkCalls : definition->resizing.link)(links);
            hints.insert(hints.end(), links.hints.begin(), links.hints.end());
            for (const Link& link : links.links) {
                add(link, hints);
            }
        }
    }
    for (const auto& [axis, each] : hints) {
        hint(axis, each);
    }
}

/// A constant joins no class, since unrelated operators may share it.
void Evidence::add(const Link& link, std::vector<std::pair<Axis, Hint>>& hints) {
    const std::optional<std::size_t> from = numberOf(link.from);
    const std::optional<std::size_t> to = numberOf(link.to);
    if (!from || !to || link.kind == Link::Kind::Local) {
        return;
    }
    if (model_.isConstant(link.from.tensor) || model_.isConstant(link.to.tensor)) {
        if (model_.tensor(link.from.tensor).shape[link.from.index] != 1) {
            hints.emplace_back(model_.isConstant(link.to.tensor) ? link.from : link.to, Hint::Pinned);
        }
        return;
    }
    loose_.join(*from, *to);
    if (link.kind == Link::Kind::Firm) {
        firm_.join(*from, *to);
    }
}

std::optional<std::size_t> Evidence::numberOf(Axis axis) const {
    const Tensor* tensor = model_.findTensor(axis.tensor);
    if (tensor == nullptr || axis.index >= tensor->shape.size()) {
        return std::nullopt;
    }
    return firsts_[axis.tensor.slot()] + axis.index;
}

Outlook Evidence::outlook(Axis axis) const {
    const std::optional<std::size_t> number = numberOf(axis);
    if (!number) {
        return {};
    }
    const auto lookUp = [](const auto& sizes, std::size_t key) {
        const auto found = sizes.find(key);
        return found != sizes.end() ? std::optional(found->second) : std::nullopt;
    };
    return {hints_[firm_.find(*number)], lookUp(same_, firm_.find(*number)),
            lookUp(met_, loose_.find(*number))};
}

void Evidence::hint(Axis axis, Hint hint) {
    if (const std::optional<std::size_t> number = numberOf(axis)) {
        hints_[firm_.find(*number)] |= static_cast<std::uint8_t>(1U << static_cast<int>(hint));
    }
}

void Evidence::record(Axis axis, const Factor& size) {
    if (const std::optional<std::size_t> number = numberOf(axis)) {
        same_.try_emplace(firm_.find(*number), size);
        met_.try_emplace(loose_.find(*number), size);
    }
}

std::span<const TensorId> argumentsFor(const Operator& op, const Subgraph& callee) {
    return callee.inputs.size() <= op.inputs.size() ? std::span(op.inputs).last(callee.inputs.size())
                                                    : std::span<const TensorId>();
}

} // namespace circlet::resize
