//   x → SPACE_TO_BATCH_ND → CONV_2D → BATCH_TO_SPACE_ND   ⇒   x → dilated CONV_2D
//
// The three compute a VALID dilated convolution of the padded input, and crop its result. So the padding
// that counts is what the crops leave of it, and that has to be VALID's or SAME's.

#include "core/ops/geometry.h"
#include "core/passes/pass_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

bool isPlainValidConvolution(const Rewriter& rewriter, OpId id) {
    if (!rewriter.is(id, {Opcode::CONV_2D, Opcode::DEPTHWISE_CONV_2D})) {
        return false;
    }
    const Options& options = rewriter.options(id);
    const auto isOne = [&](const char* field) { return options.integer(field) == 1; };
    // Narrow weights under a float input are quantised for each batch item, and those would change.
    const bool hybrid = rewriter.isFloat32(rewriter.input(id)) && !rewriter.isFloat32(rewriter.input(id, 1));
    return !hybrid && options.choice<Padding>("padding") == Padding::VALID &&
           std::ranges::all_of(std::array{"stride_w", "stride_h", "dilation_w_factor", "dilation_h_factor"},
                               isOne);
}

std::optional<Padding> paddingThatAmountsTo(const Shape& amounts, const Shape& filter, const Shape& block) {
    if (amounts == Shape(4, 0)) {
        return Padding::VALID;
    }
    // With a stride of 1, SAME pads the same whatever the size.
    const WindowAxis rows = windowAxis(Padding::SAME, 1, filter[1], 1, block[0]);
    const WindowAxis columns = windowAxis(Padding::SAME, 1, filter[2], 1, block[1]);
    return amounts == Shape{rows.padBefore, rows.padAfter, columns.padBefore, columns.padAfter}
               ? std::optional(Padding::SAME)
               : std::nullopt;
}

void fuseDilationAt(Rewriter& rewriter, OpId id) {
    const OpId convolution = rewriter.opcode(id) == Opcode::BATCH_TO_SPACE_ND
                                 ? rewriter.privateProducer(rewriter.input(id))
                                 : OpId();
    const OpId toBatch = isPlainValidConvolution(rewriter, convolution)
                             ? rewriter.privateProducer(rewriter.input(convolution))
                             : OpId();
    if (rewriter.opcode(toBatch) != Opcode::SPACE_TO_BATCH_ND ||
        !rewriter.sameEncoding(rewriter.input(toBatch), rewriter.output(toBatch)) ||
        !rewriter.sameEncoding(rewriter.input(id), rewriter.output(id))) {
        return;
    }
    const auto block = rewriter.integers(rewriter.input(id, 1));
    const auto crops = rewriter.integers(rewriter.input(id, 2));
    auto amounts = rewriter.integers(rewriter.input(toBatch, 2));
    const Shape filter = rewriter.dims(rewriter.input(convolution, 1));
    if (!block || !crops || !amounts || block->size() != 2 ||
        block != rewriter.integers(rewriter.input(toBatch, 1)) || filter.size() != 4 || !isStatic(filter)) {
        return;
    }
    std::ranges::transform(*amounts, *crops, amounts->begin(), std::minus());
    if (const auto padding = paddingThatAmountsTo(*amounts, filter, *block)) {
        rewriter.note(convolution, fmt::format("gets a dilation of {}", formatShape(*block)));
        rewriter.setOption(convolution, "padding", *padding);
        rewriter.setOption(convolution, "dilation_h_factor", (*block)[0]);
        rewriter.setOption(convolution, "dilation_w_factor", (*block)[1]);
        rewriter.setInput(convolution, 0, rewriter.input(toBatch));
        rewriter.absorb(convolution, id);
    }
}

} // namespace

constinit const Pass fuseDilation{
    .name = "fuse-dilation",
    .help = "Turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into a dilated convolution",
    .group = PassGroup::Fusion,
    .pattern = fuseDilationAt};

} // namespace circlet::passes
