#include "core/scene/reach.h"

#include <algorithm>
#include <climits>

namespace circlet::scene {
namespace {

/// Breadth first.
class Walk {
public:
    Walk(const Model& model, bool up, bool down)
        : model_(model), up_(up), down_(down), seen_(model.operatorSlots()) {}

    std::vector<OpId> from(const std::vector<Object>& objects, int radius, std::size_t limit) {
        for (const Object& object : objects) {
            if (object.kind == Object::Kind::Operator && model_.contains(object.op)) {
                add(object.op);
            }
        }
        limit = std::max(limit, found_.size());
        std::size_t levelEnd = found_.size();
        for (const Object& object : objects) {
            if (object.kind == Object::Kind::Tensor && radius > 0) {
                addProducers(object.tensor);
                addConsumers(object.tensor);
            }
        }
        std::size_t next = 0;
        for (int level = 0; level < radius && next < found_.size() && found_.size() < limit; ++level) {
            while (next < levelEnd) {
                addNeighbours(model_.op(found_[next++]));
            }
            levelEnd = found_.size();
        }
        found_.resize(std::min(found_.size(), limit));
        std::ranges::sort(found_);
        return std::move(found_);
    }

private:
    void add(OpId id) {
        if (!seen_[id.slot()]) {
            seen_[id.slot()] = true;
            found_.push_back(id);
        }
    }

    void addProducers(TensorId tensor) {
        for (const OpId producer : up_ ? model_.producers(tensor) : std::span<const OpId>()) {
            add(producer);
        }
    }

    void addConsumers(TensorId tensor) {
        for (const Use& use : down_ ? model_.consumers(tensor) : std::span<const Use>()) {
            add(use.op);
        }
    }

    void addNeighbours(const Operator& op) {
        for (const TensorId input : op.inputs) {
            addProducers(input);
        }
        for (const TensorId output : op.outputs) {
            addConsumers(output);
        }
    }

    const Model& model_;
    bool up_;
    bool down_;
    std::vector<bool> seen_;
    std::vector<OpId> found_;
};

} // namespace

std::vector<OpId> reachable(const Model& model, const std::vector<Object>& objects, Direction direction) {
    const bool up = direction == Direction::Upstream;
    return Walk(model, up, !up).from(objects, INT_MAX, SIZE_MAX);
}

std::vector<OpId> neighbourhood(const Model& model, const std::vector<Object>& objects, int radius,
                                std::size_t limit) {
    return Walk(model, true, true).from(objects, radius, limit);
}

} // namespace circlet::scene
