// Values that are repeated to match a dimension: by an operator, or already in a constant.

#include "core/base/checked.h"
#include "core/model/constants.h"
#include "core/ops/resize/site.h"

#include <algorithm>
#include <map>

namespace circlet::resize {
namespace {

/// Upsampling by repetition goes through a high rank with counts of 2, which a small image matches by chance.
bool mayBeLength(const Site& site, std::int64_t count) {
    return count > (site.shape(site.op.output()).size() > 4 ? 2 : 1);
}

/// What becomes of a dimension of the output that is made by repeating, and had the size `old`.
std::int64_t followCount(Site& site, std::size_t axis, std::int64_t old) {
    std::vector<Reading> readings;
    const auto add = [&](std::int64_t size, std::string_view why) {
        readings.push_back({fmt::format("dim{}={}", axis, sizeText(size)),
                            fmt::format("fills dimension {} to {}, {}", axis, sizeText(size), why), size});
    };
    const Outlook later = site.outlook(axis);
    add(old, "as before");
    if (later.same) {
        add(later.same->is, "to match what it meets");
    } else if (mayBeLength(site, old)) {
        for (const Factor& twin : site.knowledge.changedFrom(old)) {
            add(twin.is, fmt::format("like an earlier dimension that was {}", old));
        }
    }
    if (readings.size() == 1) {
        return old;
    }
    return Site::staticSize({.is = readings[site.chooseSize(axis, readings, false)].size}, axis, "size");
}

void repeatConstant(Site& site, std::size_t slot, std::size_t axis, const Factor& size, bool tells) {
    auto& constants = site.rewrite.constants;
    const auto started = std::ranges::find(constants, static_cast<int>(slot), &std::pair<int, Array>::first);
    const bool isStarted = started != constants.end();
    const std::optional<Array> values =
        isStarted ? started->second : smallConstant(site.model, site.op.inputs[slot], maxRepeatedElements);
    const std::string name = site.definition.inputName(slot);
    const Operand* operand = site.definition.input(slot);
    const Tensor& tensor = site.model.tensor(site.op.inputs[slot]);
    const bool mayRepeat = values && operand != nullptr && operand->role != Role::Weights &&
                           site.definition.family != Family::Matrix &&
                           !(tensor.isQuantized() && tensor.quantization->scale.size() > 1);
    const std::optional<Array> repeated =
        mayRepeat ? repeatedAlong(*values, axis, Site::staticSize(size, axis, "input " + name))
                  : std::nullopt;
    if (!repeated) {
        fail("its input {} is a constant that is made for a size of {} in its dimension {}, not {}", name,
             size.was, axis, sizeText(size.is));
    }
    site.choose(
        {{fmt::format("input{}=repeated", slot),
          fmt::format("repeats its constant {}, which is the same all along dimension {}", name, axis)}},
        tells);
    if (isStarted) {
        constants.erase(started);
    }
    constants.emplace_back(static_cast<int>(slot), *repeated);
}

} // namespace

std::optional<Array> repeatedAlong(const Array& values, std::size_t axis, std::int64_t size) {
    constexpr std::int64_t mostElements = 64 * maxRepeatedElements;
    Shape shape = values.shape();
    Shape strides = stridesOf(shape);
    strides[axis] = 0;
    shape[axis] = size;
    if (values.size() == 0 || elementCount(shape).value_or(INT64_MAX) > mostElements ||
        values.strided(values.shape(), strides) != values) {
        return std::nullopt;
    }
    return values.strided(shape, strides);
}

void adaptTile(Site& site) {
    const Dims dims = site.dims(site.input);
    Integers multiples = site.integers("multiples");
    if (multiples.size() != dims.size() || site.shape(site.op.output()).size() != dims.size()) {
        return;
    }
    site.rewrite.output.resize(dims.size());
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const Factor size = productOf(dims[axis]);
        if (size.was == 1 && size.is == 1 && multiples[axis] > 0) {
            multiples[axis] = followCount(site, axis, multiples[axis]);
        } else if (multiples[axis] > 1) {
            Dim tiled = dims[axis];
            tiled.insert(tiled.begin(), {multiples[axis], multiples[axis]});
            site.rewrite.output[axis] = simplified(tiled);
        }
    }
    site.write("multiples", multiples);
}

void adaptBroadcastTo(Site& site) {
    const std::vector<Factor> sizes = site.sizes(site.input);
    Integers shape = site.read("shape");
    const std::vector<bool> plain = site.numbers("shape");
    for (std::size_t axis = 0; shape.size() >= sizes.size() && axis < shape.size(); ++axis) {
        const std::size_t missing = shape.size() - sizes.size();
        const Factor size = axis < missing ? Factor() : sizes[axis - missing];
        if (!plain[axis] || size.wasDynamic) {
            continue;
        }
        if (size.outdates() && size.was != shape[axis]) {
            fail("it repeats dimension {}, which has a size of {} now and not 1", axis, sizeText(size.is));
        }
        if (size.was == 1 && size.is == 1) {
            shape[axis] = followCount(site, axis, shape[axis]);
        } else if (size.outdates()) {
            shape[axis] = Site::staticSize(size, axis, "shape");
        }
    }
    site.write("shape", shape);
}

void adaptFill(Site& site) {
    Integers shape = site.read("dims");
    const std::vector<bool> plain = site.numbers("dims");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = plain[axis] ? followCount(site, axis, shape[axis]) : shape[axis];
    }
    site.write("dims", shape);
}

void followSpreadingConstants(Site& site) {
    const std::size_t rank = site.shape(site.op.output()).size();
    for (std::size_t slot = 0; site.op.inputs.size() == 2 && slot < 2; ++slot) {
        const Shape& own = site.shape(site.op.inputs[slot]);
        const Shape& other = site.shape(site.op.inputs[1 - slot]);
        for (std::size_t axis = 0; own.size() <= rank && axis < own.size(); ++axis) {
            const std::size_t fromEnd = own.size() - axis;
            const bool spreads =
                own[axis] > 1 && (fromEnd > other.size() || other[other.size() - fromEnd] == 1);
            if (!spreads || !site.model.isConstant(site.op.inputs[slot])) {
                continue;
            }
            if (const std::optional<Factor> same = site.outlook(rank - fromEnd).same) {
                repeatConstant(site, slot, axis, *same, true);
                continue;
            }
            const std::span<const Factor> twins = site.knowledge.changedFrom(own[axis]);
            if (twins.empty() || !mayBeLength(site, own[axis])) {
                continue;
            }
            const auto reading = [&](std::int64_t size, std::string_view why) {
                return Reading{
                    fmt::format("dim{}={}", rank - fromEnd, sizeText(size)),
                    fmt::format("spreads its input over {} places of a constant, {}", sizeText(size), why)};
            };
            std::vector readings{reading(own[axis], "as before")};
            const auto values = smallConstant(site.model, site.op.inputs[slot], maxRepeatedElements);
            if (values && repeatedAlong(*values, axis, 1)) {
                readings.push_back(reading(twins[0].is, "like an earlier dimension"));
            }
            if (site.choose(readings, false) == 1) {
                repeatConstant(site, slot, axis, twins[0], true);
            }
        }
    }
}

void keepLinks(Site& site) {
    const auto& inputs = site.op.inputs;
    const auto sizeOf = [&](Axis axis) {
        const Dims* dims = site.knowledge.changedDims(axis.tensor);
        const std::int64_t stored = site.model.tensor(axis.tensor).dims()[axis.index];
        return dims != nullptr ? productOf((*dims)[axis.index])
                               : Factor{stored, stored, Factor::fixed, stored < 0};
    };
    // The inputs' axes that must agree, under the axis that links them.
    std::map<std::pair<TensorId, std::size_t>, std::vector<Axis>> groups;
    for (const Link& link : site.links) {
        const bool isRealigned = link.kind == Link::Kind::Local && !site.rewrite.steps.empty();
        if (link.kind != Link::Kind::Loose && !isRealigned) {
            std::vector<Axis>& group = groups[{link.to.tensor, link.to.index}];
            if (group.empty() && site.model.producer(link.to.tensor) != site.id) {
                group.push_back(link.to);
            }
            group.push_back(link.from);
        }
    }
    std::map<std::pair<TensorId, std::size_t>, Factor> wanted;
    for (const auto& [key, group] : groups) {
        const auto leader = std::ranges::find_if(group, [&](Axis axis) { return sizeOf(axis).outdates(); });
        for (std::size_t i = 0; leader != group.end() && i < group.size(); ++i) {
            const Factor size = sizeOf(*leader);
            const Factor own = sizeOf(group[i]);
            if (site.model.isConstant(group[i].tensor)) {
                wanted[{group[i].tensor, group[i].index}] = size;
            } else if (own.is != size.is && !own.wasDynamic) {
                fail("two of its inputs shared a size of {}, which would be {} in one and {} in the other",
                     size.was, sizeText(size.is), sizeText(own.is));
            }
        }
    }
    for (std::size_t slot = 0; !wanted.empty() && slot < inputs.size(); ++slot) {
        for (auto each = wanted.lower_bound({inputs[slot], 0});
             each != wanted.end() && each->first.first == inputs[slot]; ++each) {
            repeatConstant(site, slot, each->first.second, each->second, each->second.isBatch());
        }
    }
}

} // namespace circlet::resize
