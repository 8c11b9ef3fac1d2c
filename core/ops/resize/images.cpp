#include "core/base/checked.h"
#include "core/model/constants.h"
#include "core/ops/geometry.h"
#include "core/ops/inference.h"
#include "core/ops/resize/site.h"

#include <algorithm>
#include <array>

namespace circlet::resize {
namespace {

bool isSize(std::int64_t value) {
    return value >= 0 && value <= INT32_MAX;
}

std::int64_t followImageSize(Site& site, std::size_t axis, const Factor& from, std::int64_t old) {
    const std::optional<Factor> awaited = site.outlook(axis).same;
    std::optional<Factor> twin;
    for (const Factor& other : site.knowledge.changedFrom(old)) {
        const bool isAlike =
            from.outdates() ? other.origin == from.origin : !other.isBatch() && from.was == 1;
        const bool isBetter =
            !twin || (other.origin == static_cast<int>(axis) && twin->origin != other.origin);
        twin = isAlike && isBetter ? other : twin;
    }
    if (!from.outdates() && !twin && !awaited) {
        return old;
    }
    const std::optional<std::int64_t> scaled = from.outdates() ? from.scaled(old) : std::nullopt;
    const bool multiplies = scaled && old > from.was && old % from.was == 0;
    std::vector<Reading> readings;
    const auto add = [&](std::int64_t size, std::string_view why) {
        readings.push_back({fmt::format("dim{}={}", axis, sizeText(size)),
                            fmt::format("resizes dimension {} to {}, {}", axis, sizeText(size), why), size});
    };
    if (twin && !multiplies) {
        add(twin->is, fmt::format("like an earlier dimension that was {} too", old));
    }
    if (scaled) {
        add(*scaled, "in proportion");
    }
    add(old, "as before");
    if (const std::optional<Factor> other = awaited ? awaited : twin) {
        add(other->is, fmt::format("like another dimension that was {}", old));
    }
    // Inside a network a whole multiple is upsampling. On the input itself it may bring any image to one
    // size.
    const bool tells = multiplies && (!twin || twin->is == scaled) && !site.model.isInput(site.input);
    return Site::staticSize({.is = readings[site.chooseSize(axis, readings, tells)].size}, axis, "size");
}

bool feedsOnlyWindows(const Model& model, TensorId id, int depth = 0) {
    return !model.isOutput(id) && std::ranges::all_of(model.consumers(id), [&](const Use& use) {
        const OperatorDefinition* reader = findDefinition(model, use.op);
        if (reader == nullptr) {
            return false;
        }
        const bool passesOn = reader->has(Trait::Reshapes) || reader->opcode == Opcode::TRANSPOSE;
        return reader->family == Family::Convolution || reader->family == Family::Pooling ||
               (passesOn && depth < 2 && feedsOnlyWindows(model, model.op(use.op).output(), depth + 1));
    });
}

} // namespace

void adaptTransposedConvolution(Site& site) {
    constexpr std::array<std::string_view, 3> strides{"stride_d", "stride_h", "stride_w"};
    checkWeightsStillFit(site);
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers shape = site.read("output_shape");
    const std::vector<bool> plain = site.numbers("output_shape");
    if (shape.size() != sizes.size() || shape.size() != site.shape(site.operand("filter")).size() ||
        shape.size() != (site.definition.opcode == Opcode::TRANSPOSE_CONV ? 4U : 5U)) {
        return;
    }
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
        if (!sizes[axis].changes() || !plain[axis] || !isSize(shape[axis])) {
            continue;
        }
        const std::int64_t step = axis == 0 ? 1 : site.options().integer(strides.at(axis + 4 - shape.size()));
        shape[axis] += (Site::staticSize(sizes[axis], axis, "output_shape") - sizes[axis].was) * step;
        // With a stride, several sizes go with one input, and a skip connection says which.
        const std::optional<Factor> awaited = site.outlook(axis).same;
        const std::int64_t window =
            axis == 0 ? 1 : site.shape(site.operand("filter"))[axis + 4 - shape.size()];
        if (axis > 0 && step > 0 && awaited &&
            windowAxis(site.options().choice<Padding>("padding"), awaited->is, window, step).output ==
                sizes[axis].is) {
            shape[axis] = awaited->is;
        }
    }
    site.write("output_shape", shape);
}

/// A window as large as the image may be a global pooling, or the last of a row of small ones. Large ones
/// that tile the image may be made to give a grid of one size.
void adaptPooling(Site& site) {
    constexpr std::array<std::string_view, 3> windows{"", "filter_height", "filter_width"};
    constexpr std::array<std::string_view, 3> strides{"", "stride_h", "stride_w"};
    constexpr std::int64_t largestLocalWindow = 3;
    constexpr std::int64_t finestGrid = 7;
    if (!site.changed(site.input) || !site.op.options.has("filter_height")) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    const Shape& output = site.shape(site.op.output());
    if (sizes.size() != 4 || output.size() != 4) {
        return;
    }
    const auto windowOf = [&](std::size_t axis) { return site.options().integer(windows.at(axis)); };
    const auto covers = [&](std::size_t axis) {
        const bool makesGrid = windowOf(axis) > largestLocalWindow && output[axis] <= finestGrid &&
                               site.options().integer(strides.at(axis)) == windowOf(axis);
        return (output[axis] == 1 || makesGrid) && windowOf(axis) * output[axis] == sizes[axis].was;
    };
    std::vector<std::size_t> axes;
    bool endsImage = true;
    const bool isGrid = std::ranges::any_of(std::array{1U, 2U}, [&](std::size_t axis) {
        return sizes[axis].outdates() && covers(axis) && output[axis] > 1;
    });
    const bool isUnusualWindow = site.definition.opcode == Opcode::AVERAGE_POOL_2D ||
                                 std::max(sizes[1].was, sizes[2].was) > largestLocalWindow;
    for (const std::size_t axis : {std::size_t{1}, std::size_t{2}}) {
        if (sizes[axis].outdates() && covers(axis) && (sizes[axis].was > 1 || covers(3 - axis))) {
            axes.push_back(axis);
            const Outlook later = site.outlook(axis);
            endsImage = endsImage && (later.has(Hint::Pinned) || later.has(Hint::Dropped));
        }
    }
    const Reading whole{"window=whole",
                        isGrid ? fmt::format("pools to a grid of {}×{}, so its window follows the new size",
                                             output[1], output[2])
                               : "pools over the whole image, so its window follows the new size"};
    const Reading same{"window=same", fmt::format("keeps its window of {}×{}", windowOf(1), windowOf(2))};
    if (axes.empty() || !site.prefers(whole, same, !isGrid && (isUnusualWindow || endsImage),
                                      !isGrid && isUnusualWindow && endsImage)) {
        return;
    }
    for (const std::size_t axis : axes) {
        const std::int64_t size = Site::staticSize(sizes[axis], axis, "window");
        if (size % output[axis] != 0) {
            fail("{} windows cannot tile dimension {}, which has a size of {} now", output[axis], axis, size);
        }
        site.rewrite.options.push_back({windows.at(axis), size / output[axis]});
        site.rewrite.options.push_back({strides.at(axis), size / output[axis]});
    }
}

void adaptImageResize(Site& site) {
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers size = site.read("size");
    const std::vector<bool> plain = site.numbers("size");
    for (std::size_t i = 0; sizes.size() == 4 && size.size() == 2 && i < size.size(); ++i) {
        if (plain[i] && !sizes[i + 1].wasDynamic && sizes[i + 1].was > 0) {
            size[i] = followImageSize(site, i + 1, sizes[i + 1], size[i]);
        }
    }
    site.write("size", size);
}

/// Padding on one side may fill the dimension up to a fixed length.
void adaptPad(Site& site) {
    if (!site.changed(site.input)) {
        return;
    }
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers paddings = site.integers("paddings");
    if (paddings.size() != 2 * sizes.size() || !std::ranges::all_of(paddings, isSize)) {
        return;
    }
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const Factor& size = sizes[axis];
        const std::int64_t total = paddings[2 * axis] + paddings[2 * axis + 1];
        if (!size.outdates() || total == 0) {
            continue;
        }
        const std::size_t side = 2 * axis + (paddings[2 * axis] > paddings[2 * axis + 1] ? 0 : 1);
        std::vector<Reading> readings;
        const auto add = [&](std::int64_t extra, std::string_view why) {
            if (const std::int64_t amount = paddings[side] + extra; amount >= 0) {
                readings.push_back({fmt::format("dim{}={}", axis, amount),
                                    fmt::format("pads dimension {} by {}, {}", axis, amount, why),
                                    size.is == dynamicDim ? dynamicDim : size.is + total + extra});
            }
        };
        add(0, "as before");
        if (size.is != dynamicDim) {
            add(size.was - size.is, fmt::format("to reach {}", size.was + total));
            add(roundUp(size.is, size.was + total) - size.is - total,
                fmt::format("to reach a multiple of {}", size.was + total));
        }
        const bool tells = paddings[2 * axis] == paddings[2 * axis + 1] ||
                           (total == 1 && sizes.size() == 4) ||
                           feedsOnlyWindows(site.model, site.op.output());
        paddings[side] += readings[site.chooseSize(axis, readings, tells)].size - readings[0].size;
    }
    site.write("paddings", paddings);
}

/// A dilated convolution pads its input to a multiple of the block, and crops the same amount afterwards.
void adaptSpaceToBatch(Site& site) {
    const std::vector<Factor> sizes = site.sizes(site.input);
    const Integers block = site.integers("block_shape");
    Integers paddings = site.integers("paddings");
    if (paddings.size() != 2 * block.size() || block.size() >= sizes.size() ||
        !std::ranges::all_of(paddings, isSize)) {
        return;
    }
    for (std::size_t i = 0; i < block.size(); ++i) {
        if (sizes[i + 1].changes() && block[i] > 0 && isSize(block[i])) {
            const std::int64_t padded =
                Site::staticSize(sizes[i + 1], i + 1, "paddings") + paddings[2 * i] + paddings[2 * i + 1];
            paddings[2 * i + 1] += (block[i] - padded % block[i]) % block[i];
        }
    }
    site.write("paddings", paddings);
}

void adaptBatchToSpace(Site& site) {
    constexpr int farthestPartner = 8;
    const Model& model = site.model;
    OpId partner = model.producer(site.input);
    for (int i = 0;
         i < farthestPartner && partner.valid() && model.opcode(partner) != Opcode::SPACE_TO_BATCH_ND; ++i) {
        partner = model.producer(model.op(partner).input(0));
    }
    if (!partner.valid() || model.opcode(partner) != Opcode::SPACE_TO_BATCH_ND) {
        return;
    }
    const auto paddingsIn = [&](const Model& version) {
        return constantIntegers(version, version.op(partner).input(2)).value_or(Integers());
    };
    const Integers was = paddingsIn(model);
    const Integers is = paddingsIn(site.now);
    Integers crops = site.integers("crops");
    if (was != is && was.size() == crops.size() && is.size() == crops.size() &&
        std::ranges::all_of(crops, isSize)) {
        for (std::size_t i = 0; i < crops.size(); ++i) {
            crops[i] += is[i] - was[i];
        }
        site.write("crops", crops);
    }
}

} // namespace circlet::resize
