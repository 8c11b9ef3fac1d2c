// Operators that look for elements: the true, the distinct, the largest, the best boxes.
#include "core/run/engine/convert.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/boxes.h"
#include "core/run/kernels/families.h"

#include <queue>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace circlet::run {
namespace {

void where(const KernelCall& call) {
    const Value condition = convertedTo(TensorType::FLOAT32, call.input(), call.budget());
    const Shape strides = stridesOf(condition.shape());
    std::vector<std::int64_t> coordinates;
    std::int64_t found = 0;
    for (std::int64_t index = 0; const float value : condition.values<float>()) {
        for (std::size_t axis = 0; value != 0 && axis < strides.size(); ++axis) {
            coordinates.push_back(index / strides[axis] % condition.shape()[axis]);
        }
        found += value != 0 ? 1 : 0;
        ++index;
    }
    call.output().allocate({found, condition.rank()}, call.budget());
    storeIntegers(coordinates, call.output());
}

void unique(const KernelCall& call) {
    const Value& input = call.input();
    const std::size_t size = elementSize(input.type());
    const Array values = input.sharedArray();
    const std::string zero(size, '\0');
    std::unordered_map<std::string_view, std::int64_t> numbers;
    std::vector<std::int64_t> firstPlaces;
    std::vector<std::int64_t> indices;
    for (std::int64_t i = 0; i < input.size(); ++i) {
        // The two zeros of a float are one value.
        const std::string_view bytes = asText({input.bytes() + static_cast<std::size_t>(i) * size, size});
        const auto [entry, isNew] =
            numbers.emplace(values.real(i) == 0 ? std::string_view(zero) : bytes, std::ssize(firstPlaces));
        if (isNew) {
            firstPlaces.push_back(i);
        }
        indices.push_back(entry->second);
    }
    call.output(0).allocate({std::ssize(firstPlaces)}, call.budget());
    for (std::int64_t at = 0; const std::int64_t place : firstPlaces) {
        copyElements(input, place, call.output(0), at++, 1);
    }
    call.output(1).allocate(input.shape(), call.budget());
    storeIntegers(indices, call.output(1));
}

/// Equals keep their order, and NaN counts as the largest.
void topK(const KernelCall& call) {
    const std::int64_t length = call.input().dim(-1);
    const std::int64_t k = call.output().dim(-1);
    checkIndex(k, length + 1);
    std::vector<std::int64_t> order(static_cast<std::size_t>(length));
    std::vector<std::int64_t> indices;
    for (std::int64_t start = 0; start < call.input().size(); start += length) {
        std::function<bool(std::int64_t, std::int64_t)> isLarger;
        visitNumbers(call.input(), [&]<class T>(T) {
            isLarger = [line = call.input().data<T>() + start](std::int64_t a, std::int64_t b) {
                return line[a] > line[b] || (std::isnan(line[a]) && !std::isnan(line[b]));
            };
        });
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, isLarger);
        for (const std::int64_t index : std::span(order).first(static_cast<std::size_t>(k))) {
            copyElements(call.input(), start + index, call.output(), std::ssize(indices), 1);
            indices.push_back(index);
        }
    }
    storeIntegers(indices, call.output(1));
}

struct Candidate {
    float score = 0;
    std::int64_t box = 0;
    /// How many of the chosen boxes it has been held against.
    std::size_t compared = 0;

    bool operator<(const Candidate& other) const {
        return score < other.score || (score == other.score && box > other.box);
    }
};

/// With a positive `sigma`, a box that overlaps a chosen one loses score and queues again.
std::vector<Candidate> chooseBoxes(const KernelCall& call, double sigma) {
    const float* boxes = call.input(0).data<float>();
    const double overlapLimit = call.real(3);
    const double scoreLimit = call.real(4);
    requireSize(call.input(0), 4 * call.input(1).size(), "boxes");
    std::priority_queue<Candidate> queue;
    for (std::int64_t box = 0; const float score : call.input(1).values<float>()) {
        if (score > scoreLimit) {
            queue.push({score, box});
        }
        ++box;
    }
    std::vector<Candidate> chosen;
    while (std::ssize(chosen) < call.output().size() && !queue.empty()) {
        Candidate next = queue.top();
        queue.pop();
        const float before = next.score;
        bool suppressed = false;
        for (; next.compared < chosen.size() && !suppressed; ++next.compared) {
            const float overlap =
                intersectionOverUnion(boxes + 4 * next.box, boxes + 4 * chosen[next.compared].box);
            next.score *= sigma > 0 ? static_cast<float>(std::exp(-0.5 * overlap * overlap / sigma)) : 1;
            suppressed = overlap >= overlapLimit || !(next.score > scoreLimit);
        }
        if (!suppressed) {
            next.score == before ? chosen.push_back(next) : queue.push(next);
        }
    }
    return chosen;
}

void nonMaxSuppression(const KernelCall& call) {
    const bool soft = call.opcode == Opcode::NON_MAX_SUPPRESSION_V5;
    std::vector<Candidate> chosen = chooseBoxes(call, soft ? call.real(5) : 0);
    storeIntegers(Shape{std::ssize(chosen)}, call.output(soft ? 2 : 1));
    chosen.resize(static_cast<std::size_t>(call.output().size()));
    std::vector<std::int64_t> boxes(chosen.size());
    std::ranges::transform(chosen, boxes.begin(), &Candidate::box);
    storeIntegers(boxes, call.output());
    if (soft) {
        requireSize(call.output(1), call.output().size(), "selected_scores");
        std::ranges::transform(chosen, call.output(1).data<float>(), &Candidate::score);
    }
}

} // namespace

void addSearchKernels(Registry& registry) {
    registry.add(Opcode::WHERE, Operands::Stored, where).sizesOutputs = true;
    registry.add(Opcode::UNIQUE, Operands::Elements, unique).sizesOutputs = true;
    registry.add(Opcode::TOPK_V2, Operands::Numbers, topK);
    registry.add(Opcode::NON_MAX_SUPPRESSION_V4, Operands::Numbers, nonMaxSuppression);
    registry.add(Opcode::NON_MAX_SUPPRESSION_V5, Operands::Numbers, nonMaxSuppression);
}

} // namespace circlet::run
