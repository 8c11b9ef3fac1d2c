// What the kernels of TFLite 2.19.1 ask, by family. Each function adds its operators' limits to a record.
#pragma once

#include "core/targets/kernel_limits.h"

namespace circlet::targets::lite {

void addArithmeticLimits(TargetRecord& target);
void addLayerLimits(TargetRecord& target);
void addMovementLimits(TargetRecord& target);

} // namespace circlet::targets::lite
