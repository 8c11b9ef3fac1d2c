#include "core/analysis/statistics.h"

#include "core/base/checked.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

constexpr std::int64_t partSize = 1 << 16;
constexpr std::int64_t histogramBins = 128;
constexpr std::int64_t mostChannelEntries = 1 << 16;

std::vector<double> numbersOf(const TensorValues& values, std::int64_t first, std::int64_t count,
                              bool dequantized) {
    if (values.type() != TensorType::STRING) {
        return values.reals(first, count, dequantized);
    }
    const Array strings = values.range(first, count);
    std::vector<double> lengths(count);
    for (std::int64_t index = 0; index < count; ++index) {
        lengths[index] = static_cast<double>(strings.string(index).size());
    }
    return lengths;
}

/// Two passes: the first finds the range and the mean, which the histogram and the deviation need.
class StatisticsPasses {
public:
    StatisticsPasses(const TensorValues& values, bool dequantized, const Progress& progress)
        : values_(values), dequantized_(dequantized && values.canDequantize()), progress_(progress) {}

    Statistics run() {
        result_.count = values_.size();
        if (result_.count == 0) {
            return result_;
        }
        prepareChannels();
        pass(0, &StatisticsPasses::measureRange);
        const auto finite = static_cast<double>(result_.count - result_.nans - result_.infinities);
        if (finite > 0) {
            result_.mean = static_cast<double>(sum_ / finite);
            prepareHistogram();
            pass(0.5, &StatisticsPasses::measureSpread);
            result_.deviation = static_cast<double>(std::sqrt(squares_ / finite));
        }
        return std::move(result_);
    }

private:
    void pass(double done, void (StatisticsPasses::*measure)(std::int64_t, const std::vector<double>&)) {
        for (std::int64_t first = 0; first < result_.count; first += partSize) {
            progress_.report("Reading values",
                             done + static_cast<double>(first) / static_cast<double>(result_.count) / 2);
            (this->*measure)(
                first, numbersOf(values_, first, std::min(partSize, result_.count - first), dequantized_));
        }
    }

    void prepareChannels() {
        const Shape& shape = values_.shape();
        if (!shape.empty()) {
            channelCount_ = shape[values_.channelAxis()];
            channelStride_ = stridesOf(shape)[values_.channelAxis()];
        }
        result_.channelsPerEntry = divideRoundingUp(channelCount_, mostChannelEntries);
        result_.channels.resize(divideRoundingUp(channelCount_, result_.channelsPerEntry));
    }

    void measureRange(std::int64_t first, const std::vector<double>& part) {
        for (std::int64_t index = 0; index < std::ssize(part);) {
            const std::int64_t run = (first + index) / channelStride_;
            const std::int64_t end = std::min(std::ssize(part), (run + 1) * channelStride_ - first);
            ValueRange& channel = result_.channels[run % channelCount_ / result_.channelsPerEntry];
            for (; index < end; ++index) {
                count(part[index], channel);
            }
        }
    }

    void count(double value, ValueRange& channel) {
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? result_.nans : result_.infinities);
            return;
        }
        result_.zeros += value == 0 ? 1 : 0;
        result_.range.include(value);
        channel.include(value);
        sum_ += value;
    }

    void prepareHistogram() {
        const ValueRange& range = result_.range;
        const TensorType type = values_.type();
        const bool isWhole =
            !dequantized_ && (isInteger(type) || type == TensorType::BOOL || type == TensorType::STRING);
        std::int64_t bins = histogramBins;
        result_.histogramStart = range.minimum;
        result_.binWidth = range.maximum / histogramBins - range.minimum / histogramBins;
        if (isWhole) {
            const double span = range.maximum - range.minimum + 1;
            result_.binWidth = std::ceil(span / (2 * histogramBins));
            bins = static_cast<std::int64_t>(std::ceil(span / result_.binWidth));
        }
        result_.histogram.resize(result_.binWidth > 0 ? bins : 1);
    }

    void measureSpread(std::int64_t /*first*/, const std::vector<double>& part) {
        const auto lastBin = static_cast<double>(result_.histogram.size() - 1);
        for (const double value : part) {
            if (std::isfinite(value)) {
                const double bin = lastBin > 0 ? (value - result_.histogramStart) / result_.binWidth : 0;
                ++result_.histogram[static_cast<std::size_t>(std::min(bin, lastBin))];
                const long double distance = static_cast<long double>(value) - result_.mean;
                squares_ += distance * distance;
            }
        }
    }

    const TensorValues& values_;
    bool dequantized_;
    const Progress& progress_;
    Statistics result_;
    std::int64_t channelCount_ = 1;
    std::int64_t channelStride_ = 1;
    long double sum_ = 0;
    long double squares_ = 0;
};

/// Keeps the last part that it read, which suits a walk in rising order.
class PartReader {
public:
    PartReader(const TensorValues& values, bool dequantized, std::int64_t length, const Progress& progress)
        : values_(values), dequantized_(dequantized), length_(length), progress_(progress) {}

    double at(std::int64_t index) {
        if (index < first_ || index >= first_ + std::ssize(part_)) {
            progress_.checkCancelled();
            first_ = index;
            part_ = numbersOf(values_, index, std::min(length_, values_.size() - index), dequantized_);
        }
        return part_[index - first_];
    }

private:
    const TensorValues& values_;
    bool dequantized_;
    std::int64_t length_;
    const Progress& progress_;
    std::int64_t first_ = 0;
    std::vector<double> part_;
};

} // namespace

Statistics computeStatistics(const TensorValues& values, bool dequantized, const Progress& progress) {
    return StatisticsPasses(values, dequantized, progress).run();
}

std::vector<std::string> statisticsText(const Statistics& statistics) {
    std::vector<std::string> parts{counted(statistics.count, "value")};
    if (!statistics.range.empty()) {
        parts.push_back(fmt::format("min {:.7g}", statistics.range.minimum));
        parts.push_back(fmt::format("max {:.7g}", statistics.range.maximum));
        parts.push_back(fmt::format("mean {:.5g}", statistics.mean));
        parts.push_back(fmt::format("standard deviation {:.5g}", statistics.deviation));
    }
    parts.push_back(counted(statistics.zeros, "zero"));
    parts.push_back(counted(statistics.nans, "NaN"));
    if (statistics.infinities > 0) {
        parts.push_back(counted(statistics.infinities, "infinity", "infinities"));
    }
    return parts;
}

Slice Slice::of(const Shape& shape, int rowAxis, int columnAxis, const Shape& indices) {
    if (elementCount(shape).value_or(0) == 0) {
        return {.rows = 0, .columns = 0};
    }
    const Shape strides = stridesOf(shape);
    Slice slice;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (axis == rowAxis) {
            slice.rows = shape[axis];
            slice.rowStride = strides[axis];
        } else if (axis == columnAxis) {
            slice.columns = shape[axis];
            slice.columnStride = strides[axis];
        } else {
            slice.offset += std::clamp<std::int64_t>(indices[axis], 0, shape[axis] - 1) * strides[axis];
        }
    }
    return slice;
}

HeatMap computeHeatMap(const TensorValues& values, const Slice& slice, bool dequantized, std::int64_t maxSide,
                       const Progress& progress) {
    HeatMap map{.rows = std::min(slice.rows, maxSide), .columns = std::min(slice.columns, maxSide)};
    map.cells.resize(map.rows * map.columns);
    // Walk in the order of memory, whichever axis is the inner one.
    const bool byRows = slice.rows == 1 || (slice.columns > 1 && slice.rowStride > slice.columnStride);
    const std::int64_t outerCount = byRows ? slice.rows : slice.columns;
    const std::int64_t innerCount = byRows ? slice.columns : slice.rows;
    const std::int64_t innerStride = byRows ? slice.columnStride : slice.rowStride;
    PartReader reader(values, dequantized, innerStride > 256 ? 1 : 4096, progress);
    for (std::int64_t outer = 0; outer < outerCount; ++outer) {
        for (std::int64_t inner = 0; inner < innerCount; ++inner) {
            const std::int64_t row = byRows ? outer : inner;
            const std::int64_t column = byRows ? inner : outer;
            const double value = reader.at(slice.at(row, column));
            double& cell =
                map.cells[row * map.rows / slice.rows * map.columns + column * map.columns / slice.columns];
            keepMoreExtreme(cell, value);
            if (std::isfinite(value)) {
                map.range.include(value);
            }
        }
    }
    return map;
}

} // namespace circlet
