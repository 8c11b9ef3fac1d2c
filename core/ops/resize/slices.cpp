// A position in a dimension that has changed may count from its start, count from its end, or be a share of
// it. The file holds only the number.

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/ops/inference.h"
#include "core/ops/resize/site.h"

#include <algorithm>
#include <set>

namespace circlet::resize {
namespace {

constexpr std::int64_t toTheEnd = INT32_MAX;

/// Bounds as Python takes them.
struct Range {
    std::int64_t begin = 0;
    std::int64_t end = toTheEnd;

    bool operator==(const Range&) const = default;
};

/// So close to the start that nobody would reach it by counting from the end or by dividing.
bool isNearStart(std::int64_t position, const Factor& size) {
    return position <= 1 ? size.was > 1 + 2 * position : position <= 3 && size.was > 8 * position;
}

std::int64_t fromEnd(std::int64_t position, const Factor& size) {
    if (size.is == dynamicDim) {
        return position == size.was ? toTheEnd : position - size.was;
    }
    return position + size.is - size.was;
}

std::int64_t lengthOf(Range range, std::int64_t step, std::int64_t size) {
    if (size == dynamicDim) {
        const bool isOneSided = (range.begin < 0) == (range.end < 0 || range.end == toTheEnd);
        const std::int64_t end = range.end == toTheEnd ? 0 : range.end;
        return isOneSided ? divideRoundingUp(std::max<std::int64_t>(end - range.begin, 0), step) : dynamicDim;
    }
    const auto clamped = [&](std::int64_t at) {
        return std::clamp<std::int64_t>(at < 0 ? at + size : at, 0, size);
    };
    return divideRoundingUp(std::max<std::int64_t>(clamped(range.end) - clamped(range.begin), 0), step);
}

struct Cut {
    std::size_t axis = 0;
    std::size_t outputAxis = 0;
    Factor size;
    Range range;
    std::int64_t step = 1;
    /// The operator has no way to say "to the end", or its writer uses none.
    bool spellsEnd = false;
};

Range followRange(Site& site, const Cut& cut) {
    const Factor& size = cut.size;
    const auto [begin, end] = cut.range;
    const bool beginIsOpen = begin > 0 && begin < size.was;
    const bool endIsOpen = end > 0 && end <= size.was;
    if (!beginIsOpen && !endIsOpen) {
        return cut.range;
    }
    const Range stretched{begin, endIsOpen ? fromEnd(end, size) : end};
    const Range shifted{beginIsOpen ? fromEnd(begin, size) : begin, stretched.end};
    std::vector<Range> ranges{cut.range, stretched, shifted};
    const auto share = [&](std::int64_t at, bool isOpen) { return isOpen ? size.scaled(at) : at; };
    if (const auto from = share(begin, beginIsOpen), to = share(end, endIsOpen);
        from && to && size.is != dynamicDim) {
        ranges.push_back({*from, *to});
    }
    const bool endFollows = end == size.was || (end > 1 && end == size.was - 1) || begin + end == size.was;
    if (beginIsOpen && begin > 1 && begin == size.was - 1) {
        std::swap(ranges[0], ranges[2]);
    } else if (endFollows) {
        std::swap(ranges[0], ranges[1]);
    }
    // A bound that was counted back past the start would count from the end.
    std::erase_if(ranges, [&](Range range) {
        const bool wraps =
            size.is != dynamicDim && ((beginIsOpen && range.begin < 0) || (endIsOpen && range.end < 0));
        return wraps || lengthOf(range, cut.step, size.is) == 0;
    });
    if (ranges.empty()) {
        fail("it takes {}:{} of dimension {}, which has only {} now", begin, end, cut.axis,
             sizeText(size.is));
    }
    const auto textOf = [](Range range) {
        return fmt::format("{}:{}", range.begin, range.end == toTheEnd ? "" : std::to_string(range.end));
    };
    std::vector<Reading> readings;
    for (const Range range : ranges) {
        readings.push_back({fmt::format("dim{}={}", cut.axis, textOf(range)),
                            fmt::format("takes {} of dimension {}, where it took {} of {}", textOf(range),
                                        cut.axis, textOf(cut.range), size.was),
                            lengthOf(range, cut.step, size.is)});
    }
    const bool tellsEnd =
        !endIsOpen || (end == size.was ? cut.spellsEnd || size.isBatch() : isNearStart(end, size));
    const bool tells = tellsEnd && (!beginIsOpen || isNearStart(begin, size));
    return ranges[site.chooseSize(cut.outputAxis, readings, tells)];
}

std::int64_t followIndex(Site& site, std::size_t axis, const Factor& size, std::int64_t index,
                         bool mayBeNegative) {
    if (index < 0 || index >= size.was) {
        return index;
    }
    Integers indices{index, fromEnd(index, size)};
    if (index == size.was - 1 && index > 0) {
        std::swap(indices[0], indices[1]);
    }
    if (const std::optional<std::int64_t> share = size.scaled(index); share && size.is != dynamicDim) {
        indices.push_back(*share);
    }
    Integers valid;
    std::vector<Reading> readings;
    for (const std::int64_t each : indices) {
        const bool exists = size.is == dynamicDim ? each >= 0 || mayBeNegative : each >= 0 && each < size.is;
        if (exists && std::ranges::count(valid, each) == 0) {
            valid.push_back(each);
            readings.push_back({fmt::format("dim{}={}", axis, each),
                                fmt::format("takes index {} of dimension {}, where it took {} of {}", each,
                                            axis, index, size.was)});
        }
    }
    return valid.empty() ? index : valid[site.choose(readings, isNearStart(index, size))];
}

bool cutsAnotherAxis(const Site& site) {
    return elementCount(site.shape(site.input)) != elementCount(site.shape(site.op.output()));
}

} // namespace

void adaptSlice(Site& site) {
    if (!site.changed(site.input)) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers begin = site.read("begin");
    Integers length = site.read("size");
    const std::vector<bool> plainBegin = site.numbers("begin");
    const std::vector<bool> plainLength = site.numbers("size");
    for (std::size_t axis = 0; length.size() == sizes.size() && axis < sizes.size(); ++axis) {
        const Factor& size = sizes[axis];
        if (!size.outdates() || !plainLength[axis] || length[axis] > size.was) {
            continue;
        }
        if (axis >= begin.size() || !plainBegin[axis]) {
            // Wherever it begins, this length can only be the whole dimension.
            length[axis] = length[axis] == size.was ? size.is : length[axis];
            continue;
        }
        if (begin[axis] < 0 || begin[axis] > size.was) {
            continue;
        }
        const Range old{begin[axis], length[axis] < 0 ? toTheEnd : begin[axis] + length[axis]};
        const bool spellsEnd = old.begin == 0 ? cutsAnotherAxis(site) : sizes.size() == 4;
        const Range range = followRange(site, {axis, axis, size, old, 1, spellsEnd});
        if (range.begin < 0 || range.end < 0) {
            Site::staticSize(size, axis, "begin");
        }
        begin[axis] = range.begin;
        length[axis] = range.end == toTheEnd ? -1 : range.end - range.begin;
    }
    site.write("begin", begin);
    site.write("size", length);
}

void adaptStridedSlice(Site& site) {
    if (!site.changed(site.input)) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers begin = site.read("begin");
    Integers end = site.read("end");
    const Integers steps = site.read("strides");
    if (begin.size() != steps.size() || end.size() != steps.size()) {
        return;
    }
    const std::vector<bool> plainBegin = site.numbers("begin");
    const std::vector<bool> plainEnd = site.numbers("end");
    const Options& options = site.options();
    const std::vector<SliceAxis> axes = site.slicedAxes();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (!sizes[axis].outdates() || axes[axis].entry < 0 || axes[axis].entry >= std::ssize(steps)) {
            continue;
        }
        const auto entry = static_cast<std::size_t>(axes[axis].entry);
        const bool hasBegin = plainBegin[entry] && (options.integer("begin_mask") >> entry & 1) == 0;
        const bool hasEnd = plainEnd[entry] && (options.integer("end_mask") >> entry & 1) == 0;
        if (axes[axis].output < 0) {
            if (const std::int64_t old = begin[entry]; hasBegin) {
                begin[entry] = followIndex(site, axis, sizes[axis], old, true);
                end[entry] = begin[entry] != old && hasEnd ? begin[entry] + 1 : end[entry];
            }
        } else if (steps[entry] <= 0 || options.flag("offset")) {
            if ((hasBegin && begin[entry] > 0) || (hasEnd && end[entry] > 0)) {
                site.assume(fmt::format("dim{}=same", axis),
                            fmt::format("keeps its bounds in dimension {}", axis));
            }
        } else {
            const Range old{hasBegin ? begin[entry] : 0, hasEnd ? end[entry] : toTheEnd};
            const bool usesMasks = options.integer("end_mask") != 0 || options.integer("ellipsis_mask") != 0;
            const bool spellsEnd = !usesMasks && (old.begin == 0 ? cutsAnotherAxis(site) : sizes.size() == 4);
            const Range range = followRange(site, {axis, static_cast<std::size_t>(axes[axis].output),
                                                   sizes[axis], old, steps[entry], spellsEnd});
            begin[entry] = hasBegin ? range.begin : begin[entry];
            end[entry] = hasEnd ? range.end : end[entry];
        }
    }
    site.write("begin", begin);
    site.write("end", end);
}

void adaptGather(Site& site) {
    if (!site.changed(site.input) || !site.model.isConstant(site.operand("indices"))) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    const auto axis =
        static_cast<std::size_t>(normalizedAxis(site.options().integer("axis"), sizes.size()).value_or(-1));
    if (axis >= sizes.size() || !sizes[axis].outdates()) {
        return;
    }
    const Factor& size = sizes[axis];
    const Integers indices = site.integers("indices");
    if (indices.size() == 1) {
        site.write("indices", {followIndex(site, axis, size, indices[0], false)});
    } else if (std::ssize(std::set(indices.begin(), indices.end())) == size.was) {
        fail("its indices list all {} places of dimension {}, which has {} now", size.was, axis,
             sizeText(size.is));
    } else if (size.is != dynamicDim && !indices.empty() && std::ranges::max(indices) >= size.is) {
        fail("it takes index {} of dimension {}, which has only {} now", std::ranges::max(indices), axis,
             size.is);
    } else {
        site.assume("indices=same",
                    fmt::format("takes the same indices of dimension {}, which goes from {} to {}", axis,
                                size.was, sizeText(size.is)));
    }
}

void adaptSplit(Site& site) {
    if (!site.changed(site.input)) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    const Integers axes = site.read("axis");
    const Integers old = site.integers("size_splits");
    const std::optional<int> axis = axes.size() == 1 ? normalizedAxis(axes[0], sizes.size()) : std::nullopt;
    const auto isNoSize = [](std::int64_t part) { return part < 0 || part > INT32_MAX; };
    if (!axis || old.empty() || std::ranges::any_of(old, isNoSize) ||
        !sizes[static_cast<std::size_t>(*axis)].outdates()) {
        return;
    }
    const Factor& size = sizes[static_cast<std::size_t>(*axis)];
    Integers awaited;
    for (const TensorId output : site.op.outputs) {
        if (const auto same = site.knowledge.outlook({output, static_cast<std::size_t>(*axis)}).same) {
            awaited.push_back(same->is);
        }
    }
    if (awaited.size() == old.size() && isStatic(awaited)) {
        site.write("size_splits", awaited); // Each part meets a dimension that has changed already.
        return;
    }
    std::vector<Integers> splits;
    if (size.is != dynamicDim &&
        std::ranges::all_of(old, [&](std::int64_t part) { return size.scaled(part).has_value(); })) {
        std::ranges::transform(old, std::back_inserter(splits.emplace_back()),
                               [&](std::int64_t part) { return size.scaled(part).value_or(0); });
    }
    const auto largest = static_cast<std::size_t>(std::ranges::max_element(old) - old.begin());
    for (const std::size_t taker : {largest, old.size() - 1, std::size_t{0}}) {
        Integers split = old;
        split[taker] = size.is == dynamicDim ? -1 : split[taker] + size.is - size.was;
        if ((split[taker] > 0 || size.is == dynamicDim) && std::ranges::count(splits, split) == 0) {
            splits.push_back(split);
        }
    }
    if (splits.empty()) {
        fail("its size_splits of {} cannot follow a dimension that goes from {} to {}", formatList(old),
             size.was, size.is);
    }
    std::vector<Reading> readings;
    for (const Integers& split : splits) {
        std::vector<std::string> parts;
        std::ranges::transform(split, std::back_inserter(parts), sizeText);
        readings.push_back(
            {"parts=" + joined(parts, "+"),
             fmt::format("splits into {}, where it split into {}", formatList(split), formatList(old))});
    }
    site.write("size_splits", splits[site.choose(readings, old.size() == 1)]);
}

void adaptTopK(Site& site) {
    const std::vector<Factor> sizes = site.sizes(site.input);
    if (sizes.empty() || !sizes.back().outdates() || site.integers("k") != Integers{sizes.back().was}) {
        return;
    }
    const Factor& size = sizes.back();
    const Integers counts{Site::staticSize(size, sizes.size() - 1, "k"), size.was};
    site.write(
        "k", {counts[site.choose({{fmt::format("k={}", size.is), fmt::format("sorts all {} values", size.is)},
                                  {fmt::format("k={}", size.was), fmt::format("takes the top {}", size.was)}},
                                 false)]});
}

} // namespace circlet::resize
