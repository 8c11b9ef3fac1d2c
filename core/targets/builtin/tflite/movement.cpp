// TFLite's limits on operators that move, pick or repeat elements.
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/targets/builtin/tflite/kernels.h"

namespace circlet::targets::lite {
namespace {

using enum TensorType;
using enum BuiltinOperator;

bool isSpeltOut(const Candidate& candidate, std::int64_t size) {
    return size != 0 || candidate.tensor(0) == nullptr ||
           std::ranges::count(candidate.tensor(0)->shape, 0) != 0;
}

bool hasElements(const Candidate& /*candidate*/, const Shape& shape) {
    return std::ranges::count(shape, 0) == 0;
}

/// Then the kernel passes over the shape input, and goes by the option.
bool lacksNewShape(const Candidate& candidate) {
    const Tensor* result = candidate.tensor(output);
    return result != nullptr && !shapesAgree(candidate.options.integers("new_shape"), result->shape);
}

void checkNewShape(Candidate& candidate) {
    if (candidate.options.integers("new_shape").size() > 8) {
        candidate.refuseOption("new_shape", "8 sizes at most").notes = {
            "remove the option; the shape input is enough"};
    }
}

bool gainsAxes(const Candidate& candidate) {
    return candidate.options.integer("new_axis_mask") != 0;
}

void checkReversedAxes(Candidate& candidate) {
    auto axes = constantIntegers(candidate.model, candidate.at(1));
    if (!axes || candidate.tensor(0) == nullptr) {
        return;
    }
    const std::string found = formatList(*axes);
    for (std::int64_t& axis : *axes) {
        axis += axis < 0 ? std::ssize(candidate.tensor(0)->shape) : 0;
    }
    std::ranges::sort(*axes);
    if (std::ranges::adjacent_find(*axes, [](std::int64_t a, std::int64_t b) { return a != b - 1; }) !=
        axes->end()) {
        candidate.refuse(Code::TARGET_SHAPE, 1, found, "axes that are neighbours").notes = {
            "reverse each run of neighbouring axes with an operator of its own"};
    }
}

Limit countsFromFront(std::string_view field) {
    return [=](Candidate& candidate) {
        const std::int64_t axis = candidate.options.integer(field);
        if (axis < 0 && candidate.tensor(0) != nullptr) {
            candidate.refuseOption(field, "0 or more").remedy.value =
                FieldValue(axis + std::ssize(candidate.tensor(0)->shape));
        }
    };
}

void addShapes(TargetRecord& target) {
    target.takes(
        {RESHAPE},
        {advised("write the sizes of the output into it",
                 {valuesFit(1, isSpeltOut, "each size spelt out: it does not take 0 for the input's")}),
         checkNewShape, where(lacksNewShape, {typeIn(1, INT32), rankIn(1, 1, 1)})});
    target.takes({SQUEEZE}, {rankIn(0, 0, 8)});
    target.takes({EXPAND_DIMS}, {quantizedAs(output, 0), centredInt16(0)});
    kernels(target, 0, numbers | BOOL, {TRANSPOSE, REVERSE_V2});
    target.takes({TRANSPOSE}, {rankIn(0, 0, 6), tolerated("reads the bytes as INT32", {typeIn(1, INT32)})});
    target.takes({REVERSE_V2}, {rankIn(0, 0, 8), typeIn(1, INT32), rankIn(1, 1, 1), checkReversedAxes});
    target.takes({REVERSE_SEQUENCE}, {typeIn(0, wideIntegers | TypeSet{FLOAT32, UINT8, INT16}),
                                      countsFromFront("seq_dim"), countsFromFront("batch_dim")});
    kernels(target, 0, floatOrBytes | wideIntegers, {SPACE_TO_DEPTH, DEPTH_TO_SPACE});
    const Limit keepsGrid = all({forTypes(0, quantizable, {quantizedAs(output, 0)}), centredInt16(0)});
    target.takes({SPACE_TO_BATCH_ND, BATCH_TO_SPACE_ND},
                 {typeIn(0, numbers), rankIn(0, 3, 4), keepsGrid, typeIn(1, INT32), typeIn(2, INT32)});
    target.takes({MIRROR_PAD}, {typeIn(0, numbers), keepsGrid});
    target.takes({PAD, PADV2}, {typeIn(0, numbers), rankIn(0, 0, 5),
                                advised("cut with a SLICE where it is negative",
                                        {valuesFit(1, isNotNegative, "values of 0 or more")})});
    target.takes({PADV2},
                 {forTypes(0, quantizable, {tolerated("writes no output", {quantizedAs(2, output)})})});
}

void addJoints(TargetRecord& target) {
    target.takes({CONCATENATION},
                 {typeIn(0, numbers | TypeSet{BOOL, UINT32}), fusesUpTo(Activation::NONE),
                  forTypes(0, INT8, {quantizedAs(eachInput, output)}),
                  forTypes(0, INT16,
                           {symmetric(eachInput), symmetric(output),
                            tolerated("copies the stored numbers", {quantizedAs(eachInput, output)})})});
    target.takes({PACK}, {typeIn(0, numbers | UINT32), quantizedAs(eachInput, output)});
    target.takes({UNPACK}, {typeIn(0, reals | TypeSet{INT32, BOOL}), quantizedAs(eachOutput, 0),
                            shapeFits(0, hasElements, "at least one element")});
    kernels(target, 1, numbers, {SPLIT});
    kernels(target, 0, numbers, {SPLIT_V});
    kernels(target, 0, floatOrBytes | wideIntegers | TypeSet{BOOL, STRING}, {TILE});
    target.takes({BROADCAST_TO}, {rankIn(output, 0, 8), forTypes(0, STRING, {typeIn(0, numbers | BOOL)})});
    target.takes({FILL}, {typeIn(1, wideIntegers | TypeSet{FLOAT32, FLOAT16, INT8, INT16, BOOL, STRING}),
                          rankIn(1, 0, 0), quantizedAs(output, 1), centredInt16(1)});
    target.takes({RANGE}, {typeIn(0, wideIntegers | FLOAT32), rankIn(eachInput, 0, 0)});
    target.takes({MATRIX_DIAG, MATRIX_SET_DIAG},
                 {forTypes(0, {BOOL, UINT16, FLOAT16, BFLOAT16}, {typeIn(0, numbers)}),
                  forTypes(0, {FLOAT64, UINT64, COMPLEX64, COMPLEX128},
                           {tolerated("reads the bytes as FLOAT32", {typeIn(0, numbers)})})});
}

void addPicks(TargetRecord& target) {
    constexpr TypeSet anyPlain = numbers | TypeSet{BOOL, STRING};
    target.takes({SLICE, STRIDED_SLICE}, {typeIn(0, anyPlain | UINT32), rankIn(0, 0, 5)});
    target.takes({STRIDED_SLICE}, {typeIn(1, INT32), typeIn(2, INT32), typeIn(3, INT32),
                                   where(gainsAxes, {rankIn(output, 0, 5)})});
    kernels(target, 0, wideIntegers | TypeSet{FLOAT32, FLOAT16, INT8, BOOL}, {DYNAMIC_UPDATE_SLICE});
    const Limit fromFront = advised("add the size of the dimension to the negative ones",
                                    {valuesFit(1, isNotNegative, "indices of 0 or more")});
    target.takes({GATHER}, {typeIn(0, anyPlain | INT4), forTypes(0, STRING, {rankIn(0, 1, 1)}), fromFront});
    target.takes({GATHER_ND}, {typeIn(0, anyPlain), fromFront});
    target.takes({SCATTER_ND},
                 {typeIn(0, INT32), typeIn(1, floatOrBytes | wideIntegers | BOOL), typeIn(2, INT32)});
    target.takes({SPARSE_TO_DENSE}, {typeIn(2, floatOrBytes | wideIntegers), rankIn(output, 0, 4)});
    target.takes({ONE_HOT}, {typeIn(0, wideIntegers), typeIn(2, floatOrBytes | wideIntegers | BOOL)});
    kernels(target, 0, numbers, {UNIQUE});
}

} // namespace

void addMovementLimits(TargetRecord& target) {
    for (const auto add : {addShapes, addJoints, addPicks}) {
        add(target);
    }
}

} // namespace circlet::targets::lite
