#include "core/edit/state_access.h"
#include "core/findings/problems.h"
#include "core/verify/fixes/fixes.h"
#include "core/verify/fixes/proposal.h"

#include <map>

namespace circlet::verifier {
namespace {

/// For each piece of state, who reads and who writes it, in order. Reads between two writes may swap.
std::map<std::string, std::vector<std::set<OpId>>> accessOrder(const Model& model, int subgraph) {
    std::map<std::string, std::vector<std::set<OpId>>> order;
    StateFinder finder(model);
    for (const OpId id : model.operators(subgraph)) {
        const StateAccess access = finder.of(id);
        for (const std::string& name : access.read) {
            std::vector<std::set<OpId>>& steps = order[name];
            (steps.empty() ? steps.emplace_back() : steps.back()).insert(id);
        }
        for (const std::string& name : access.written) {
            order[name].insert(order[name].end(), {std::set{id}, std::set<OpId>()});
        }
    }
    return order;
}

bool remains(const Model& before, const Diagnostic& problem, const Diagnostic& other) {
    const Place& place = problem.place;
    if (other.code != problem.code || other.severity != problem.severity) {
        return false;
    }
    const bool hasMoved = other.place.op.valid() && !before.contains(other.place.op);
    // An entry of a list goes by its position, which the next one takes over.
    const bool isObject = place.op.valid() || place.tensor.valid();
    return hasMoved || (other.place == place && (isObject || other.message == problem.message));
}

/// A fix may rewrite the constants at its place, and verification reads no weights.
bool touchesWeights(const Model& model, const Diagnostic& problem, const Fix& fix) {
    constexpr std::uint64_t largestRead = 1 << 16;
    const auto isLarge = [&](TensorId id) {
        const Tensor* tensor = model.findTensor(id);
        return tensor != nullptr && model.isConstant(id) &&
               (model.data(id).size() > largestRead ||
                std::cmp_greater(elementCount(tensor->shape).value_or(INT64_MAX), largestRead));
    };
    const bool readsInputs = ruleOfKind(fix.kind).readsInputs;
    return isLarge(problem.place.tensor) || (readsInputs && model.contains(problem.place.op) &&
                                             std::ranges::any_of(model.op(problem.place.op).inputs, isLarge));
}

enum class Fate : std::uint8_t { Stands, Unsafe, Useless };

Fate fateOf(const Model& model, const Diagnostic& problem, const Fix& fix,
            const std::function<std::vector<Diagnostic>(const Model&)>& problemsOf,
            std::size_t& operatorsMade) {
    try {
        const EditResult result = applyLines(model, fix.commands);
        operatorsMade += result.changes.operators.added.size();
        const auto isSame = [&](const Diagnostic& other) { return remains(model, problem, other); };
        for (const Diagnostic& root : problemsOf(result.model)) {
            if (isSame(root) || std::ranges::any_of(root.consequences, isSame)) {
                return Fate::Useless;
            }
        }
        return fix.safe && whyUnsafe(model, problem, result) ? Fate::Unsafe : Fate::Stands;
    } catch (const Error&) {
        return Fate::Useless;
    }
}

} // namespace

std::optional<std::string> whyUnsafe(const Model& before, const Diagnostic& problem,
                                     const EditResult& result) {
    const bool writesShape = problem.code == Code::OUTPUT_SHAPE || problem.code == Code::SHAPE_UNKNOWN;
    const bool writesType = problem.code == Code::OUTPUT_TYPE || problem.code == Code::UNKNOWN_TYPE;
    for (const TensorId id : result.changes.tensors.changed) {
        const Tensor& was = before.tensor(id);
        const Tensor& is = result.model.tensor(id);
        const bool isEnd = before.isInput(id) || before.isOutput(id);
        if (!isEnd && before.isConstant(id)) {
            continue;
        }
        const bool isMeant = id == problem.place.tensor;
        if (!shapesAgree(was.dims(), is.dims()) && (isEnd || !writesShape)) {
            return fmt::format("it would change the shape of {}", labelOf(before, id));
        }
        if (was.type != is.type &&
            !(isMeant && writesType && (!isEnd || !existsIn(before.format(), was.type)))) {
            return fmt::format("it would change the type of {}", labelOf(before, id));
        }
    }
    const int subgraph = problem.place.subgraph;
    if (problem.code == Code::OPERATOR_ORDER &&
        accessOrder(before, subgraph) != accessOrder(result.model, subgraph)) {
        return "it would change the order in which a variable is read and written";
    }
    return std::nullopt;
}

void tryFixes(const Model& model, std::vector<Diagnostic>& diagnostics,
              const std::function<std::vector<Diagnostic>(const Model&)>& problemsOf) {
    // Each run verifies the model again.
    constexpr std::size_t mostRuns = 32;
    constexpr std::size_t mostOperatorsVerified = 20'000;
    std::size_t runsLeft = std::min(mostRuns, mostOperatorsVerified / (model.operatorCount() + 1));
    if (runsLeft == 0) {
        return;
    }
    std::map<std::string, Fate> lastAlike;
    // An unrolled loop may be far larger than the model.
    std::size_t operatorsMade = 0;
    for (Diagnostic& problem : diagnostics) {
        std::vector<Fix> fixes = std::exchange(problem.fixes, {});
        for (Fix& fix : fixes) {
            const std::string type = model.contains(problem.place.op) ? model.typeName(problem.place.op) : "";
            Fate& fate = lastAlike[fmt::format("{} {} {} {} {}", problem.code, type, problem.place.input,
                                               problem.place.field, fix.title)];
            if (runsLeft > 0 && operatorsMade < mostOperatorsVerified / 4 &&
                !touchesWeights(model, problem, fix)) {
                --runsLeft;
                fate = fateOf(model, problem, fix, problemsOf, operatorsMade);
            }
            if (fate != Fate::Useless) {
                fix.safe = fix.safe && fate == Fate::Stands;
                problem.fixes.push_back(std::move(fix));
            }
        }
        std::ranges::stable_partition(problem.fixes, &Fix::safe);
    }
}

} // namespace circlet::verifier
