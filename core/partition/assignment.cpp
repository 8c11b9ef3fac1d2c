#include "core/partition/assignment.h"

#include "core/base/text.h"
#include "core/syntax/values.h"
#include "core/targets/record.h"
#include "core/verify/verify.h"

#include <algorithm>

namespace circlet {
namespace {

class Objections {
public:
    Objections(const Model& model, Target device, const Progress& progress)
        : model_(model), device_(recordOf(device)) {
        if (device_.usesImporter) {
            const Verification verification = verify(model, device, progress);
            std::ranges::for_each(verification.diagnostics(), std::bind_front(&Objections::keep, this));
        }
    }

    /// Empty if there is none.
    std::string to(OpId id) {
        const Operator& op = model_.op(id);
        if (!device_.has(model_.opcode(id))) {
            return fmt::format("{} does not have the operator {}", device_.label,
                               printable(model_.typeName(id)));
        }
        std::vector<Diagnostic> found;
        device_.check(model_, id, found);
        for (const auto* tensors : {&op.inputs, &op.outputs}) {
            for (const TensorId tensor : *tensors) {
                if (model_.contains(tensor)) {
                    device_.check(model_, tensor, found);
                }
            }
        }
        const auto error = std::ranges::find(found, Severity::Error, &Diagnostic::severity);
        std::string objection = error != found.end() ? error->message : ofImporter_[id];
        for (const std::int64_t callee : calledSubgraphs(op)) {
            if (objection.empty() && model_.hasSubgraph(callee)) {
                objection = toSubgraph(static_cast<int>(callee));
            }
        }
        return objection;
    }

private:
    void keep(const Diagnostic& problem) {
        if (problem.severity == Severity::Error && problem.place.op.valid()) {
            ofImporter_.emplace(problem.place.op, problem.message);
        }
    }

    std::string toSubgraph(int subgraph) {
        const auto [known, isNew] = ofSubgraphs_.try_emplace(subgraph);
        if (isNew) {
            for (const OpId id : model_.operators(subgraph)) {
                known->second = known->second.empty() ? to(id) : known->second;
            }
        }
        return known->second;
    }

    const Model& model_;
    const TargetRecord& device_;
    std::unordered_map<OpId, std::string> ofImporter_;
    std::map<int, std::string> ofSubgraphs_;
};

} // namespace

void Assignment::move(const Model& model, const std::vector<OpId>& operators, std::string_view backend) {
    std::vector<std::string> names(backends.size());
    std::ranges::transform(backends, names.begin(), &Backend::name);
    const auto found = std::ranges::find(names, backend);
    if (found == names.end()) {
        fail("{} is not a back end; those are {}", script::shown(backend), joined(names, ", "));
    }
    for (const OpId id : operators) {
        if (model.subgraphOf(id) != 0) {
            fail("{} goes wherever its caller goes; move that", script::summarize(model, id));
        }
        Choice& choice = choices[static_cast<std::size_t>(model.indexOf(id))];
        choice.backend = static_cast<std::size_t>(found - names.begin());
        choice.isByHand = true;
    }
}

Assignment assignToDevice(const Model& model, Target device, const Progress& progress) {
    std::string name = asFileWord(nameOf(device));
    Assignment assignment{.backends = {{name == "cpu" ? "host" : "cpu"}, {name, device}}};
    Objections objections(model, device, progress);
    for (const OpId id : model.operators(0)) {
        progress.checkCancelled();
        std::string objection = objections.to(id);
        assignment.choices.push_back({objection.empty() ? 1U : 0U, std::move(objection)});
    }
    return assignment;
}

std::string asFileWord(std::string_view text) {
    std::string word(text);
    std::ranges::replace_if(
        word,
        [](char c) {
            return (lowerAscii(c) < 'a' || lowerAscii(c) > 'z') && (c < '0' || c > '9') && c != '-';
        },
        '_');
    return word;
}

} // namespace circlet
