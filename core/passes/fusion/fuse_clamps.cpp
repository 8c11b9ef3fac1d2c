//   x → MAXIMUM 0 → MINIMUM 6   ⇒   x → RELU6

#include "core/passes/pass_list.h"

#include <algorithm>
#include <limits>

namespace circlet::passes {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Clamp {
    TensorId input;
    double lower = -unbounded;
    double upper = unbounded;
};

struct NamedClamp {
    Opcode opcode;
    double lower;
    double upper;
};
constexpr std::array namedClamps{NamedClamp{Opcode::RELU, 0, unbounded}, NamedClamp{Opcode::RELU6, 0, 6},
                                 NamedClamp{Opcode::RELU_N1_TO_1, -1, 1}};

std::optional<Clamp> clampAt(const Rewriter& rewriter, OpId id) {
    std::optional<Clamp> clamp;
    if (const auto* named = std::ranges::find(namedClamps, rewriter.opcode(id), &NamedClamp::opcode);
        named != namedClamps.end()) {
        clamp = {rewriter.input(id), named->lower, named->upper};
    } else if (const auto floor = withConstant(rewriter, id, Opcode::MAXIMUM)) {
        clamp = {.input = floor->other, .lower = floor->value};
    } else if (const auto ceiling = withConstant(rewriter, id, Opcode::MINIMUM)) {
        clamp = {.input = ceiling->other, .upper = ceiling->value};
    }
    return clamp && rewriter.isFloat32(clamp->input) &&
                   rewriter.dims(clamp->input) == rewriter.dims(rewriter.output(id))
               ? clamp
               : std::nullopt;
}

bool becomeNamedClamp(Rewriter& rewriter, OpId id, const Clamp& clamp) {
    const auto* named = std::ranges::find_if(namedClamps, [&](const NamedClamp& each) {
        return each.lower == clamp.lower && each.upper == clamp.upper;
    });
    if (named == namedClamps.end() || !rewriter.allows(id, named->opcode, clamp.input) ||
        (rewriter.opcode(id) == named->opcode && rewriter.input(id) == clamp.input)) {
        return false;
    }
    rewriter.note(id, "becomes " + nameOf(named->opcode));
    rewriter.replace(id, named->opcode, {clamp.input});
    return true;
}

void fuseClampAt(Rewriter& rewriter, OpId id) {
    std::optional<Clamp> outer = clampAt(rewriter, id);
    if (!outer) {
        return;
    }
    // Each of the named ranges holds 0, and so then do both of these: their order does not matter.
    const std::optional<Clamp> inner = clampAt(rewriter, rewriter.privateProducer(outer->input));
    if (inner && becomeNamedClamp(rewriter, id,
                                  {inner->input, std::max(inner->lower, outer->lower),
                                   std::min(inner->upper, outer->upper)})) {
        return;
    }
    const OpId source = rewriter.producer(outer->input);
    if (source.valid() && fusedActivation(rewriter.model(), source) == Activation::RELU) {
        outer->lower = std::max(outer->lower, 0.0);
    }
    becomeNamedClamp(rewriter, id, *outer);
}

} // namespace

constinit const Pass fuseClamps{
    .name = "fuse-clamps",
    .help = "Turns MAXIMUM and MINIMUM with constants into RELU, RELU6 or RELU_N1_TO_1",
    .group = PassGroup::Fusion,
    .pattern = fuseClampAt};

} // namespace circlet::passes
