#pragma once

#include "core/base/block.h"
#include "core/model/element_type.h"
#include "core/model/shape.h"

namespace [[gnu::visibility("default")]] circlet {

/// The values of a tensor, in memory: dense, row-major and encoded as in a Circle buffer. Constants,
/// `.npy` files and the results of a run are all arrays. Copies share the bytes until one is written.
/// Every access is checked, and throws an `Error` on a bad index or a type that has no such reading.
class Array {
public:
    /// FLOAT32 with no elements.
    Array() = default;
    /// Zeros, or empty strings.
    Array(TensorType type, Shape shape);
    /// Throws unless the bytes are what this type and shape need.
    Array(TensorType type, Shape shape, Block bytes);

    template <class T>
    static Array of(Shape shape, const std::vector<T>& values) {
        const ByteSpan bytes(reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T));
        return {tensorTypeOf<T>(), std::move(shape), Block::copyOf(bytes)};
    }
    /// These two convert as `setInteger` and `setReal` do.
    static Array ofIntegers(TensorType type, Shape shape, const std::vector<std::int64_t>& values);
    static Array ofReals(TensorType type, Shape shape, const std::vector<double>& values);
    static Array ofStrings(Shape shape, const std::vector<std::string>& values);
    static Array filled(TensorType type, Shape shape, double value);

    TensorType type() const { return type_; }
    const Shape& shape() const { return shape_; }
    /// In elements.
    std::int64_t size() const { return size_; }
    const Block& block() const { return bytes_; }

    /// T must be as large as an element: std::uint16_t gives the bits of FLOAT16.
    template <class T>
    std::span<const T> values() const {
        checkElementSize(sizeof(T));
        return {reinterpret_cast<const T*>(bytes_.data()), static_cast<std::size_t>(size_)};
    }
    template <class T>
    std::span<T> mutableValues() {
        checkElementSize(sizeof(T));
        return {reinterpret_cast<T*>(bytes_.mutableBytes().data()), static_cast<std::size_t>(size_)};
    }

    /// Any numeric type: packed and GGML elements are decoded, and a complex one gives its real part.
    double real(std::int64_t index) const;
    /// Exact for the integer types. A float is truncated and saturated, and NaN gives 0.
    std::int64_t integer(std::int64_t index) const;
    std::string_view string(std::int64_t index) const;
    std::vector<std::int64_t> toIntegers() const;
    std::vector<float> toFloats() const;
    std::vector<double> toDoubles() const;

    /// These throw if an integer type cannot hold the value exactly; float types round.
    void setInteger(std::int64_t index, std::int64_t value);
    void setReal(std::int64_t index, double value);

    /// One element as people read and type it. Floats read back to the same bits.
    std::string text(std::int64_t index) const;
    void setText(std::int64_t index, std::string_view text);

    /// The same bytes under another shape with as many elements.
    Array reshaped(Shape shape) const;
    /// The nearest values in another numeric type: rounded and saturated.
    Array converted(TensorType type) const;
    /// Whether `converted` would keep every value.
    bool fitsExactly(TensorType type) const;
    /// Dimension i of the result is dimension `permutation[i]` of this.
    Array transposed(const std::vector<std::int64_t>& permutation) const;
    /// A dense copy of the view that starts at element `offset` and steps by `strides`, which may be 0
    /// or negative. Slicing, broadcasting and reversing are all such views.
    Array strided(Shape shape, const Shape& strides, std::int64_t offset = 0) const;

    /// Type, shape and bytes.
    bool operator==(const Array& other) const = default;

private:
    void checkElementSize(std::size_t size) const;
    void checkIndex(std::int64_t index) const;

    TensorType type_ = TensorType::FLOAT32;
    Shape shape_{0};
    std::int64_t size_ = 0;
    Block bytes_;
};

/// "[1, 2, 3]", flat, ending in an ellipsis after `limit` elements.
std::string formatValues(const Array& array, std::int64_t limit = 16);

} // namespace circlet
