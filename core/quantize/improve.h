// The method `best`: evens out channels, corrects biases and narrows ranges, each only if that measures
// better.
#pragma once

#include "core/quantize/study.h"

namespace circlet::quantizer {

/// Changes the study's model and plan, and notes the gains. Its trials must have odd samples, and the
/// observations their channels.
void improve(Study& study, const StudyOptions& options, const Observation& ofEven, Observation ofAll);

} // namespace circlet::quantizer
