// What TFLite's kernels do with a fused activation.
#include "core/targets/builtin/tflite/kernels.h"

namespace circlet::targets::lite {
namespace {

constexpr std::string_view takeItOut = "take the activation out, into an operator of its own";

bool clamps(const Candidate& candidate) {
    const auto activation = candidate.options.choice<Activation>(fusedActivationField);
    return activation >= Activation::RELU && activation <= Activation::RELU6;
}

bool curves(const Candidate& candidate) {
    const auto activation = candidate.options.choice<Activation>(fusedActivationField);
    return activation == Activation::TANH || activation == Activation::SIGN_BIT;
}

} // namespace

Limit fusesUpTo(Activation last) {
    return advised(takeItOut, {optionIn(fusedActivationField, Activation::NONE, last)});
}

Limit ignoresCurves() {
    return where(curves, {advised(takeItOut, {ignores(fusedActivationField)})});
}

Limit clampNeedsScale(TypeSet types) {
    return where(clamps, {forTypes(output, types, {oneScale(output)})});
}

} // namespace circlet::targets::lite
