// The back ends take turns, and in its turn one runs every operator of its own that is or becomes ready. Each
// turn is a part, so no part can wait for a later one, and there are few of them.
#include "core/partition/partition.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/edit/state_access.h"
#include "core/memory/timeline.h"

#include <algorithm>

namespace circlet {
namespace {

using Indices = std::vector<std::size_t>;

/// For each operator, those whose results it reads.
std::vector<Indices> producersIn(const Model& model) {
    std::vector<Indices> producers;
    for (const OpId id : model.operators(0)) {
        Indices& list = producers.emplace_back();
        for (const TensorId input : model.op(id).inputs) {
            if (const OpId producer = model.producer(input); producer.valid()) {
                list.push_back(static_cast<std::size_t>(model.indexOf(producer)));
                if (list.back() >= producers.size() - 1) {
                    fail("op:{} reads a tensor before it is written; sort the operators first",
                         producers.size() - 1);
                }
            }
        }
    }
    return producers;
}

/// A variable or a table cannot be handed from one model to another. So the operators that share any stay
/// together, with all that lies between two of them.
std::vector<bool> tiedByState(const Model& model, const std::vector<Indices>& producers) {
    const IdList<OpId> operators = model.operators(0);
    std::vector<bool> isAfter(operators.size());
    std::map<std::string, std::size_t> firstUsers;
    StateFinder finder(model);
    const auto isAHandle = [&](TensorId id) { return isHandle(model, id); };
    for (std::size_t index = 0; index < operators.size(); ++index) {
        const Operator& op = model.op(operators[index]);
        isAfter[index] = op.outputs.empty() || std::ranges::any_of(op.inputs, isAHandle) ||
                         std::ranges::any_of(op.outputs, isAHandle);
        StateAccess access = finder.of(operators[index]);
        access.read.merge(access.written);
        for (const std::string& name : access.read) {
            if (const auto [first, isNew] = firstUsers.emplace(name, index); !isNew) {
                isAfter[index] = isAfter[first->second] = true;
            }
        }
    }
    std::vector<bool> isTied = isAfter;
    for (std::size_t index = 0; index < operators.size(); ++index) {
        isAfter[index] = isAfter[index] || std::ranges::any_of(producers[index], [&](std::size_t other) {
                             return isAfter[other];
                         });
    }
    for (std::size_t index = operators.size(); index-- > 0;) {
        for (const std::size_t other : producers[index]) {
            isTied[other] = isTied[other] || (isTied[index] && isAfter[other]);
        }
    }
    return isTied;
}

/// Operators that are tied count as one, under the index of the first.
struct Units {
    Indices unitOf;
    std::vector<Indices> readers;
    Indices waits;
};

Units unitsOf(const Model& model, Assignment& assignment) {
    const std::vector<Indices> producers = producersIn(model);
    const std::vector<bool> isTied = tiedByState(model, producers);
    const auto firstTied =
        static_cast<std::size_t>(std::find(isTied.begin(), isTied.end(), true) - isTied.begin());
    Units units{{}, std::vector<Indices>(producers.size()), Indices(producers.size())};
    std::set<std::size_t> backendsOfTied;
    for (std::size_t index = 0; index < producers.size(); ++index) {
        const std::size_t unit = units.unitOf.emplace_back(isTied[index] ? firstTied : index);
        if (isTied[index]) {
            backendsOfTied.insert(assignment.choices[index].backend);
        }
        for (const std::size_t producer : producers[index]) {
            if (units.unitOf[producer] != unit) {
                units.readers[units.unitOf[producer]].push_back(unit);
                ++units.waits[unit];
            }
        }
    }
    if (backendsOfTied.size() > 1) {
        for (std::size_t index = 0; index < producers.size(); ++index) {
            if (isTied[index] && assignment.choices[index].backend != 0) {
                assignment.choices[index] = {0, "it must stay with the operators that share its variables"};
            }
        }
        assignment.notes.push_back(
            fmt::format("{} stay together on {}, since they share variables or lie between those that do.",
                        counted(std::count(isTied.begin(), isTied.end(), true), "operator"),
                        assignment.backends[0].name));
    }
    return units;
}

struct Turns {
    Indices backends;
    /// By unit.
    Indices turnOf;
};

Turns takeTurns(Units units, const Assignment& assignment, std::size_t firstBackend) {
    Turns turns{{}, Indices(units.unitOf.size())};
    std::vector<std::set<std::size_t>> ready(assignment.backends.size());
    for (std::size_t unit = 0; unit < units.unitOf.size(); ++unit) {
        if (units.unitOf[unit] == unit && units.waits[unit] == 0) {
            ready[assignment.choices[unit].backend].insert(unit);
        }
    }
    const auto earliest = [](const std::set<std::size_t>& each) {
        return each.empty() ? SIZE_MAX : *each.begin();
    };
    const auto nextBackend = [&] {
        return std::size_t(std::ranges::min_element(ready, {}, earliest) - ready.begin());
    };
    for (std::size_t backend = ready[firstBackend].empty() ? nextBackend() : firstBackend;
         !ready[backend].empty(); backend = nextBackend()) {
        while (!ready[backend].empty()) {
            const std::size_t unit = ready[backend].extract(ready[backend].begin()).value();
            turns.turnOf[unit] = turns.backends.size();
            for (const std::size_t reader : units.readers[unit]) {
                if (--units.waits[reader] == 0) {
                    ready[assignment.choices[reader].backend].insert(reader);
                }
            }
        }
        turns.backends.push_back(backend);
    }
    return turns;
}

/// An operator that reads only constants is ready at once, but is best run in the last turn before its
/// reader.
void postponeConstants(const Model& model, const Units& units, Turns& turns) {
    const IdList<OpId> operators = model.operators(0);
    const auto isFixed = [&](TensorId id) { return !id.valid() || model.isConstant(id); };
    for (std::size_t unit = 0; unit < operators.size(); ++unit) {
        const std::vector<TensorId>& inputs = model.op(operators[unit]).inputs;
        if (units.readers[unit].empty() || units.waits[unit] > 0 || !std::ranges::all_of(inputs, isFixed)) {
            continue;
        }
        std::size_t turn = SIZE_MAX;
        for (const std::size_t reader : units.readers[unit]) {
            turn = std::min(turn, turns.turnOf[reader]);
        }
        while (turns.backends[turn] != turns.backends[turns.turnOf[unit]]) {
            --turn;
        }
        turns.turnOf[unit] = turn;
    }
}

void addSaturating(std::int64_t& sum, std::int64_t more) {
    sum = checkedAdd(sum, more).value_or(INT64_MAX);
}

void findCrossings(Partition& partition) {
    const Model& model = partition.model;
    const auto partOf = [&](OpId id) {
        return partition.partOf[static_cast<std::size_t>(model.indexOf(id))];
    };
    std::map<std::string, Partition::Cause> causes;
    std::unordered_set<OpId> blamed;
    for (const OpId id : model.operators(0)) {
        for (const TensorId output : model.op(id).outputs) {
            std::map<std::size_t, OpId> readers;
            for (const Use& use : model.consumers(output)) {
                if (partOf(use.op) != partOf(id)) {
                    readers.emplace(partOf(use.op), use.op);
                }
            }
            for (const auto& [to, reader] : readers) {
                const std::int64_t bytes = tensorBytes(model.tensor(output));
                partition.crossings.push_back({output, partOf(id), to, bytes});
                addSaturating(partition.parts[partOf(id)].bytesOut, bytes);
                addSaturating(partition.parts[to].bytesIn, bytes);
                const OpId end = partition.parts[partOf(id)].backend == 0 ? id : reader;
                if (partition.parts[partOf(end)].backend == 0) {
                    Partition::Cause& cause = causes[printable(model.typeName(end))];
                    ++cause.cuts;
                    addSaturating(cause.bytes, bytes);
                    if (blamed.insert(end).second) {
                        cause.operators.push_back(end);
                    }
                }
            }
        }
    }
    for (auto& [type, cause] : causes) {
        std::ranges::sort(cause.operators, {}, [&](OpId id) { return model.indexOf(id); });
        const Assignment::Choice& choice =
            partition.assignment.choices[std::size_t(model.indexOf(cause.operators[0]))];
        cause.type = type;
        cause.reason = choice.isByHand && choice.objection.empty() ? "moved by hand" : choice.objection;
        partition.causes.push_back(std::move(cause));
    }
    std::ranges::stable_sort(partition.causes, std::greater(), [](const Partition::Cause& cause) {
        return std::pair(cause.cuts, cause.bytes);
    });
}

void noteSurprises(const Model& model, Assignment& assignment) {
    const auto isForced = [](const Assignment::Choice& choice) {
        return choice.backend != 0 && !choice.objection.empty();
    };
    if (const auto forced = std::ranges::find_if(assignment.choices, isForced);
        forced != assignment.choices.end()) {
        assignment.notes.push_back(fmt::format("op:{} was moved to a device that refuses it: {}.",
                                               forced - assignment.choices.begin(), forced->objection));
    }
    if (std::ranges::any_of(model.info().signatures,
                            [](const Signature& each) { return each.subgraph != 0; })) {
        assignment.notes.emplace_back(
            "Only subgraph 0 is split; the subgraphs of other signatures are left out.");
    }
}

} // namespace

std::int64_t Partition::crossingBytes() const {
    std::int64_t bytes = 0;
    for (const Crossing& crossing : crossings) {
        addSaturating(bytes, crossing.bytes);
    }
    return bytes;
}

std::string Partition::summary() const {
    std::vector<std::string> shares;
    for (std::size_t backend = assignment.backends.size(); backend-- > 0;) {
        const std::int64_t count =
            std::ranges::count(assignment.choices, backend, &Assignment::Choice::backend);
        shares.push_back((shares.empty() ? counted(count, "operator") : formatCount(count)) + " on " +
                         assignment.backends[backend].name);
    }
    return fmt::format("{}: {}. {}.", counted(std::ssize(parts), "part"), joined(shares, ", "),
                       crossings.empty() ? "Nothing crosses"
                                         : counted(std::ssize(crossings), "cut carries", "cuts carry") + " " +
                                               formatBytes(static_cast<std::uint64_t>(crossingBytes())));
}

Partition partitionModel(const Model& model, Assignment assignment, const Progress& progress) {
    if (assignment.choices.empty()) {
        fail("the model has no operators to split");
    }
    const Units units = unitsOf(model, assignment);
    Turns turns = takeTurns(units, assignment, 0);
    for (std::size_t first = 1; first < assignment.backends.size(); ++first) {
        progress.checkCancelled();
        if (Turns other = takeTurns(units, assignment, first);
            other.backends.size() < turns.backends.size()) {
            turns = std::move(other);
        }
    }
    postponeConstants(model, units, turns);
    noteSurprises(model, assignment);

    std::map<std::size_t, std::vector<OpId>> members;
    for (std::size_t index = 0; const OpId id : model.operators(0)) {
        members[turns.turnOf[units.unitOf[index++]]].push_back(id);
    }
    Partition partition{
        .model = model, .assignment = std::move(assignment), .partOf = Indices(units.unitOf.size())};
    for (auto& [turn, operators] : members) {
        for (const OpId id : operators) {
            partition.partOf[static_cast<std::size_t>(model.indexOf(id))] = partition.parts.size();
        }
        partition.parts.push_back({turns.backends[turn], std::move(operators)});
    }
    findCrossings(partition);
    return partition;
}

} // namespace circlet
