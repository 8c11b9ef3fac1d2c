#include "core/analysis/entry_pairs.h"

#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/edit/ports/record.h"
#include "core/edit/quantized/encoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace circlet::analysis {
namespace {

const Signature* signatureOf(const Model& model, int subgraph) {
    const auto found = std::ranges::find(model.info().signatures, subgraph, &Signature::subgraph);
    return found == model.info().signatures.end() ? nullptr : &*found;
}

/// Files of inputs go by the subgraph's order, so that is kept. A name is empty unless a signature gives it.
EntryPoint entryOf(const Model& model, int subgraph, const Signature* signature) {
    EntryPoint entry = EntryPoint::ofSubgraph(model, subgraph);
    std::ranges::fill(entry.inputNames, std::string());
    std::ranges::fill(entry.outputNames, std::string());
    if (signature == nullptr) {
        return entry;
    }
    const auto name = [](const std::vector<TensorId>& ids, std::vector<std::string>& names,
                         const SignatureEntry& port) {
        for (std::size_t index = 0; index < ids.size(); ++index) {
            if (ids[index] == port.tensor && names[index].empty()) {
                names[index] = port.alias;
                return true;
            }
        }
        return false;
    };
    for (const SignatureEntry& input : signature->inputs) {
        name(entry.inputs, entry.inputNames, input);
    }
    for (const SignatureEntry& output : signature->outputs) {
        if (!name(entry.outputs, entry.outputNames, output) && model.contains(output.tensor)) {
            entry.outputs.push_back(output.tensor);
            entry.outputNames.push_back(output.alias);
        }
    }
    return entry;
}

/// Pairs what is still free and has the same key, if that is not empty. Equal keys pair in their order.
void pairByKey(Positions& positions, const std::vector<std::string>& ofA,
               const std::vector<std::string>& ofB) {
    std::vector<bool> taken(ofA.size());
    for (const auto& position : positions) {
        if (position) {
            taken[*position] = true;
        }
    }
    std::unordered_map<std::string, std::deque<std::size_t>> free;
    for (std::size_t index = 0; index < ofA.size(); ++index) {
        if (!taken[index] && !ofA[index].empty()) {
            free[ofA[index]].push_back(index);
        }
    }
    for (std::size_t index = 0; index < ofB.size(); ++index) {
        if (std::deque<std::size_t>& alike = free[ofB[index]]; !positions[index] && !alike.empty()) {
            positions[index] = alike.front();
            alike.pop_front();
        }
    }
}

template <class KeyOf>
std::vector<std::string> keysOf(const std::vector<TensorId>& ids, KeyOf keyOf) {
    std::vector<std::string> keys(ids.size());
    std::ranges::transform(ids, keys.begin(), keyOf);
    return keys;
}

struct Ports {
    const Model& model;
    const std::vector<TensorId>& ids;
    const std::vector<std::string>& aliases;
    Side side;

    std::vector<std::string> names() const {
        return keysOf(ids, [&](TensorId id) { return model.tensor(id).name; });
    }
    std::vector<std::string> firstNames() const {
        return keysOf(ids, [&](TensorId id) {
            const std::string former = ports::recordOf(model, side, id).formerName;
            return former.empty() ? model.tensor(id).name : former;
        });
    }
};

Positions pairPorts(const Ports& a, const Ports& b) {
    Positions positions(b.ids.size());
    pairByKey(positions, a.aliases, b.aliases);
    pairByKey(positions, a.firstNames(), b.firstNames());
    pairByKey(positions, a.names(), b.names());
    if (a.ids.size() == b.ids.size()) {
        const std::vector<std::string> alike(a.ids.size(), "any");
        pairByKey(positions, alike, alike);
    }
    return positions;
}

/// It gives the real values of its input in another type or scale.
bool converts(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    if (!model.contains(op.input(0)) || !model.contains(op.output())) {
        return false;
    }
    const bool betweenFloats =
        isFloat(model.tensor(op.input(0)).type) && isFloat(model.tensor(op.output()).type);
    return quantized::isConversion(model, id) || (model.opcode(id) == Opcode::CAST && betweenFloats);
}

void spreadAcrossConversions(const Model& b, int subgraph, Origins& origins) {
    const auto handOn = [&](TensorId from, TensorId to) {
        if (const auto known = origins.find(from); known != origins.end() && !b.isConstant(to)) {
            origins.emplace(to, TensorId(known->second));
        }
    };
    std::vector<OpId> conversions;
    std::ranges::copy_if(b.operators(subgraph), std::back_inserter(conversions),
                         [&](OpId id) { return converts(b, id); });
    for (auto id = conversions.rbegin(); id != conversions.rend(); ++id) {
        handOn(b.op(*id).output(), b.op(*id).input(0));
    }
    for (const OpId id : conversions) {
        handOn(b.op(id).input(0), b.op(id).output());
    }
}

} // namespace

std::string EntryPair::label() const {
    return signature.empty() ? fmt::format("subgraph {}", inA.subgraph) : "signature " + inQuotes(signature);
}

EntryPair pairSubgraphs(const Model& a, const Model& b, int subgraph) {
    const Signature* own = signatureOf(a, subgraph);
    EntryPair pair{own != nullptr ? own->key : "", entryOf(a, subgraph, own)};
    pair.exists = b.hasSubgraph(subgraph);
    if (pair.exists) {
        pair.inB = entryOf(b, subgraph, signatureOf(b, subgraph));
    }
    return pair;
}

std::vector<EntryPair> pairEntries(const Model& a, const Model& b) {
    const std::vector<Signature>& ofA = a.info().signatures;
    const std::vector<Signature>& ofB = b.info().signatures;
    const std::vector<int> entriesOfB = entrySubgraphs(b);
    const auto byIndex = [&](int subgraph, const Signature* own) {
        EntryPair pair{own != nullptr ? own->key : "", entryOf(a, subgraph, own)};
        const Signature* other = signatureOf(b, subgraph);
        const bool standsForAnother =
            other != nullptr && std::ranges::count(ofA, other->key, &Signature::key) > 0;
        pair.exists = std::ranges::count(entriesOfB, subgraph) > 0 && !standsForAnother;
        pair.inB = pair.exists ? entryOf(b, subgraph, other) : EntryPoint();
        return pair;
    };
    std::vector<EntryPair> pairs;
    for (const int subgraph : entrySubgraphs(a)) {
        if (signatureOf(a, subgraph) == nullptr) {
            pairs.push_back(byIndex(subgraph, nullptr));
        }
        for (const Signature& own : ofA) {
            if (own.subgraph != subgraph) {
                continue;
            }
            const auto other = std::ranges::find(ofB, own.key, &Signature::key);
            pairs.push_back(other == ofB.end() || !b.hasSubgraph(other->subgraph)
                                ? byIndex(subgraph, &own)
                                : EntryPair{own.key, entryOf(a, subgraph, &own),
                                            entryOf(b, static_cast<int>(other->subgraph), &*other)});
        }
    }
    return pairs;
}

Positions pairInputs(const Model& a, const Model& b, const EntryPair& pair) {
    return pairPorts({a, pair.inA.inputs, pair.inA.inputNames, Side::Inputs},
                     {b, pair.inB.inputs, pair.inB.inputNames, Side::Inputs});
}

Positions pairOutputs(const Model& a, const Model& b, const EntryPair& pair, const ModelMatch& match) {
    Positions positions = pairPorts({a, pair.inA.outputs, pair.inA.outputNames, Side::Outputs},
                                    {b, pair.inB.outputs, pair.inB.outputNames, Side::Outputs});
    const auto slotOf = [](TensorId id) { return id.valid() ? std::to_string(id.slot()) : std::string(); };
    pairByKey(positions, keysOf(pair.inA.outputs, [&](TensorId id) { return slotOf(match.counterpart(id)); }),
              keysOf(pair.inB.outputs, slotOf));
    return positions;
}

Origins findOrigins(const Model& a, const Model& b, const EntryPair& pair, const ModelMatch& match,
                    const Origins& ports) {
    Origins origins = ports;
    for (const auto& [inA, inB] : match.tensors) {
        if (a.producer(inA).valid() || a.isInput(inA)) {
            origins.emplace(inB, inA);
        }
    }
    // The last layer's output has lost its name to the DEQUANTIZE after it, but the operators pair.
    for (const auto& [inA, inB] : match.operators) {
        const std::vector<TensorId>& outputs = b.op(inB).outputs;
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            if (a.contains(a.op(inA).output(slot)) && b.contains(outputs[slot])) {
                origins.emplace(outputs[slot], a.op(inA).output(slot));
            }
        }
    }
    spreadAcrossConversions(b, pair.inB.subgraph, origins);
    return origins;
}

} // namespace circlet::analysis
