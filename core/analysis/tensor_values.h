#pragma once

#include "core/model/array.h"
#include "core/model/model.h"
#include "core/model/quantization.h"

namespace circlet {

/// The values of a constant, read a range at a time, or of an array such as a run gives.
/// Cheap to copy, and safe to read from several threads.
class TensorValues {
public:
    TensorValues() = default;
    /// Throws an `Error` that says why, if the constant cannot be read.
    TensorValues(const Model& model, TensorId id);
    explicit TensorValues(const Array& array, Shared<Quantization> quantization = {});

    TensorType type() const { return type_; }
    const Shape& shape() const { return shape_; }
    std::int64_t size() const { return size_; }

    /// Whether it has plain scales that fit its shape.
    bool canDequantize() const { return grids_.has_value(); }
    /// The axis of its scales if it has several; otherwise the first of a constant, the last of an array.
    int channelAxis() const { return channelAxis_; }

    /// Flat. GGML elements come as FLOAT32.
    Array range(std::int64_t first, std::int64_t count) const;
    /// Not for strings. `dequantized` is ignored unless `canDequantize`.
    std::vector<double> reals(std::int64_t first, std::int64_t count, bool dequantized) const;
    /// All of it, in memory.
    Array whole(bool dequantized) const;

    /// The real value of the stored one at an index, and the nearest stored value to a real one.
    double dequantize(std::int64_t index, double stored) const;
    double quantize(std::int64_t index, double real) const;

private:
    void describe(TensorType type, Shape shape, int defaultAxis);
    Grid gridAt(std::int64_t index) const { return grids_ ? grids_->at(index) : Grid(); }

    Model model_;
    TensorId id_;
    /// Unset while the values stay in the model's file.
    std::optional<Array> array_ = Array();
    Shared<Quantization> quantization_;
    TensorType type_ = TensorType::FLOAT32;
    Shape shape_{0};
    std::int64_t size_ = 0;
    std::optional<ChannelGrids> grids_;
    int channelAxis_ = 0;
};

} // namespace circlet
