#pragma once

#include "core/model/array.h"
#include "core/model/parts.h"
#include "core/run/engine/memory.h"

namespace circlet::run {

/// A tensor while a model runs. Its bytes lie in the arena, in another value, or in a block of its own.
class Value {
public:
    Value() = default;
    /// A quantisation without a usable scale counts as none.
    explicit Value(TensorType type, Shared<Quantization> quantization = {});

    TensorType type() const { return type_; }
    const Shape& shape() const { return shape_; }
    int rank() const { return static_cast<int>(shape_.size()); }
    /// A negative axis counts from the end. These throw if there is no such axis.
    std::int64_t dim(std::int64_t axis) const { return shape_[axisIndex(axis)]; }
    std::size_t axisIndex(std::int64_t axis) const;
    /// The product of the dimensions in [first, last).
    std::int64_t extent(std::size_t first, std::size_t last) const;
    std::int64_t size() const { return size_; }
    std::size_t byteSize() const { return byteSize_; }

    const Shared<Quantization>& quantization() const { return quantization_; }
    bool isQuantized() const { return static_cast<bool>(quantization_); }
    /// Of the first channel; 1 and 0 if it is not quantised.
    float scale() const;
    std::int64_t zeroPoint() const;

    std::uint8_t* bytes() const { return bytes_; }
    /// Throws unless T is as large as an element.
    template <class T>
    T* data() const {
        checkElementSize(sizeof(T));
        return reinterpret_cast<T*>(bytes_);
    }
    template <class T>
    std::span<T> values() const {
        return {data<T>(), static_cast<std::size_t>(size_)};
    }

    /// Drops the bytes. Throws if the shape is dynamic or too large.
    void setShape(Shape shape);
    void placeAt(std::uint8_t* bytes) { bytes_ = bytes; }
    /// Bytes of its own, not yet written.
    void allocate(Shape shape, Budget& budget);
    /// Shares the array's bytes, which must then only be read.
    void hold(const Array& array);
    /// Takes the array's values: into the bytes that it has if the shape is the same, else into new ones.
    void assign(const Array& array, Budget& budget);
    void release();
    /// Shares the bytes if they are its own, so it must not be written while the result lives.
    Array sharedArray() const;
    Array copiedArray() const;

    /// The same in every run, so kernels may read it in `prepare`.
    bool constant = false;
    /// It keeps its values between runs, and kernels may write it although it is their input.
    bool variable = false;
    /// Its last writer vouches that it holds no NaN or infinity, which saves readers from looking.
    bool knownFinite = false;

private:
    void checkElementSize(std::size_t size) const;

    TensorType type_ = TensorType::FLOAT32;
    Shared<Quantization> quantization_;
    Shape shape_{0};
    std::int64_t size_ = 0;
    std::size_t byteSize_ = 0;
    std::uint8_t* bytes_ = nullptr;
    Block block_;
    Reservation reservation_;
};

} // namespace circlet::run
