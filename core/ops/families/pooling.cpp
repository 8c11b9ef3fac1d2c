#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

void poolRule(RuleCall& call) {
    call.setShape({call.dim(0, 0), slidWindow(call, 1, call.option("filter_height"), {"stride_h"}),
                   slidWindow(call, 2, call.option("filter_width"), {"stride_w"}), call.dim(0, 3)});
}

void resizeRule(RuleCall& call) {
    call.requireCount(1, 2, "the new height and width");
    const Shape size = known(call.count(1)) ? call.sizes(1, 1) : dynamicShape(2);
    call.setShape({call.dim(0, 0), size[0], size[1], call.dim(0, 3)});
}

void resizeBilinearRule(RuleCall& call) {
    resizeRule(call);
    if (call.flag("align_corners") && call.flag("half_pixel_centers")) {
        call.rejectOption("half_pixel_centers", "it must be false while align_corners is true");
    }
}

Cost poolCost(const RuleCall& call) {
    return arithmeticCost({outputWork(call), call.option("filter_height"), call.option("filter_width")});
}

Cost bilinearCost(const RuleCall& call) {
    return productCost({outputWork(call), 4});
}

Define pooling(Define define, TypeSet types) {
    return define.input(data("input", types).rank(4))
        .options("Pool2DOptions")
        .positive({"stride_w", "stride_h", "filter_width", "filter_height"})
        .initially("filter_width", 2)
        .initially("filter_height", 2)
        .rule(poolRule)
        .cost(poolCost)
        .resizes(resize::linkPooling, resize::adaptPooling);
}

} // namespace

void definePooling(Registry& registry) {
    registry.begin(Family::Pooling);
    pooling(
        registry.add(Opcode::AVERAGE_POOL_2D,
                     "Averages each window of an NHWC image, channel by channel. With SAME padding, places "
                     "outside the image are left out of the average rather than counted as zeros."),
        numberTypes)
        .sharesScale()
        .traits({Trait::FusesActivation});
    pooling(
        registry.add(Opcode::MAX_POOL_2D,
                     "Takes the largest value in each window of an NHWC image, channel by channel. Places "
                     "outside the image are ignored."),
        numberTypes)
        .sharesScale()
        .traits({Trait::FusesActivation});
    pooling(registry.add(
                Opcode::L2_POOL_2D,
                "Takes the root of the mean square of each window of an NHWC image, channel by channel."),
            realTypes)
        .staysFloat();
    registry
        .add(Opcode::RESIZE_BILINEAR,
             "Scales an NHWC image to the height and width in size, blending the four nearest "
             "pixels. align_corners makes the corner pixels of both images coincide; "
             "half_pixel_centers samples at the centres of pixels instead.")
        .inputs({data("input", numberTypes).rank(4), structure("size").holds(content::imageSize).rank(1)})
        .rule(resizeBilinearRule)
        .cost(bilinearCost)
        .sharesScale()
        .resizes(resize::linkBatchAndChannels, resize::adaptImageResize);
    registry
        .add(Opcode::RESIZE_NEAREST_NEIGHBOR,
             "Scales an NHWC image to the height and width in size by copying the nearest pixel. "
             "align_corners and half_pixel_centers choose how coordinates are mapped.")
        .inputs({data("input").rank(4), structure("size").holds(content::imageSize).rank(1)})
        .traits({Trait::MovesData})
        .rule(resizeRule)
        .resizes(resize::linkBatchAndChannels, resize::adaptImageResize);
}

} // namespace circlet::ops
