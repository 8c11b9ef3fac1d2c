#include "core/analysis/port_map.h"

#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/edit/extract.h"
#include "core/edit/ports/layout.h"
#include "core/edit/quantized/encoding.h"
#include "core/ops/definition.h"

#include <fmt/core.h>

namespace circlet::analysis {
namespace {

using End = PortMap::End;
using quantized::Encoding;

Array turned(const Array& values, int turns) {
    return turns % 3 != 0 && values.shape().size() == 4 ? values.transposed(ports::permutationOfTurns(turns))
                                                        : values;
}

/// Moves real values from the form of one record into that of another.
Array reformed(Array values, const ports::PortRecord& from, const ports::PortRecord& to) {
    if (from.hasFormOf(to)) {
        return values;
    }
    values = from.scaling.apply(values, from.axis);
    values = from.reversed ? ports::reversedAlong(values, from.axis) : values;
    values = turned(values, to.turns - from.turns);
    values = to.reversed ? ports::reversedAlong(values, to.axis) : values;
    return to.scaling.inverse().apply(values, to.axis);
}

/// The kinds that a change of the interface puts in front of a graph, or that a folded one passes through.
bool mayReform(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    switch (model.opcode(op)) {
    case Opcode::ADD:
    case Opcode::SUB:
    case Opcode::MUL: return model.isConstant(op.input(0)) || model.isConstant(op.input(1));
    case Opcode::DEPTHWISE_CONV_2D:
        return model.isConstant(op.input(1)) && holdsQuantizedValues(model.tensor(op.input(1))) &&
               std::ranges::count(model.tensor(op.input(1)).shape, 1) >= 3;
    default:
        return quantized::isConversion(model, id) || hasTrait(model, id, Trait::MovesData) ||
               hasTrait(model, id, Trait::Reshapes) ||
               (hasTrait(model, id, Trait::ElementWise) && op.inputs.size() == 1);
    }
}

/// `rounded`, in the layout and channel order in which it is `exact` rounded to the grid, if there are such.
std::optional<Array> asRoundingOf(const Array& exact, const Array& rounded, const Encoding& grid) {
    const std::vector<float> wanted = exact.toFloats();
    const quantized::Range range = grid.range();
    const auto isNear = [&](double value, double step) {
        return std::abs(std::clamp(value, range.lowest, range.highest) - step) <= 0.55 * grid.grid.scale;
    };
    for (int turns = 0; turns < 3; ++turns) {
        const Array laidOut = turned(rounded, turns);
        for (int axis = -1; laidOut.shape() == exact.shape() && axis < std::ssize(exact.shape()); ++axis) {
            Array candidate = axis < 0 ? laidOut : ports::reversedAlong(laidOut, axis);
            if (std::ranges::equal(wanted, candidate.toFloats(), isNear)) {
                return candidate;
            }
        }
    }
    return std::nullopt;
}

/// With a mean of 127.5 every pixel may lie halfway between two steps of a quantised graph. Both ways to
/// round are right, so the model that does not normalise gets them as the one that does has rounded them.
Array withRoundingOf(const End& leader, Array stored, const End& follower, const Array& exact,
                     const RunOptions& options) {
    constexpr int mostOperators = 8;
    const Model& model = leader.model;
    const std::optional<Encoding> grid = ports::graphEncodingOf(follower.model, Side::Inputs, follower.id);
    if (!grid || !grid->isQuantized() || leader.record.scaling.isIdentity() ||
        !follower.record.scaling.isIdentity()) {
        return exact;
    }
    TensorId id = leader.id;
    for (int count = 0; count < mostOperators && model.consumers(id).size() == 1; ++count) {
        const OpId reader = model.consumers(id)[0].op;
        const Operator& op = model.op(reader);
        if (op.input(0) != id || !mayReform(model, reader) ||
            !std::all_of(op.inputs.begin() + 1, op.inputs.end(),
                         [&](TensorId other) { return model.isConstant(other); })) {
            break;
        }
        stored =
            runModel(extractPart(model, exactPartOf(model, std::vector{reader})), {stored}, options).at(0);
        id = op.output();
        if (const auto found = quantized::encodingOf(model, id) == grid
                                   ? asRoundingOf(exact, realValuesOf(model.tensor(id), stored), *grid)
                                   : std::nullopt) {
            return *found;
        }
    }
    return exact;
}

Array following(const End& leader, const Array& stored, const End& follower, const RunOptions& options) {
    const Array exact = reformed(realValuesOf(leader.tensor(), stored), leader.record, follower.record);
    return valuesAsStoredIn(follower.tensor(), Tensor(),
                            withRoundingOf(leader, stored, follower, exact, options));
}

std::string formOf(const End& end, const End& other, Side side) {
    const std::optional<Encoding> encoding = quantized::encodingOf(end.model, end.id);
    std::string text = encoding ? encoding->text() : nameOf(end.tensor().type);
    if (!end.record.scaling.isIdentity()) {
        text += ", which it normalises by " + end.record.scaling.text();
    }
    if (end.record.turns != other.record.turns) {
        text += ports::channelAxisOf(end.model, side, end.id) == 1 ? ", as NCHW" : ", as NHWC";
    }
    return text + (end.record.reversed ? ", with the channels reversed" : "");
}

} // namespace

PortMap::PortMap(const Model& a, TensorId inA, const Model& b, TensorId inB, Side side)
    : side_(side), a_{a, inA, ports::recordOf(a, side, inA)}, b_{b, inB, ports::recordOf(b, side, inB)} {
    // The two do not come from one model, or one was changed in another way since.
    if (!shapesAgree(ports::reordered(a_.tensor().dims(),
                                      ports::permutationOfTurns(b_.record.turns - a_.record.turns)),
                     b_.tensor().dims())) {
        a_.record = b_.record = {};
    }
}

std::string PortMap::text() const {
    const bool isInput = side_ == Side::Inputs;
    if (!isMapped() && (!isInput || a_.tensor().type == b_.tensor().type)) {
        return {};
    }
    return fmt::format("{} {} was mapped: the first model {} {}; the second {}.",
                       isInput ? "Input" : "Output", inQuotes(b_.tensor().name), isInput ? "takes" : "gives",
                       formOf(a_, b_, side_), formOf(b_, a_, side_));
}

std::pair<Array, Array> PortMap::inputsFor(const Array& stored, bool isRandom,
                                           const RunOptions& options) const {
    if (!isMapped()) {
        return {stored, valuesAsStoredIn(b_.tensor(), a_.tensor(), stored)};
    }
    if (!b_.record.rounded && b_.record.scaling.isIdentity()) {
        return {stored, following(a_, stored, b_, options)};
    }
    Array real = reformed(realValuesOf(a_.tensor(), stored), a_.record, b_.record);
    if (const auto grid = quantized::quantizedEncodingOf(b_.model, b_.id);
        grid && isRandom && isFloat(stored.type())) {
        const quantized::Range range = grid->range();
        const ports::Scaling toUnit{{(range.lowest + range.highest) / 2}, {range.width() / 2}};
        real = toUnit.inverse().apply(turned(stored, b_.record.turns - a_.record.turns), 0);
    }
    const Array forB = valuesAsStoredIn(b_.tensor(), Tensor(), real);
    return {following(b_, forB, a_, options), forB};
}

Observed PortMap::asInFirst(Observed output) const {
    output.values = reformed(std::move(output.values), b_.record, a_.record);
    return output;
}

std::unordered_set<TensorId> PortMap::inTransit(bool inFirst) const {
    const End& end = inFirst ? a_ : b_;
    std::unordered_set<TensorId> found{end.id};
    for (std::vector<TensorId> pending{end.id}; !pending.empty();) {
        const TensorId id = pending.back();
        pending.pop_back();
        std::vector<TensorId> next;
        if (const OpId producer = end.model.producer(id); side_ == Side::Outputs && producer.valid()) {
            const Opcode opcode = end.model.opcode(producer);
            if (opcode == Opcode::QUANTIZE || opcode == Opcode::DEQUANTIZE || opcode == Opcode::TRANSPOSE ||
                opcode == Opcode::REVERSE_V2) {
                next.push_back(end.model.op(producer).input(0));
            }
        }
        for (const Use& use : side_ == Side::Inputs ? end.model.consumers(id) : std::span<const Use>()) {
            if (mayReform(end.model, use.op)) {
                next.push_back(end.model.op(use.op).output());
            }
        }
        std::ranges::copy_if(next, std::back_inserter(pending),
                             [&](TensorId each) { return found.insert(each).second; });
    }
    return found;
}

} // namespace circlet::analysis
