// Summaries of a tensor's values. They read a part at a time, so any size fits in memory.
#pragma once

#include "core/analysis/tensor_values.h"
#include "core/base/progress.h"

#include <cmath>
#include <limits>

namespace circlet {

/// Of the finite values.
struct ValueRange {
    double minimum = std::numeric_limits<double>::infinity();
    double maximum = -std::numeric_limits<double>::infinity();

    bool empty() const { return minimum > maximum; }
    void include(double value) {
        minimum = value < minimum ? value : minimum;
        maximum = value > maximum ? value : maximum;
    }
    /// Where a value lies between the ends, from 0 to 1; the middle if they are equal.
    double fractionOf(double value) const {
        return minimum < maximum ? (value / 2 - minimum / 2) / (maximum / 2 - minimum / 2) : 0.5;
    }
};

struct Statistics {
    std::int64_t count = 0;
    std::int64_t zeros = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    ValueRange range;
    double mean = 0;
    double deviation = 0;
    /// Equal bins from `histogramStart` on. Integers get bins of a whole number of values each.
    std::vector<std::int64_t> histogram;
    double histogramStart = 0;
    double binWidth = 0;
    /// Along `TensorValues::channelAxis`. Past 65,536 channels, each entry covers several.
    std::vector<ValueRange> channels;
    std::int64_t channelsPerEntry = 1;
};

/// Strings count by their lengths, and complex numbers by their real parts.
Statistics computeStatistics(const TensorValues& values, bool dequantized, const Progress& progress = {});

/// "864 values", "min -0.5", "max 0.5" and so on.
std::vector<std::string> statisticsText(const Statistics& statistics);

/// Two axes of a tensor, with an index fixed on each of the others.
struct Slice {
    std::int64_t offset = 0;
    std::int64_t rows = 1;
    std::int64_t columns = 1;
    std::int64_t rowStride = 0;
    std::int64_t columnStride = 0;

    /// An axis of -1 gives one row or one column. `indices` has an entry for every axis.
    static Slice of(const Shape& shape, int rowAxis, int columnAxis, const Shape& indices);
    std::int64_t at(std::int64_t row, std::int64_t column) const {
        return offset + row * rowStride + column * columnStride;
    }
    bool operator==(const Slice&) const = default;
};

/// A slice, made small enough to draw. Each cell keeps the value of largest magnitude among those that it
/// covers, or one that is not finite, so that an outlier never vanishes.
struct HeatMap {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::vector<double> cells;
    ValueRange range;
};

inline void keepMoreExtreme(double& cell, double value) {
    if (std::isnan(value) || std::abs(value) > std::abs(cell)) {
        cell = value;
    }
}

HeatMap computeHeatMap(const TensorValues& values, const Slice& slice, bool dequantized, std::int64_t maxSide,
                       const Progress& progress = {});

} // namespace circlet
