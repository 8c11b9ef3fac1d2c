// Between two residual sums of a transformer lie a norm and then, from the first product of matrices on,
// attention if there is a softmax, or else an MLP.
#include "core/scene/forest.h"

#include <algorithm>

namespace circlet::scene {
namespace {

constexpr int fewestInPart = 3;

class PartFinder {
public:
    PartFinder(const Forest& forest, const Wiring& wiring, const std::vector<int>& order)
        : forest_(forest), wiring_(wiring), order_(order) {}

    /// The places from `begin` up to `end` at which the operator is of this family, or has one of these
    /// codes.
    std::vector<int> placesOf(Family family, int begin, int end) const {
        return placesWhere(begin, end, [&](int op) { return wiring_.family(op) == family; });
    }
    std::vector<int> placesOf(std::initializer_list<Opcode> codes, int begin, int end) const {
        return placesWhere(begin, end,
                           [&](int op) { return std::ranges::count(codes, wiring_.opcode(op)) > 0; });
    }

    void addPartsOf(int begin, int end, bool endsInSum, Forest& parts) const {
        const std::vector<int> products = placesOf(Family::Matrix, begin, end);
        const Branch* holder = products.empty() ? nullptr : holderOf(products.front());
        const int middle =
            products.empty() ? end : std::max(begin, holder != nullptr ? holder->begin : products.front());
        int start = middle;
        while (start > begin && mayBeInNorm(order_[start - 1])) {
            --start;
        }
        if (!placesOf(Family::Reduction, start, middle).empty()) {
            add({"norm", start, middle}, placesOf({Opcode::RSQRT, Opcode::SQRT}, start, middle), parts);
        }
        if (endsInSum && products.size() > 1 && placesOf(Family::Convolution, middle, end).empty()) {
            add({placesOf({Opcode::SOFTMAX}, middle, end).empty() ? "MLP" : "attention", middle, end},
                products, parts);
        }
    }

private:
    template <class Condition>
    std::vector<int> placesWhere(int begin, int end, Condition condition) const {
        std::vector<int> places;
        for (int place = begin; place < end; ++place) {
            if (condition(order_[place])) {
                places.push_back(place);
            }
        }
        return places;
    }

    bool mayBeInNorm(int op) const {
        const Family family = wiring_.family(op);
        return family == Family::Arithmetic || family == Family::Reduction || family == Family::Shape ||
               family == Family::Quantization;
    }

    const Branch* holderOf(int place) const {
        const auto found = std::ranges::upper_bound(forest_, place, {}, &Branch::end);
        return found != forest_.end() && found->begin <= place ? &*found : nullptr;
    }

    bool cuts(int place) const { return holderOf(place) != nullptr && holderOf(place)->begin != place; }

    /// `core` are the places of the operators that make it what it is. It may be a group already.
    void add(Branch part, const std::vector<int>& core, Forest& parts) const {
        if (core.empty() || part.size() < fewestInPart || cuts(part.begin) || cuts(part.end)) {
            return;
        }
        if (const Branch* holder = holderOf(core.front());
            holder == nullptr || (holder->end <= core.back() && 5 * holder->size() <= 4 * part.size())) {
            parts.push_back(std::move(part));
        }
    }

    const Forest& forest_;
    const Wiring& wiring_;
    const std::vector<int>& order_;
};

} // namespace

void addLayerParts(Forest& forest, const Wiring& wiring, const std::vector<int>& order, int begin, int end) {
    const PartFinder finder(forest, wiring, order);
    if (finder.placesOf({Opcode::SOFTMAX}, begin, end).empty()) {
        return;
    }
    Forest parts;
    for (int start = begin, place = begin; place <= end; ++place) {
        if (place == end || wiring.isResidualJoin(order[place])) {
            finder.addPartsOf(start, place, place < end, parts);
            start = place + 1;
        }
    }
    std::erase_if(parts, [&](const Branch& part) { return 10 * part.size() >= 9 * (end - begin); });
    Forest merged;
    auto next = forest.begin();
    for (Branch& part : parts) {
        for (; next != forest.end() && next->begin < part.end; ++next) {
            (next->begin < part.begin ? merged : part.children).push_back(std::move(*next));
        }
        merged.push_back(std::move(part));
    }
    std::move(next, forest.end(), std::back_inserter(merged));
    forest = std::move(merged);
}

} // namespace circlet::scene
