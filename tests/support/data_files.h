// Files of data sets that Circlet reads but does not write.
#pragma once

#include "core/formats/npy.h"

namespace circlet::test {

/// As numpy.savez_compressed does. The first axis of each array is repeated `copies` times, without the
/// memory for that.
void writeCompressedNpz(const std::string& path, const std::vector<NamedArray>& arrays,
                        std::int64_t copies = 1);
/// ONE's calibration data for one input of FLOAT32, or of raw UINT8, with the samples `copies` times over.
void writeCalibrationHdf5(const std::string& path, const std::vector<Array>& samples,
                          std::int64_t copies = 1);

} // namespace circlet::test
