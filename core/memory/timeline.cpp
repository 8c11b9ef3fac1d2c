#include "core/memory/timeline.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/model/object.h"

#include <algorithm>

namespace circlet {

std::int64_t tensorBytes(const Tensor& tensor) {
    Shape shape = tensor.shape;
    std::ranges::replace(shape, dynamicDim, 1);
    return storageSize(tensor.type, elementCount(shape).value_or(0)).value_or(0);
}

namespace memory {
namespace {

/// A million tensors of this size still add up within 64 bits.
constexpr std::int64_t largestTensor = std::int64_t{1} << 40;

class Walk {
public:
    explicit Walk(const Model& model)
        : model_(model), lives_(model.tensorSlots()), wasEntered_(std::size_t(model.subgraphCount())),
          mostMoments_(2 * model.operatorCount() + 1'000'000) {}

    Timeline run() {
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            if (!wasEntered_[subgraph]) {
                enter(subgraph, {}, 0);
            }
            timeline_.mainMoments = subgraph == 0 ? timeline_.moments.size() : timeline_.mainMoments;
        }
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            for (const TensorId id : model_.tensors(subgraph)) {
                const std::optional<Claim>& life = lives_[id.slot()];
                if (const std::int64_t room =
                        life && isActivation(model_, id) ? roomOf(model_.tensor(id)) : 0;
                    room > 0) {
                    timeline_.tensors.push_back(id);
                    timeline_.claims.push_back({room, life->first, life->last});
                }
            }
        }
        return std::move(timeline_);
    }

private:
    std::size_t now() const { return timeline_.moments.size() - 1; }

    /// Those that were not alive before have been so since `since`.
    void touch(const std::vector<TensorId>& ids, std::size_t since) {
        for (const TensorId id : ids) {
            if (model_.contains(id)) {
                std::optional<Claim>& life = lives_[id.slot()];
                life = {.first = life ? life->first : since, .last = now()};
            }
        }
    }

    void requireWritten(OpId reader) const {
        for (const TensorId id : model_.op(reader).inputs) {
            if (model_.producer(id).valid() && !lives_[id.slot()] && isActivation(model_, id)) {
                fail("{} reads {} before it is written, so the stored order cannot be planned",
                     objectName(model_, Object::of(reader)), objectName(model_, Object::of(id)));
            }
        }
    }

    void enter(int subgraph, OpId caller, int depth) {
        constexpr int deepest = 100;
        if (depth > deepest || timeline_.moments.size() > mostMoments_) {
            fail("the calls of sg:{} lead back to it, or are nested too deeply to plan", subgraph);
        }
        wasEntered_[subgraph] = true;
        timeline_.moments.push_back(caller);
        const std::size_t start = now();
        touch(model_.subgraph(subgraph).inputs, start);
        for (const OpId id : model_.operators(subgraph)) {
            const Operator& op = model_.op(id);
            requireWritten(id);
            timeline_.moments.push_back(id);
            touch(op.outputs, now());
            for (const std::int64_t callee : calledSubgraphs(op)) {
                if (model_.hasSubgraph(callee)) {
                    enter(static_cast<int>(callee), id, depth + 1);
                }
            }
            touch(op.inputs, start);
            touch(op.outputs, start);
        }
        touch(model_.subgraph(subgraph).outputs, start);
    }

    const Model& model_;
    std::vector<std::optional<Claim>> lives_;
    std::vector<bool> wasEntered_;
    std::size_t mostMoments_;
    Timeline timeline_;
};

} // namespace

bool isActivation(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && !tensor->isVariable && tensor->externalBuffer == 0 && model.data(id).empty();
}

std::int64_t roomOf(const Tensor& tensor) {
    const std::int64_t bytes = tensorBytes(tensor);
    if (bytes > largestTensor || (bytes == 0 && isStatic(tensor.shape) && !elementCount(tensor.shape))) {
        fail("the tensor {} is too large to plan: its shape is {}", inQuotes(elided(tensor.name, 60)),
             formatShape(tensor.shape));
    }
    return roundUp(bytes, arenaAlignment);
}

Timeline timelineOf(const Model& model) {
    return Walk(model).run();
}

} // namespace memory
} // namespace circlet
