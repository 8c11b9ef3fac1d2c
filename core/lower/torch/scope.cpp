#include "core/lower/torch/scope.h"

#include "core/base/text.h"
#include "core/lower/torch/node_lowering.h"
#include "core/lower/torch/walker.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

template <class Map>
const auto& lookUp(const Map& map, const std::string& name, std::string_view problem) {
    const auto found = map.find(name);
    if (found == map.end()) {
        fail<FileError>("the graph {} {}", problem, inQuotes(name));
    }
    return found->second;
}

const Lowering& loweringOf(const Variable& view) {
    return *Registry::instance().find(view.node->target).lowering;
}

/// `base` stands in for the view's first argument.
Value viewOf(const Variable& view, const Value& base) {
    AtenCall call(*view.scope, *view.node);
    call.substituteFirst(base);
    return loweringOf(view).lower(call).values.at(view.resultIndex);
}

/// Serves any view: the same view of a tensor that holds its own positions says where each element lies.
Value writeBackByPosition(const Variable& view, const Value& base, const Value& written) {
    const std::int64_t count = base.staticCount();
    const Value positions = viewOf(view, reshape(iota(base, count), sizesOf(base)));
    Axes sources = axesFrom(0, count);
    std::int64_t next = count;
    for (const std::int64_t position : positions.values().toIntegers()) {
        sources.at(position) = next++;
    }
    const Value both = concat({flatten(base), flatten(written)}, 0);
    return reshape(gather(both, 0, base.indices(sources)), sizesOf(base));
}

Value writeBack(const Variable& view, const Value& base, const Value& written) {
    const WriteBack special = loweringOf(view).writeBack;
    if (special == nullptr) {
        return writeBackByPosition(view, base, written);
    }
    AtenCall call(*view.scope, *view.node);
    call.substituteFirst(base);
    return special(call, written);
}

} // namespace

Scope::Scope(Walker& walker, const Graph& graph, Place place)
    : walker_(walker), graph_(graph), place_(std::move(place)) {
    std::vector<std::string> names;
    for (const FxNode& node : graph.nodes) {
        for (const NamedArgument& input : node.inputs) {
            collectNamed(input.value, names);
        }
    }
    for (const Argument& output : graph.outputs) {
        collectNamed(output, names);
    }
    used_.insert(names.begin(), names.end());
}

LoweringSession& Scope::session() const {
    return walker_.session();
}

Builder& Scope::builder() const {
    return session().builder(place_.subgraph);
}

const TensorMeta& Scope::metaOf(const std::string& name) const {
    return lookUp(graph_.tensors, name, "states no type and shape for");
}

TensorType Scope::symbolType(const std::string& name) const {
    return lookUp(graph_.symbols, name, "states no type for the symbol");
}

const Binding& Scope::binding(const std::string& name) const {
    return lookUp(names_, name, "reads a value that nothing before it defines:");
}

Variable& Scope::define(const std::string& name, Variable variable) {
    Variable& defined = variables_.emplace_back(std::move(variable));
    bind(name, {&defined, place_.prefix + name});
    return defined;
}

void Scope::defineView(const FxNode& node, std::size_t resultIndex, const Value& value) {
    Variable* base = binding(node.inputs.front().value.text).variable;
    Variable* owner = base->owner != nullptr ? base->owner : base;
    define(node.outputs[resultIndex].text, {.value = value,
                                            .base = base,
                                            .owner = owner,
                                            .scope = this,
                                            .node = &node,
                                            .resultIndex = resultIndex,
                                            .writes = owner->writes});
}

Value Scope::current(Variable& variable) {
    std::vector<Variable*> stale;
    Variable* fresh = &variable;
    for (; fresh->base != nullptr && (!fresh->value || fresh->writes != fresh->owner->writes);
         fresh = fresh->base) {
        stale.push_back(fresh);
    }
    if (!fresh->value) {
        fresh->value = walker_.load(*fresh, builder());
    }
    for (auto view = stale.rbegin(); view != stale.rend(); ++view) {
        (*view)->value = viewOf(**view, (*view)->base->value);
        (*view)->writes = (*view)->owner->writes;
    }
    return variable.value;
}

Value Scope::read(const std::string& name) {
    return current(*binding(name).variable);
}

Value Scope::peek(const std::string& name) {
    Variable& variable = *binding(name).variable;
    if (variable.value) {
        return variable.value;
    }
    return current(variable.base != nullptr ? *variable.base : variable);
}

Value Scope::readUntransposed(const std::string& name) {
    const Variable& variable = *binding(name).variable;
    return variable.base != nullptr && !variable.value ? current(*variable.base) : Value();
}

void Scope::write(const std::string& name, Value value) {
    Variable& target = *binding(name).variable;
    const Value written = value;
    Variable* variable = &target;
    for (; variable->base != nullptr; variable = variable->base) {
        value = writeBack(*variable, current(*variable->base), value);
    }
    variable->value = value;
    target.writes = ++variable->writes;
    target.value = written;
    if (!variable->stateName.empty()) {
        walker_.noteChangedState(variable->stateName);
    }
}

bool isView(const Scope& scope, const FxNode& node, Aliasing aliasing) {
    const auto isTensor = [](const Argument& argument) { return argument.kind == Argument::Kind::Tensor; };
    if (aliasing == Aliasing::Never || node.inputs.empty() || !isTensor(node.inputs.front().value) ||
        node.outputs.empty() || !isTensor(node.outputs.front())) {
        return false;
    }
    const TensorMeta& input = scope.metaOf(node.inputs.front().value.text);
    const TensorMeta& output = scope.metaOf(node.outputs.front().text);
    if (aliasing == Aliasing::IfViewable) {
        // A copy is contiguous, and a contiguous view can only be taken of a contiguous tensor.
        return input.isContiguous() || !output.isContiguous();
    }
    const auto asksForCopy = [](const NamedArgument& each) {
        return each.name == "copy" && each.value.integer != 0;
    };
    return aliasing == Aliasing::Always || (input.dtype == output.dtype && input.strides == output.strides &&
                                            std::ranges::none_of(node.inputs, asksForCopy));
}

} // namespace circlet::lower::torch
