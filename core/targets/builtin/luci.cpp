// ONE's importer. What stops it is modelled in core/importer; these are the limits that it keeps quiet about.
#include "core/importer/table.h"
#include "core/targets/record.h"

namespace circlet::targets {

TargetRecord luci() {
    using enum TensorType;
    using enum BuiltinOperator;
    TargetRecord target{.name = "luci",
                        .label = "ONE's importer",
                        .description = "ONE's importer, which circle2circle and the compilers use",
                        .usesImporter = true};
    target.takesAllOf(Format::Circle);
    std::erase_if(target.operators, [](const auto& row) { return !verifier::importer::ruleFor(row.first); });
    target.takes({GATHER}, {ignores("batch_dims")});
    target.takes({RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")});
    target.takes({STRIDED_SLICE}, {ignores("offset")});
    target.takes({ADD, SUB}, {forTypes(0, INT16, {ignores("pot_scale_int16")})});
    target.takes({FULLY_CONNECTED, BATCH_MATMUL},
                 {forTypes(1, {INT8, UINT8, INT4, UINT4}, {ignores("asymmetric_quantize_inputs")})});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM}, {ignores("diagonal_recurrent_tensors")});
    target.takes({GRU}, {ignores(fusedActivationField), ignores("return_sequences")});
    // No kernel that comes after the importer takes another rank.
    target.takes({RMS_NORM}, {preferably(rankIn(0, 3, 4))});
    return target;
}

} // namespace circlet::targets
