#include "core/verify/minimal_model.h"

#include "core/base/error.h"
#include "core/edit/extract.h"
#include "core/verify/verify.h"

#include <algorithm>
#include <set>

namespace circlet {
namespace {

/// Dropping operators one at a time verifies once for each, so it is for small parts only.
constexpr std::size_t mostOperatorsToThin = 64;

class Reducer {
public:
    Reducer(const Model& model, const Diagnostic& problem, Target target, const Progress& progress)
        : model_(model), problem_(problem), target_(target), progress_(progress) {}

    Model smallest() const {
        std::set<OpId> part = seeds();
        for (int steps = 1; !part.empty(); steps *= 2) {
            if (shows(extracted(part))) {
                return extracted(thinned(part));
            }
            const std::size_t size = part.size();
            grow(part, steps);
            if (part.size() == size) {
                break;
            }
        }
        return model_;
    }

    bool shows(const Model& candidate) const {
        const Verification verification = verify(candidate, target_, progress_);
        return std::ranges::any_of(verification.diagnostics(), [&](const Diagnostic& other) {
            return other.code == problem_.code && other.target == problem_.target &&
                   other.severity == problem_.severity && other.place.input == problem_.place.input &&
                   other.place.field == problem_.place.field &&
                   namesAt(candidate, other.place) == namesAt(model_, problem_.place);
        });
    }

private:
    static std::pair<std::string, std::string> namesAt(const Model& model, const Place& place) {
        return {model.contains(place.op) ? std::string(model.name(place.op)) : "",
                model.contains(place.tensor) ? model.tensor(place.tensor).name : ""};
    }

    void addNeighbours(TensorId id, std::set<OpId>& part) const {
        part.insert(model_.producers(id).begin(), model_.producers(id).end());
        for (const Use& use : model_.consumers(id)) {
            part.insert(use.op);
        }
    }

    std::set<OpId> seeds() const {
        std::set<OpId> part;
        if (model_.contains(problem_.place.op)) {
            part.insert(problem_.place.op);
        } else {
            addNeighbours(problem_.place.tensor, part);
        }
        return part;
    }

    void grow(std::set<OpId>& part, int steps) const {
        for (std::size_t size = 0; steps > 0 && size != part.size(); --steps) {
            progress_.checkCancelled();
            size = part.size();
            for (const OpId id : std::vector(part.begin(), part.end())) {
                for (const auto* tensors : {&model_.op(id).inputs, &model_.op(id).outputs}) {
                    std::ranges::for_each(*tensors, [&](TensorId tensor) { addNeighbours(tensor, part); });
                }
            }
        }
    }

    std::set<OpId> thinned(std::set<OpId> part) const {
        if (part.size() > mostOperatorsToThin) {
            return part;
        }
        for (const OpId id : std::vector(part.begin(), part.end())) {
            part.erase(id);
            if (part.empty() || !shows(extracted(part))) {
                part.insert(id);
            }
        }
        return part;
    }

    Model extracted(const std::set<OpId>& part) const {
        return extractPart(model_, exactPartOf(model_, {part.begin(), part.end()}));
    }

    const Model& model_;
    const Diagnostic& problem_;
    Target target_;
    const Progress& progress_;
};

} // namespace

Model smallestModelShowing(const Model& model, const Diagnostic& problem, Target target, bool withWeights,
                           const Progress& progress) {
    const Reducer reducer(model, problem, target, progress);
    Model smallest = reducer.smallest();
    if (withWeights) {
        return smallest;
    }
    for (const Stripping stripping : {Stripping::ToInputs, Stripping::ToZeros}) {
        Editor editor(smallest);
        stripWeights(editor, stripping);
        if (reducer.shows(editor.model())) {
            return editor.model();
        }
    }
    fail("the problem does not show without the weights");
}

} // namespace circlet
