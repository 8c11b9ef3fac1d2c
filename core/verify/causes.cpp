// One mistake gives many findings. Each becomes a root, unless an earlier root accounts for it. What a code
// can account for is its `CodeTrait`s. There are four steps, each in file order:
//
//  1. The model's findings, then the tensors'. An error that spoils a tensor takes in all that is said about
//     it later, and about the operators that read or write it.
//  2. The operators'. Once one is spoiled, the rest of its findings follow from that. Otherwise, if an input
//     is misdeclared, the operator is inferred again with the input as its producer gives it, and what
//     vanishes then goes under the producer's error. Readers that say the same of one tensor share a root.
//  3. Tensors that nothing writes. Each goes under an operator of its subgraph that has lost an output.
//  4. What is unused. It goes under the first broken link of its subgraph, so that no fix removes it.
#include "core/verify/causes.h"

#include "core/ops/codes.h"
#include "core/ops/inference.h"

#include <map>
#include <numeric>

namespace circlet::verifier {
namespace {

bool losesOutput(const Diagnostic& diagnostic) {
    const std::string& field = diagnostic.place.field;
    return hasTrait(diagnostic, CodeTrait::LosesOutput) || field == "num" || field == "num_splits" ||
           (diagnostic.code == Code::DANGLING_TENSOR && (diagnostic.place.output >= 0 || field == "inputs"));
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
        if (hasTrait(diagnostic, CodeTrait::Leftover)) {
            leftovers_.push_back(std::move(diagnostic));
            return true;
        }
        if (diagnostic.code == Code::NEVER_PRODUCED && diagnostic.isWrongForEverybody()) {
            orphans_.push_back(std::move(diagnostic));
            return true;
        }
        return false;
    }

    std::size_t record(Diagnostic diagnostic, Root under) {
        const int subgraph = diagnostic.place.subgraph;
        const bool isError = diagnostic.isWrongForEverybody();
        const bool loses = isError && losesOutput(diagnostic);
        const bool breaks = isError && hasTrait(diagnostic, CodeTrait::BreaksLink);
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
            const bool spoils = isError && hasTrait(diagnostic, CodeTrait::SpoilsTensor);
            const OpId twin = diagnostic.code == Code::MULTIPLE_PRODUCERS ? diagnostic.place.op : OpId();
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
            if (diagnostic.code == Code::OUTPUT_TYPE) {
                return output.type && *output.type != stored->type;
            }
            return diagnostic.code == Code::OUTPUT_SHAPE && output.shape &&
                   !shapesAgree(*output.shape, stored->dims());
        }
        return diagnostic.code == Code::OPERATOR_ORDER || hasTrait(diagnostic, CodeTrait::SpoilsOperator) ||
               std::ranges::any_of(inference.diagnostics, [&](const Diagnostic& other) {
                   return other.code == diagnostic.code && other.place.input == place.input;
               });
    }

    Root causeOf(OpId id, const Diagnostic& diagnostic, const std::optional<Retrial>& retrial) const {
        if (const Root root = causes_.find(diagnostic.place.tensor);
            root && diagnostic.code != Code::OPERATOR_ORDER) {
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
                    diagnostic.target != Target::None && diagnostic.code != Code::TARGET_OPERATOR;
                record(std::move(diagnostic), isDoubtful && !spoiler ? causes_.find(id) : spoiler);
                continue;
            }
            const std::size_t root = record(diagnostic, spoiler ? spoiler : causeOf(id, diagnostic, retrial));
            remember(diagnostic, root);
            if (!spoiler && hasTrait(diagnostic, CodeTrait::SpoilsOperator)) {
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
        if (hasTrait(diagnostic, CodeTrait::MisdeclaresOutput)) {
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

std::size_t Causes::add(Diagnostic diagnostic, Root under) {
    if (under) {
        roots[*under].consequences.push_back(std::move(diagnostic));
        return *under;
    }
    roots.push_back(std::move(diagnostic));
    return roots.size() - 1;
}

Causes findCauses(const Model& model, Findings findings) {
    return CauseFinder(model).fold(std::move(findings));
}

std::vector<std::size_t> readingOrder(const Model& model, const std::vector<Diagnostic>& roots) {
    std::vector<std::array<std::int64_t, 5>> keys;
    keys.reserve(roots.size());
    for (const Diagnostic& root : roots) {
        const Place& place = root.place;
        const int removal = root.code == Code::DEAD_OPERATOR ? 2 : root.code == Code::UNUSED_TENSOR ? 1 : 0;
        keys.push_back({-static_cast<int>(root.severity), removal, place.subgraph, model.indexOf(place.op),
                        place.op.valid() ? 0 : model.indexOf(place.tensor)});
    }
    std::vector<std::size_t> order(roots.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return keys[index]; });
    return order;
}

} // namespace circlet::verifier
