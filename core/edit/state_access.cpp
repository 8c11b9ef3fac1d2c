#include "core/edit/state_access.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

/// Within a subgraph, whatever its caller passes in.
const std::string argument = "a handle that is passed in";

bool makesHandle(const Model& model, OpId id) {
    return id.valid() && (model.opcode(id) == Opcode::VAR_HANDLE || model.opcode(id) == Opcode::HASHTABLE);
}

std::string stateNamedBy(const Model& model, OpId id) {
    const Options& options = effectiveOptions(model, id);
    if (model.opcode(id) == Opcode::HASHTABLE) {
        return fmt::format("hash table {}", options.integer("table_id"));
    }
    const std::string& container = options.text("container");
    return "the variable " + inQuotes(options.text("shared_name")) +
           (container.empty() ? "" : " of " + inQuotes(container));
}

void addAll(std::set<std::string>& into, const std::set<std::string>& state) {
    into.insert(state.begin(), state.end());
}

} // namespace

bool StateAccess::writesAnyOf(const std::set<std::string>& state) const {
    return std::ranges::any_of(written, [&](const std::string& name) { return state.contains(name); });
}

bool isHandle(const Model& model, TensorId id) {
    return model.contains(id) &&
           (model.tensor(id).type == TensorType::RESOURCE || makesHandle(model, model.producer(id)));
}

std::set<std::string> StateFinder::behindHandles(std::vector<TensorId> handles) const {
    std::set<std::string> state;
    std::unordered_set<TensorId> seen;
    while (!handles.empty()) {
        const TensorId handle = handles.back();
        handles.pop_back();
        if (!seen.insert(handle).second) {
            continue;
        }
        const OpId source = model_.producer(handle);
        if (makesHandle(model_, source)) {
            state.insert(stateNamedBy(model_, source));
        } else if (source.valid()) {
            state.insert("the resource behind " + script::summarize(model_, handle));
            std::ranges::copy_if(model_.op(source).inputs, std::back_inserter(handles),
                                 [&](TensorId input) { return isHandle(model_, input); });
        } else if (const auto number = constantIntegers(model_, handle, 1)) {
            state.insert("variable " + formatList(*number));
        } else {
            state.insert(argument);
        }
    }
    return state;
}

StateAccess StateFinder::of(OpId id) {
    const Operator& op = model_.op(id);
    const OperatorDefinition* definition = findDefinition(model_, op);
    const bool isUnknown = definition == nullptr || !definition->isChecked();
    StateAccess access;
    std::vector<TensorId> handles;
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const TensorId input = op.inputs[slot];
        const Operand* operand = isUnknown ? nullptr : definition->input(slot);
        if (isHandle(model_, input) || (operand != nullptr && operand->name == "handle")) {
            handles.push_back(input);
        } else if (model_.contains(input) && model_.tensor(input).isVariable) {
            const std::string name = script::summarize(model_, input);
            access.read.insert(name);
            if (isUnknown || (operand != nullptr && operand->role == Role::State)) {
                access.written.insert(name);
            }
        }
    }
    const std::set<std::string> named = behindHandles(std::move(handles));
    const Opcode opcode = model_.opcode(op);
    const bool writes = opcode == Opcode::ASSIGN_VARIABLE || opcode == Opcode::HASHTABLE_IMPORT;
    if (writes || isUnknown) {
        addAll(access.written, named);
    }
    if (isUnknown || (!writes && !definition->has(Trait::CallsSubgraphs))) {
        addAll(access.read, named);
    }
    const auto addCalled = [&](std::set<std::string>& into, const std::set<std::string>& inside) {
        for (const std::string& name : inside) {
            addAll(into, name == argument ? named : std::set{name});
        }
    };
    for (const std::int64_t callee : calledSubgraphs(op)) {
        if (model_.hasSubgraph(callee)) {
            const StateAccess& inside = ofSubgraph(static_cast<int>(callee));
            addCalled(access.read, inside.read);
            addCalled(access.written, inside.written);
        }
    }
    return access;
}

const StateAccess& StateFinder::ofSubgraph(int subgraph) {
    constexpr int deepestCall = 500;
    const auto [entry, isNew] = subgraphs_.try_emplace(subgraph);
    if (isNew) {
        if (++depth_ > deepestCall) {
            fail("subgraphs call each other more than {} deep, too deep to follow their variables",
                 deepestCall);
        }
        for (const OpId id : model_.operators(subgraph)) {
            const StateAccess access = of(id);
            addAll(entry->second.read, access.read);
            addAll(entry->second.written, access.written);
        }
        --depth_;
    }
    return entry->second;
}

bool haveNamesakeState(const Model& first, const Model& second) {
    const auto handlesOf = [](const Model& model) {
        std::vector<Options> handles;
        for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
            for (const OpId id : model.operators(subgraph)) {
                if (model.opcode(id) == Opcode::VAR_HANDLE || model.opcode(id) == Opcode::HASHTABLE) {
                    handles.push_back(model.op(id).options);
                }
            }
        }
        return handles;
    };
    const auto isSame = [](const Options& a, const Options& b) {
        return a == b ||
               (a.has("table_id") && b.has("table_id") && a.integer("table_id") == b.integer("table_id"));
    };
    const std::vector<Options> ours = handlesOf(first);
    return std::ranges::find_first_of(ours, handlesOf(second), isSame) != ours.end();
}

} // namespace circlet
