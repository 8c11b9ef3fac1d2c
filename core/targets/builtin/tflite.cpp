// TensorFlow Lite's interpreter with its built-in kernels.
#include "core/targets/record.h"

namespace circlet::targets {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// Each type of input goes with a few types of weights; kernels misread or refuse the others.
Limit weightsFit(int input) {
    const Limit combinations = typesAre(
        {input, 1}, {{FLOAT32, {FLOAT32, INT8, UINT8, INT4}}, {UINT8, UINT8}, {{INT8, INT16}, {INT8, INT4}}});
    return forTypes(input, {FLOAT32, UINT8, INT8, INT16}, {combinations});
}

/// Kernels that only clamp take a fused TANH or SIGN_BIT, and leave it out.
Limit onlyClamps() {
    return [dropped = ignores(fusedActivationField)](Candidate& candidate) {
        const auto activation = candidate.options.choice<Activation>(fusedActivationField);
        if (activation == Activation::TANH || activation == Activation::SIGN_BIT) {
            dropped.check(candidate);
        }
    };
}

void refuseStrings(Candidate& candidate) {
    candidate.refuse(Code::TARGET_TYPE, 0, "STRING", "numbers");
}

bool isSpeltOut(const Candidate& candidate, std::int64_t size) {
    return size != 0 || candidate.tensor(0) == nullptr ||
           std::ranges::count(candidate.tensor(0)->shape, 0) != 0;
}

} // namespace

TargetRecord tflite() {
    TargetRecord target{.name = "tflite",
                        .label = "TFLite",
                        .description = "TensorFlow Lite",
                        .takesFloat16Weights = true,
                        .types = {}};
    for (const TensorType type : TypeSet::any().members()) {
        target.types = existsIn(Format::Tflite, type) ? target.types | type : target.types;
    }
    target.takesAllOf(Format::Tflite);
    target.takes({ADD}, {forTypes(0, STRING, {refuseStrings})});
    target.takes({ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D,
                  CONV_3D, CONV_3D_TRANSPOSE, TRANSPOSE_CONV, FULLY_CONNECTED},
                 {onlyClamps()});
    target.takes({CONCATENATION, L2_NORMALIZATION}, {optionIs(fusedActivationField, Activation::NONE)});
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED}, {weightsFit(0)});
    target.takes({TRANSPOSE_CONV}, {weightsFit(2)});
    target.takes({CONV_2D}, {present(2)});
    target.takes({DIV}, {typeIn(0, {FLOAT32, INT32, UINT8})});
    target.takes({FLOOR_DIV}, {typeIn(0, {FLOAT32, INT32, INT16, INT8})});
    target.takes({SLICE}, {rankIn(0, 0, 5)});
    target.takes({RESHAPE},
                 {valuesFit(1, isSpeltOut, "each size spelt out: it does not take 0 for the input's")});
    target.takes({SQUARED_DIFFERENCE}, {typeIn(0, {FLOAT32, INT32, INT8})});
    return target;
}

} // namespace circlet::targets
