// What a RESHAPE gives once its input has another size. The file says only "16 × 32", not which of those
// numbers holds the batch.
//
// The input's factors are laid end to end, each as a stretch of the running product, and cut where the
// output's dimensions meet. A factor that lies within one dimension has found its place. Two kinds have not:
// one that is cut into parts, any of which may take the growth, and one that was 1, which is a mere point and
// may belong to either neighbour or to any dimension of size 1. Converters write a TRANSPOSE that moves only
// such points as a RESHAPE, so that dimension may lie elsewhere, and then the TRANSPOSE has to come back.
// Each combination of places is a layout. Those that the rest of the graph rules out go, and if more than one
// is left the file cannot tell.

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/ops/inference.h"
#include "core/ops/resize/site.h"

#include <algorithm>
#include <numeric>

namespace circlet::resize {
namespace {

constexpr std::size_t nowhere = SIZE_MAX;
constexpr std::size_t mostLayouts = 64;

struct Piece {
    Factor factor;
    /// The product of the old sizes in front of it.
    std::int64_t position = 1;
    /// Its dimension of the input, and of the output.
    std::size_t source = 0;
    std::size_t axis = nowhere;
};
using Layout = std::vector<Piece>;

/// One place for the growth of a factor.
struct Place {
    std::size_t piece = 0;
    std::size_t axis = 0;
    std::int64_t size = 0;

    bool operator==(const Place&) const = default;
};

struct Freedom {
    /// The likeliest first.
    std::vector<Place> places;
    /// The first is right unless the graph rules it out.
    bool isSure = false;
    /// Even the only place that is left is a guess.
    bool isDoubtful = false;
};

class LayoutFinder {
public:
    LayoutFinder(const Site& site, const Dims& input, Shape output, Integers target)
        : site_(site), output_(std::move(output)), target_(std::move(target)),
          signature_(site.model.tensor(site.op.output()).dims()) {
        std::int64_t position = 1;
        for (std::size_t axis = 0; axis < output_.size(); ++axis) {
            positions_.push_back(position);
            position *= output_[axis];
            outlooks_.push_back(site.outlook(axis));
        }
        const Layout factors = lineUp(input);
        for (const Piece& piece : factors) {
            cut(piece, factors);
        }
        placePoints();
    }

    /// The likeliest first, and whether the file tells that it is right.
    std::pair<std::vector<Layout>, bool> find() const {
        const std::vector<Layout> likely = combinations(true);
        if (std::vector<Layout> left = fitting(likely); !left.empty()) {
            const bool tells = left.size() == 1 && std::ranges::none_of(freedoms_, &Freedom::isDoubtful);
            return {std::move(left), tells};
        }
        if (std::vector<Layout> left = fitting(combinations(false)); !left.empty()) {
            return {std::move(left), false};
        }
        return {likely, likely.size() == 1}; // The operator that objects gives the better reason.
    }

    Dims dimsOf(const Layout& layout) const {
        Dims dims(output_.size());
        for (const Piece& piece : layout) {
            if (piece.axis != nowhere) {
                dims[piece.axis].push_back(piece.factor);
            }
        }
        std::ranges::transform(dims, dims.begin(), simplified);
        return dims;
    }

private:
    /// Neighbours are joined where their border falls between two elements of an output dimension.
    Layout lineUp(const Dims& input) const {
        Layout factors;
        std::int64_t position = 1;
        for (std::size_t source = 0; source < input.size(); ++source) {
            for (const Factor& factor : input[source]) {
                const bool isClean = std::ranges::all_of(positions_, [&](std::int64_t border) {
                    return border % position == 0 || position % border == 0;
                });
                if (isClean) {
                    factors.push_back({factor, position, source});
                } else {
                    factors.back().factor = factors.back().factor * factor;
                }
                position *= factor.was;
            }
        }
        return factors;
    }

    void cut(const Piece& whole, const Layout& factors) {
        const Factor& factor = whole.factor;
        if (factor.was == 1) {
            points_.push_back(pieces_.size());
            pieces_.push_back(whole);
            return;
        }
        Freedom freedom;
        const std::optional<Place> windows = countOfWindows(whole, factors);
        for (std::size_t axis = 0; axis < output_.size(); ++axis) {
            const std::int64_t begin = std::max(whole.position, positions_[axis]);
            const std::int64_t end = std::min(whole.position * factor.was, positions_[axis] * output_[axis]);
            if (begin < end) {
                if (const std::optional<std::int64_t> size = factor.scaled(end / begin)) {
                    freedom.places.push_back({pieces_.size(), axis, *size});
                }
                pieces_.push_back({{end / begin, end / begin, factor.origin, factor.wasDynamic},
                                   begin,
                                   whole.source,
                                   axis});
            }
        }
        if (factor.is == factor.was) {
            return;
        }
        if (freedom.places.empty()) {
            fail("dimension {} of its input goes from {} to {}, and no dimension of {} can follow",
                 whole.source, factor.was, sizeText(factor.is), formatShape(output_));
        }
        const bool isCut = pieces_.back().position != whole.position;
        const auto open =
            std::ranges::find_if(freedom.places, [&](Place place) { return isOpen(place.axis); });
        if (open != freedom.places.end()) {
            freedom.isSure =
                pieces_[open->piece].position == whole.position && (open->axis > 0 || factor.isBatch());
            std::rotate(freedom.places.begin(), open, open + 1);
        } else if (windows && !isCut) {
            freedom.places.insert(isOpen(windows->axis) ? freedom.places.begin() : freedom.places.end(),
                                  *windows);
            freedom.isDoubtful = true;
        }
        add(std::move(freedom), factor);
    }

    /// A new dimension of size 1 just in front of a factor may count windows, of which there was one.
    std::optional<Place> countOfWindows(const Piece& whole, const Layout& factors) {
        const std::vector<std::size_t> slots = slotsAt(whole.position);
        const auto points = std::ranges::count_if(factors, [&](const Piece& other) {
            return other.factor.was == 1 && other.position == whole.position;
        });
        const std::optional<std::int64_t> count = whole.factor.scaled(1);
        const bool addsOnes =
            std::ranges::count(output_, 1) > std::ranges::count(site_.shape(site_.input), 1);
        if (!whole.factor.outdates() || !count || !addsOnes || std::ssize(slots) <= points ||
            slots.back() == 0 || outlooks_[slots.back()].hints != 0) {
            return std::nullopt;
        }
        pieces_.push_back({{.origin = whole.factor.origin}, whole.position, whole.source});
        return Place{pieces_.size() - 1, slots.back(), *count};
    }

    bool isOpen(std::size_t axis) const { return axis < target_.size() && target_[axis] == -1; }

    /// The dimensions of size 1 at a position.
    std::vector<std::size_t> slotsAt(std::int64_t position) const {
        std::vector<std::size_t> slots;
        for (std::size_t axis = 0; axis < output_.size(); ++axis) {
            if (output_[axis] == 1 && positions_[axis] == position) {
                slots.push_back(axis);
            }
        }
        return slots;
    }

    /// The larger dimensions that touch a position, the later one first.
    std::vector<std::size_t> neighboursAt(std::int64_t position) const {
        std::vector<std::size_t> neighbours;
        for (std::size_t axis = output_.size(); axis-- > 0;) {
            if (output_[axis] != 1 && positions_[axis] <= position &&
                position <= positions_[axis] * output_[axis]) {
                neighbours.push_back(axis);
            }
        }
        return neighbours;
    }

    /// Gives the points at one position the slots there, in order, and says if they pair up exactly.
    bool pairUp(std::vector<std::size_t> points, const std::vector<std::size_t>& slots) {
        for (std::size_t i = points.size(); i-- > 0 && points.size() > slots.size();) {
            if (pieces_[points[i]].factor.origin == Factor::fixed) {
                points.erase(points.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
        const std::size_t spare = slots.size() - std::min(slots.size(), points.size());
        for (std::size_t i = 0; i < std::min(points.size(), slots.size()); ++i) {
            const bool leads = i == 0 && pieces_[points[i]].factor.origin <= Factor::batch;
            pieces_[points[i]].axis = slots[leads ? 0 : i + spare];
        }
        return points.size() == slots.size();
    }

    void placePoints() {
        std::vector<bool> paired(pieces_.size());
        for (auto first = points_.begin(); first != points_.end();) {
            const std::int64_t position = pieces_[*first].position;
            const auto last = std::find_if(first, points_.end(),
                                           [&](std::size_t i) { return pieces_[i].position != position; });
            for (const bool isExact = pairUp({first, last}, slotsAt(position)); first != last; ++first) {
                paired[*first] = isExact && pieces_[*first].axis != nowhere;
            }
        }
        std::vector<std::size_t> spare;
        for (std::size_t axis = 0; axis < output_.size(); ++axis) {
            if (output_[axis] == 1 && std::ranges::count(pieces_, axis, &Piece::axis) == 0) {
                spare.push_back(axis);
            }
        }
        // From the back, since of the batch and a length it is the length that gets moved.
        for (auto point = points_.rbegin(); point != points_.rend(); ++point) {
            placePoint(*point, paired[*point], spare);
        }
    }

    void placePoint(std::size_t index, bool isPaired, std::vector<std::size_t>& spare) {
        Piece& piece = pieces_[index];
        const Factor factor = piece.factor;
        if (factor.origin == Factor::fixed) {
            return;
        }
        const bool hasSlot = piece.axis != nowhere;
        const bool keepsRank = site_.shape(site_.input).size() == output_.size();
        std::vector<std::size_t> axes;
        const auto append = [&](const std::vector<std::size_t>& more) {
            std::ranges::copy_if(more, std::back_inserter(axes),
                                 [&](std::size_t axis) { return std::ranges::count(axes, axis) == 0; });
        };
        const std::vector<std::size_t> others(spare.rbegin(), spare.rend());
        if (hasSlot) {
            axes.push_back(piece.axis);
        } else if (!spare.empty() && (!factor.isBatch() || keepsRank || index > 0)) {
            axes.push_back(spare.back());
            spare.pop_back();
        }
        std::vector<std::size_t> slots = slotsAt(piece.position);
        std::ranges::reverse(slots);
        append(slots);
        append(neighboursAt(piece.position));
        append(others);
        piece.axis = axes.empty() ? nowhere : axes[0];
        if (factor.is == 1) {
            return;
        }
        if (axes.empty()) {
            fail("it gives a single value, and its input has more now");
        }
        const bool leads = factor.isBatch() && index == 0 && hasSlot && !outlooks_[0].has(Hint::Joined);
        Freedom freedom{.isSure = isPaired || leads, .isDoubtful = !factor.isBatch() && !isPaired};
        // Where the same symbol is waiting further on, that is its place.
        const auto isAwaited = [&](std::size_t axis) {
            const std::optional<Factor>& met = outlooks_[axis].met;
            return output_[axis] == 1 && met && met->origin == factor.origin && met->is == factor.is;
        };
        if (std::ranges::count_if(axes, isAwaited) == 1) {
            std::ranges::stable_partition(axes, isAwaited);
            freedom = {.isSure = true};
        } else if (!freedom.isSure && factor.isBatch()) {
            std::ranges::stable_partition(
                axes, [&](std::size_t axis) { return !outlooks_[axis].has(Hint::Joined); });
        }
        for (const std::size_t axis : axes) {
            freedom.places.push_back({index, axis, factor.is});
        }
        add(std::move(freedom), factor);
    }

    /// The stored signature says where a dimension that was dynamic went.
    void add(Freedom freedom, const Factor& factor) {
        const auto isStatic = [&](Place place) { return signature_[place.axis] != dynamicDim; };
        if (factor.wasDynamic && !std::ranges::all_of(freedom.places, isStatic)) {
            std::erase_if(freedom.places, isStatic);
            freedom = {.places = freedom.places, .isSure = true};
        }
        freedoms_.push_back(std::move(freedom));
    }

    std::vector<Layout> combinations(bool trustsSure) const {
        std::vector<Layout> layouts{pieces_};
        for (const Freedom& freedom : freedoms_) {
            const std::size_t count = trustsSure && freedom.isSure ? 1 : freedom.places.size();
            std::vector<Layout> longer;
            for (const Layout& layout : layouts) {
                for (std::size_t i = 0; i < count && longer.size() < mostLayouts; ++i) {
                    Piece& piece = longer.emplace_back(layout)[freedom.places[i].piece];
                    piece.axis = freedom.places[i].axis;
                    piece.factor.is = freedom.places[i].size;
                }
            }
            layouts = std::move(longer);
        }
        return layouts;
    }

    bool fits(std::size_t axis, const Factor& size) const {
        const Outlook& later = outlooks_[axis];
        if (size.is == dynamicDim && size.wasDynamic) {
            return true;
        }
        if (later.same) {
            return size.is == later.same->is;
        }
        const bool clashes = later.met && later.met->was == 1 && later.met->origin != size.origin;
        const bool isMisplaced =
            size.growsFromOne() && (clashes || (size.isBatch() && later.has(Hint::Spatial)));
        return !size.outdates() || !(later.has(Hint::Pinned) || isMisplaced);
    }

    std::vector<Layout> fitting(std::vector<Layout> layouts) const {
        const std::vector<bool> numbers = site_.numbers("shape");
        std::erase_if(layouts, [&](const Layout& layout) {
            const Dims dims = dimsOf(layout);
            for (std::size_t axis = 0; axis < dims.size(); ++axis) {
                const Factor size = productOf(dims[axis]);
                const bool isComputed = axis < numbers.size() && !numbers[axis] && target_[axis] > 0;
                if (isComputed ? size.is != target_[axis] : !fits(axis, size)) {
                    return true;
                }
            }
            return false;
        });
        return layouts;
    }

    const Site& site_;
    Shape output_;
    Integers target_;
    Shape signature_;
    Integers positions_;
    std::vector<Outlook> outlooks_;
    Layout pieces_;
    /// The pieces that were 1.
    std::vector<std::size_t> points_;
    std::vector<Freedom> freedoms_;
};

/// The pieces that hold more than one element now.
Layout substanceOf(Layout layout) {
    std::erase_if(layout, [](const Piece& piece) { return piece.factor.is == 1; });
    return layout;
}

bool needsTranspose(const Layout& layout) {
    return !std::ranges::is_sorted(substanceOf(layout), {}, &Piece::axis);
}

Array vectorOf(const Integers& values) {
    return Array::ofIntegers(TensorType::INT32, {std::ssize(values)}, values);
}

/// The permutation of the input that gives the output, if one does.
std::optional<Shape> plainPermutation(const Layout& pieces, const Shape& input, const Shape& output) {
    const auto larger = [](const Shape& shape) { return std::ssize(shape) - std::ranges::count(shape, 1); };
    if (input.size() != output.size() || larger(input) != std::ssize(pieces) ||
        larger(output) != std::ssize(pieces)) {
        return std::nullopt;
    }
    Shape permutation;
    auto one = input.begin();
    for (std::size_t axis = 0; axis < output.size(); ++axis) {
        if (output[axis] != 1) {
            permutation.push_back(
                static_cast<std::int64_t>(std::ranges::find(pieces, axis, &Piece::axis)->source));
        } else {
            one = std::find(one, input.end(), 1);
            permutation.push_back(one++ - input.begin());
        }
    }
    return permutation;
}

void requireOneOpenSize(const Integers& target, const Shape& result) {
    if (std::ranges::count(target, dynamicDim) > 1) {
        fail("it would have to give {}, and a constant shape can leave only one size open",
             formatShape(result));
    }
}

void transposeFirst(Site& site, const Layout& pieces) {
    Shape split;
    std::ranges::transform(pieces, std::back_inserter(split),
                           [](const Piece& piece) { return piece.factor.is; });
    requireOneOpenSize(split, split);
    Integers order(pieces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::int64_t i) { return pieces[static_cast<std::size_t>(i)].axis; });
    Shape moved;
    std::ranges::transform(order, std::back_inserter(moved),
                           [&](std::int64_t i) { return split[static_cast<std::size_t>(i)]; });
    site.rewrite.steps.push_back({0, Opcode::RESHAPE, vectorOf(split), split});
    site.rewrite.steps.push_back({0, Opcode::TRANSPOSE, vectorOf(order), moved});
}

/// Sizes that are computed stay so, and a -1 stays where it can.
void writeTarget(Site& site, const Integers& old, const Shape& result) {
    Integers target = result;
    if (old.size() == result.size()) {
        for (std::size_t axis = 0; axis < old.size(); ++axis) {
            target[axis] = old[axis] == unknownValue ? unknownValue : target[axis];
        }
        const auto open = std::ranges::find(old, -1);
        if (open != old.end() && std::ranges::count(target, dynamicDim) == 0) {
            target[static_cast<std::size_t>(open - old.begin())] = -1;
        }
    }
    requireOneOpenSize(target, result);
    if (!site.operand("shape").isNone()) {
        site.write("shape", target);
    } else if (target != old) {
        site.rewrite.options.push_back({"new_shape", target});
    }
}

/// The output's old shape, with the size that a dynamic dimension had for this many elements.
std::optional<Shape> oldOutputOf(const Site& site, std::int64_t count) {
    Shape output = site.model.tensor(site.op.output()).dims();
    const auto open = std::ranges::find(output, dynamicDim);
    const auto opens = std::ranges::count(output, dynamicDim);
    std::ranges::replace(output, dynamicDim, 1);
    const std::int64_t rest = elementCount(output).value_or(0);
    if (opens == 1 && rest > 0) {
        *open = count / rest;
    }
    return count > 0 && elementCount(output) == count ? std::optional(output) : std::nullopt;
}

/// An image that was one window has lost the operators that cut it up. All that is left is a -1 for their
/// count.
bool mayBeOneWindow(const Site& site, const Integers& target, const Dims& output) {
    return target.size() == 3 && output.size() == 3 && target[0] == -1 && output[1].size() == 2 &&
           output[1][0].was == output[1][1].was && output[1][0].was > 1 && productOf(output[1]).outdates() &&
           !site.outlook(1).has(Hint::Joined) && !site.model.isOutput(site.op.output());
}

Reading readingOf(const Shape& result, bool transposes) {
    std::vector<std::string> sizes;
    std::ranges::transform(result, std::back_inserter(sizes), sizeText);
    return {fmt::format("{}={}", transposes ? "transposed" : "shape", joined(sizes, "x")),
            fmt::format("{} {}", transposes ? "hides a TRANSPOSE and gives" : "gives", formatShape(result))};
}

} // namespace

void adaptReshape(Site& site) {
    if (!site.changed(site.input) || !site.model.contains(site.op.output())) {
        return;
    }
    const Dims input = site.dims(site.input);
    const Factor count = productOf(site.sizes(site.input));
    const bool byOption = site.operand("shape").isNone();
    const bool isFixed = byOption || site.model.isConstant(site.operand("shape"));
    const Integers target = byOption ? site.options().integers("new_shape") : site.read("shape");
    const bool outdated = std::ranges::any_of(
        input, [](const Dim& dim) { return std::ranges::any_of(dim, &Factor::outdates); });
    if (!outdated) {
        return; // It was written for any size.
    }
    const std::optional<Shape> output = oldOutputOf(site, count.was);
    if (!output || (!isFixed && target.size() != output->size())) {
        if (isFixed && !count.wasDynamic) {
            fail("it turned {} into {}, which does not tell what should become of {}",
                 formatShape(site.shape(site.input)), formatShape(site.shape(site.op.output())),
                 formatShape(newShapeOf(input)));
        }
        site.assume("shape=same", "has a shape input that is right for any size");
        return;
    }
    const LayoutFinder finder(site, input, *output, target);
    const auto [layouts, tells] = finder.find();
    std::vector<Reading> readings;
    std::vector<const Layout*> distinct;
    for (const Layout& layout : layouts) {
        Reading reading = readingOf(newShapeOf(finder.dimsOf(layout)), needsTranspose(layout));
        if (std::ranges::count(readings, reading.answer, &Reading::answer) == 0) {
            readings.push_back(std::move(reading));
            distinct.push_back(&layout);
        }
    }
    const bool isDoubtful = tells && mayBeOneWindow(site, target, finder.dimsOf(layouts[0]));
    if (isDoubtful) {
        readings[0].meaning += ", for the whole image and not for each window of the old size";
    }
    const Layout& layout = *distinct[site.choose(readings, tells && !isDoubtful)];
    site.rewrite.output = finder.dimsOf(layout);
    const Shape result = newShapeOf(site.rewrite.output);
    if (needsTranspose(layout)) {
        const Layout pieces = substanceOf(layout);
        if (const auto permutation = plainPermutation(pieces, newShapeOf(input), result);
            permutation && isFixed) {
            site.rewrite.permutation = *permutation;
            return;
        }
        transposeFirst(site, pieces);
    }
    writeTarget(site, target, result);
}

} // namespace circlet::resize
