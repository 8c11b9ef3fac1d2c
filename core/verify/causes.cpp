// Findings are taken in file order: the model's, the tensors', then the operators'. Each becomes a root
// unless an earlier root accounts for it: one that spoils its tensor or its operator, or a misdeclared input
// without which the operator, inferred again, would not have it. What is unused or unwritten is judged last,
// since a broken link anywhere in the subgraph explains it.
#include "core/verify/causes.h"

#include "core/findings/problems.h"
#include "core/ops/inference.h"

#include <map>
#include <numeric>

namespace circlet::verifier {
namespace {

using Root = std::optional<std::size_t>;

template <class Map, class Key>
Root lookUp(const Map& map, const Key& key) {
    const auto found = map.find(key);
    return found == map.end() ? std::nullopt : Root(found->second);
}

/// After one of these, nothing else that is said about the operator can be trusted.
bool spoilsOperator(std::string_view code) {
    return isOneOf(code,
                   {"dangling-code", "unknown-operator", "custom-code", "not-lowered", "dangling-tensor",
                    "cycle", "subgraph-index", "subgraph-recursion", "input-count", "options-table"});
}

/// One of these misleads every operator that reads or writes the tensor.
bool spoilsTensor(std::string_view code) {
    return isOneOf(code, {"unknown-type", "negative-dimension", "shape-signature", "multiple-producers"});
}

bool losesOutput(const Diagnostic& diagnostic) {
    return isOneOf(diagnostic.code, {"output-count", "multiple-producers"}) ||
           isOneOf(diagnostic.place.field, {"num", "num_splits"}) ||
           (diagnostic.code == "dangling-tensor" &&
            (diagnostic.place.output >= 0 || diagnostic.place.field == "inputs"));
}

/// A broken link leaves what hung on it unused, and removing that would lose what the repair needs.
bool breaksLink(std::string_view code) {
    return isOneOf(code, {"input-count", "input-missing", "output-count", "dangling-tensor",
                          "dangling-buffer", "cycle", "never-produced", "multiple-producers"});
}

class CauseFinder {
public:
    explicit CauseFinder(const Model& model) : model_(model) {}

    Causes fold(Findings findings) {
        for (Diagnostic& diagnostic : findings.model) {
            if (!setAside(diagnostic)) {
                record(std::move(diagnostic), std::nullopt);
            }
        }
        for (auto& flagged : findings.tensors) {
            foldTensor(flagged.id, flagged.items);
        }
        for (auto& flagged : findings.operators) {
            foldOperator(flagged.id, flagged.items);
        }
        foldOrphans();
        foldLeftovers();
        return std::move(causes_);
    }

private:
    /// Holds back what may turn out to follow from a broken link anywhere in the subgraph.
    bool setAside(Diagnostic& diagnostic) {
        if (isOneOf(diagnostic.code, {"unused-tensor", "unused-input", "unused-buffer", "dead-operator"})) {
            leftovers_.push_back(std::move(diagnostic));
            return true;
        }
        if (diagnostic.code == "never-produced" && diagnostic.isWrongForEverybody()) {
            orphans_.push_back(std::move(diagnostic));
            return true;
        }
        return false;
    }

    std::size_t record(Diagnostic diagnostic, Root under) {
        const int subgraph = diagnostic.place.subgraph;
        const bool isError = diagnostic.isWrongForEverybody();
        const bool loses = isError && losesOutput(diagnostic);
        const bool breaks = isError && breaksLink(diagnostic.code);
        const std::size_t root = causes_.add(std::move(diagnostic), under);
        if (loses) {
            lostOutputs_[subgraph].push_back(root);
        }
        if (breaks) {
            brokenLink_.emplace(subgraph, root);
            brokenLink_.emplace(-1, root);
        }
        return root;
    }

    void foldTensor(TensorId id, std::vector<Diagnostic>& found) {
        for (Diagnostic& diagnostic : found) {
            if (setAside(diagnostic)) {
                continue;
            }
            const bool isError = diagnostic.isWrongForEverybody();
            const bool spoils = isError && spoilsTensor(diagnostic.code);
            const OpId twin = diagnostic.code == "multiple-producers" ? diagnostic.place.op : OpId();
            const Root under = spoiled_.contains(id) ? lookUp(spoiled_, id) : lookUp(repeated_, twin);
            const std::size_t root = record(std::move(diagnostic), under);
            if (twin.valid()) {
                repeated_.emplace(twin, root);
            }
            if (isError) {
                causes_.ofTensor.emplace(id, root);
            }
            if (spoils) {
                spoiled_.emplace(id, root);
            }
        }
    }

    Root spoilerOf(const Operator& op) const {
        for (const auto* tensors : {&op.inputs, &op.outputs}) {
            for (const TensorId id : *tensors) {
                if (const Root root = lookUp(spoiled_, id)) {
                    return root;
                }
            }
        }
        return std::nullopt;
    }

    /// The operator as it would be if its inputs were declared as their producers give them.
    struct Retrial {
        std::size_t root = 0;
        Inference inference;
    };

    std::optional<Retrial> retry(OpId id) const {
        const Operator& op = model_.op(id);
        const auto first =
            std::ranges::find_if(op.inputs, [&](TensorId input) { return misdeclared_.contains(input); });
        const OperatorDefinition* definition = findDefinition(model_, op);
        if (first == op.inputs.end() || definition == nullptr) {
            return std::nullopt;
        }
        std::vector<TensorFacts> facts = inputFacts(model_, *definition, op);
        for (std::size_t slot = 0; slot < op.inputs.size() && slot < facts.size(); ++slot) {
            if (const auto wrong = misdeclared_.find(op.inputs[slot]); wrong != misdeclared_.end()) {
                const Remedy& remedy = wrong->second.remedy;
                facts[slot].type = remedy.type ? remedy.type : facts[slot].type;
                facts[slot].shape = remedy.shape ? remedy.shape : facts[slot].shape;
            }
        }
        return Retrial{misdeclared_.at(*first).root, infer(model_, *definition, op, facts)};
    }

    bool survives(const Diagnostic& diagnostic, const Inference& inference) const {
        const Place& place = diagnostic.place;
        const Tensor* stored = model_.findTensor(place.tensor);
        if (place.output >= 0 && std::size_t(place.output) < inference.outputs.size() && stored != nullptr) {
            const TensorFacts& output = inference.outputs[std::size_t(place.output)];
            if (diagnostic.code == "output-type") {
                return output.type && *output.type != stored->type;
            }
            return diagnostic.code == "output-shape" && output.shape &&
                   !shapesAgree(*output.shape, stored->dims());
        }
        return diagnostic.code == "operator-order" || spoilsOperator(diagnostic.code) ||
               std::ranges::any_of(inference.diagnostics, [&](const Diagnostic& other) {
                   return other.code == diagnostic.code && other.place.input == place.input;
               });
    }

    Root causeOf(OpId id, const Diagnostic& diagnostic, const std::optional<Retrial>& retrial) const {
        if (const Root root = causes_.find(diagnostic.place.tensor);
            root && diagnostic.code != "operator-order") {
            return root;
        }
        if (retrial && !survives(diagnostic, retrial->inference)) {
            return retrial->root;
        }
        if (diagnostic.place.output >= 0) {
            return causes_.find(id);
        }
        return lookUp(complaints_, std::pair(diagnostic.place.tensor, diagnostic.code));
    }

    void foldOperator(OpId id, std::vector<Diagnostic>& found) {
        Root spoiler = spoilerOf(model_.op(id));
        const std::optional<Retrial> retrial = retry(id);
        for (Diagnostic& diagnostic : found) {
            if (setAside(diagnostic)) {
                continue;
            }
            if (!diagnostic.isWrongForEverybody()) {
                const bool isDoubtful =
                    diagnostic.target != Target::None && diagnostic.code != "target-operator";
                record(std::move(diagnostic), isDoubtful && !spoiler ? causes_.find(id) : spoiler);
                continue;
            }
            const std::size_t root = record(diagnostic, spoiler ? spoiler : causeOf(id, diagnostic, retrial));
            remember(diagnostic, root);
            if (!spoiler && spoilsOperator(diagnostic.code)) {
                spoiler = root;
            }
        }
    }

    void remember(const Diagnostic& diagnostic, std::size_t root) {
        const Place& place = diagnostic.place;
        causes_.ofOperator.emplace(place.op, root);
        if (!place.tensor.valid()) {
            return;
        }
        if (isOneOf(diagnostic.code, {"output-shape", "output-type"})) {
            Remedy& remedy =
                misdeclared_.try_emplace(place.tensor, Misdeclared{.root = root}).first->second.remedy;
            remedy.type = diagnostic.remedy.type ? diagnostic.remedy.type : remedy.type;
            remedy.shape = diagnostic.remedy.shape ? diagnostic.remedy.shape : remedy.shape;
        } else if (place.input >= 0) {
            complaints_.emplace(std::pair(place.tensor, diagnostic.code), root);
        }
    }

    /// An operator that lost an output accounts for one tensor that nothing writes.
    void foldOrphans() {
        for (Diagnostic& orphan : orphans_) {
            std::vector<std::size_t>& losers = lostOutputs_[orphan.place.subgraph];
            Root under;
            if (!losers.empty()) {
                under = losers.back();
                losers.pop_back();
            }
            const TensorId id = orphan.place.tensor;
            causes_.ofTensor.emplace(id, record(std::move(orphan), under));
        }
    }

    void foldLeftovers() {
        for (Diagnostic& leftover : leftovers_) {
            const Root under = lookUp(brokenLink_, leftover.place.subgraph);
            causes_.add(std::move(leftover), under);
        }
    }

    struct Misdeclared {
        std::size_t root = 0;
        Remedy remedy;
    };

    const Model& model_;
    Causes causes_;
    std::unordered_map<TensorId, std::size_t> spoiled_;
    /// An operator that is repeated writes each of its outputs twice.
    std::unordered_map<OpId, std::size_t> repeated_;
    std::unordered_map<TensorId, Misdeclared> misdeclared_;
    /// Several readers that say the same of one tensor have found one mistake.
    std::map<std::pair<TensorId, std::string>, std::size_t> complaints_;
    /// These two go by subgraph, and -1 stands for the model.
    std::map<int, std::vector<std::size_t>> lostOutputs_;
    std::map<int, std::size_t> brokenLink_;
    std::vector<Diagnostic> orphans_;
    std::vector<Diagnostic> leftovers_;
};

} // namespace

std::size_t Causes::add(Diagnostic diagnostic, std::optional<std::size_t> under) {
    if (under) {
        roots[*under].consequences.push_back(std::move(diagnostic));
        return *under;
    }
    roots.push_back(std::move(diagnostic));
    return roots.size() - 1;
}

std::optional<std::size_t> Causes::find(OpId id) const {
    return lookUp(ofOperator, id);
}

std::optional<std::size_t> Causes::find(TensorId id) const {
    return lookUp(ofTensor, id);
}

Causes findCauses(const Model& model, Findings findings) {
    return CauseFinder(model).fold(std::move(findings));
}

std::vector<std::size_t> readingOrder(const Model& model, const std::vector<Diagnostic>& roots) {
    std::vector<std::array<std::int64_t, 5>> keys;
    keys.reserve(roots.size());
    for (const Diagnostic& root : roots) {
        const Place& place = root.place;
        const int removal = root.code == "dead-operator" ? 2 : root.code == "unused-tensor" ? 1 : 0;
        keys.push_back({-static_cast<int>(root.severity), removal, place.subgraph, model.indexOf(place.op),
                        place.op.valid() ? 0 : model.indexOf(place.tensor)});
    }
    std::vector<std::size_t> order(roots.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return keys[index]; });
    return order;
}

} // namespace circlet::verifier
