#include "core/lower/torch/aten/formulas.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace circlet::lower::torch {
namespace {

using build::PadMode;

/// PyTorch lists the amounts in pairs, from the last axis backwards.
build::PadOptions requestedPadding(AtenCall& call, std::string_view name, PadMode mode) {
    const auto rank = static_cast<std::size_t>(call.tensor().rank());
    const std::vector<std::int64_t> listed = call.integers(name);
    if (listed.size() % 2 != 0 || listed.size() > 2 * rank) {
        call.refuse(name, "does not fit the input's rank");
    }
    build::PadOptions options{.before = Shape(rank), .after = Shape(rank), .mode = mode};
    for (std::size_t pair = 0; pair < listed.size() / 2; ++pair) {
        options.before[rank - 1 - pair] = listed[2 * pair];
        options.after[rank - 1 - pair] = listed[2 * pair + 1];
    }
    return options;
}

/// With the amounts of one sign alone.
build::PadOptions amountsWithin(build::PadOptions options, std::int64_t lowest, std::int64_t highest) {
    for (Shape* amounts : {&options.before, &options.after}) {
        for (std::int64_t& amount : *amounts) {
            amount = std::clamp(amount, lowest, highest);
        }
    }
    return options;
}

Value padWith(AtenCall& call, std::string_view name, PadMode mode) {
    build::PadOptions options = requestedPadding(call, name, mode);
    Value x = call.tensor();
    x = x.type() == TensorType::BOOL ? cast(x, TensorType::INT32) : x;
    options.value = isFloat(x.type()) ? call.real("value", 0) : std::trunc(call.real("value", 0));
    if (mode == PadMode::Reflect || mode == PadMode::Edge) {
        // PyTorch copies from the whole input, also from what the other end cuts off.
        x = pad(x, amountsWithin(options, 0, INT32_MAX));
        options = amountsWithin(options, INT32_MIN, 0);
    }
    return pad(x, options);
}

Results lowerPad(AtenCall& call) {
    static const std::map<std::string, PadMode> modes = {{"constant", PadMode::Constant},
                                                         {"reflect", PadMode::Reflect},
                                                         {"replicate", PadMode::Edge},
                                                         {"circular", PadMode::Wrap}};
    const auto mode = modes.find(call.text("mode", "constant"));
    if (mode == modes.end()) {
        call.refuse("mode");
    }
    return padWith(call, "pad", mode->second);
}

} // namespace

void addPadding(Registry& registry) {
    registry.add("constant_pad_nd pad", lowerPad);
    registry.add("reflection_pad1d reflection_pad2d reflection_pad3d",
                 [](AtenCall& call) { return padWith(call, "padding", PadMode::Reflect); });
    registry.add("replication_pad1d replication_pad2d replication_pad3d",
                 [](AtenCall& call) { return padWith(call, "padding", PadMode::Edge); });
}

} // namespace circlet::lower::torch
