#include "core/run/interpreter.h"

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/run/engine/session.h"

#include <algorithm>

namespace circlet {
namespace {

void addEntryTensor(const Model& model, TensorId id, std::vector<TensorId>& ids,
                    std::vector<std::string>& names, const std::string* alias = nullptr) {
    if (!model.contains(id)) {
        fail("an input or output of the model names a tensor that does not exist");
    }
    ids.push_back(id);
    names.push_back(alias != nullptr ? *alias : model.tensor(id).name);
}

void checkSubgraphExists(const Model& model, std::int64_t subgraph) {
    if (!model.hasSubgraph(subgraph)) {
        fail("there is no subgraph {}: the model has {}", subgraph, model.subgraphCount());
    }
}

} // namespace

EntryPoint EntryPoint::ofSubgraph(const Model& model, int subgraph) {
    checkSubgraphExists(model, subgraph);
    EntryPoint entry{.subgraph = subgraph};
    for (const TensorId id : model.subgraph(subgraph).inputs) {
        addEntryTensor(model, id, entry.inputs, entry.inputNames);
    }
    for (const TensorId id : model.subgraph(subgraph).outputs) {
        addEntryTensor(model, id, entry.outputs, entry.outputNames);
    }
    return entry;
}

EntryPoint EntryPoint::ofSignature(const Model& model, std::string_view key) {
    const std::vector<Signature>& signatures = model.info().signatures;
    const auto signature = std::ranges::find(signatures, key, &Signature::key);
    if (signature == signatures.end()) {
        std::vector<std::string> keys(signatures.size());
        std::ranges::transform(signatures, keys.begin(),
                               [](const Signature& each) { return inQuotes(each.key); });
        fail("there is no signature {}: the model has {}", inQuotes(key),
             keys.empty() ? "none" : joined(keys, ", "));
    }
    checkSubgraphExists(model, signature->subgraph);
    EntryPoint entry{.subgraph = static_cast<int>(signature->subgraph)};
    for (const SignatureEntry& input : signature->inputs) {
        addEntryTensor(model, input.tensor, entry.inputs, entry.inputNames, &input.alias);
        if (!model.isInput(input.tensor)) {
            fail("input {} of signature {} is no input of subgraph {}; run the subgraph without the "
                 "signature, or fix it",
                 inQuotes(input.alias), inQuotes(key), entry.subgraph);
        }
    }
    for (const SignatureEntry& output : signature->outputs) {
        addEntryTensor(model, output.tensor, entry.outputs, entry.outputNames, &output.alias);
    }
    return entry;
}

std::uint64_t defaultMemoryLimit() {
    static const std::uint64_t bytes = platform::physicalMemory();
    return bytes / 4 * 3;
}

struct Interpreter::State : run::Session {
    using Session::Session;
};

Interpreter::Interpreter(const Model& model, RunOptions options)
    : Interpreter(model, EntryPoint::ofSubgraph(model), std::move(options)) {}

Interpreter::Interpreter(const Model& model, EntryPoint entry, RunOptions options)
    : state_(std::make_unique<State>(model, std::move(entry), std::move(options))) {}

Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

const EntryPoint& Interpreter::entry() const {
    return state_->entry();
}

RunResult Interpreter::run(const std::vector<Array>& inputs) {
    return state_->run(inputs);
}

void Interpreter::resetVariables() {
    state_->resetVariables();
}

std::uint64_t Interpreter::arenaBytes() const {
    return state_->arenaBytes();
}

std::vector<Array> runModel(const Model& model, const std::vector<Array>& inputs, RunOptions options) {
    return Interpreter(model, std::move(options)).run(inputs).outputs;
}

std::vector<OpId> missingKernels(const Model& model, int subgraph) {
    checkSubgraphExists(model, subgraph);
    std::vector<OpId> operators = run::reachableOperators(model, subgraph);
    std::erase_if(operators,
                  [&](OpId id) { return run::registry().find(findDefinition(model, id)) != nullptr; });
    return operators;
}

bool hasKernel(Opcode opcode) {
    return run::registry().find(findDefinition(opcode)) != nullptr;
}

} // namespace circlet
