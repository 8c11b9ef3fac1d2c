// Every conversion passes through chunks of std::int64_t or double, so that the code grows with the
// number of types and not with its square.
#include "core/run/engine/convert.h"

#include "core/base/error.h"
#include "core/model/constants.h"
#include "core/model/quantization.h"
#include "core/run/engine/loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace circlet::run {
namespace {

constexpr std::int64_t chunkSize = 512;

struct Half {
    std::uint16_t bits;
};
struct Bfloat {
    std::uint16_t bits;
};
struct Truth {
    std::uint8_t byte;
};

template <class Wide, class T>
Wide widened(T stored) {
    if constexpr (std::is_same_v<T, Half>) {
        return static_cast<Wide>(halfToFloat(stored.bits));
    } else if constexpr (std::is_same_v<T, Bfloat>) {
        return static_cast<Wide>(bfloatToFloat(stored.bits));
    } else if constexpr (std::is_same_v<T, Truth>) {
        return stored.byte != 0 ? 1 : 0;
    } else {
        return static_cast<Wide>(stored);
    }
}

template <class T>
T saturated(double value) {
    using Limits = std::numeric_limits<T>;
    if (value >= static_cast<double>(Limits::max())) {
        return Limits::max();
    }
    if (value <= static_cast<double>(Limits::min())) {
        return Limits::min();
    }
    return std::isnan(value) ? T{0} : static_cast<T>(value);
}

template <class T, class Wide>
T narrowed(Wide value) {
    if constexpr (std::is_same_v<T, Half>) {
        return {floatToHalf(static_cast<float>(value))};
    } else if constexpr (std::is_same_v<T, Bfloat>) {
        return {floatToBfloat(static_cast<float>(value))};
    } else if constexpr (std::is_same_v<T, Truth>) {
        return {static_cast<std::uint8_t>(value != 0)};
    } else if constexpr (std::is_integral_v<T> && std::is_floating_point_v<Wide>) {
        return saturated<T>(value);
    } else {
        return static_cast<T>(value);
    }
}

/// Calls `visit` with the value's elements as a typed pointer. False for a packed or an exotic type.
template <class Visit>
bool visitElements(const Value& value, Visit visit) {
    switch (value.type()) {
    case TensorType::FLOAT32: visit(value.data<float>()); break;
    case TensorType::FLOAT64: visit(value.data<double>()); break;
    case TensorType::FLOAT16: visit(value.data<Half>()); break;
    case TensorType::BFLOAT16: visit(value.data<Bfloat>()); break;
    case TensorType::BOOL: visit(value.data<Truth>()); break;
    case TensorType::INT8: visit(value.data<std::int8_t>()); break;
    case TensorType::UINT8: visit(value.data<std::uint8_t>()); break;
    case TensorType::INT16: visit(value.data<std::int16_t>()); break;
    case TensorType::UINT16: visit(value.data<std::uint16_t>()); break;
    case TensorType::INT32: visit(value.data<std::int32_t>()); break;
    case TensorType::UINT32: visit(value.data<std::uint32_t>()); break;
    case TensorType::INT64: visit(value.data<std::int64_t>()); break;
    case TensorType::UINT64: visit(value.data<std::uint64_t>()); break;
    default: return false;
    }
    return true;
}

bool isPlainType(const Value& value) {
    return visitElements(value, [](auto*) {});
}

template <class Wide>
void loadChunk(const Value& from, std::int64_t first, std::int64_t count, Wide* into) {
    visitElements(from, [&](const auto* stored) {
        for (std::int64_t i = 0; i < count; ++i) {
            into[i] = widened<Wide>(stored[first + i]);
        }
    });
}

template <class Wide>
void storeChunk(const Wide* from, std::int64_t first, std::int64_t count, const Value& to) {
    visitElements(to, [&]<class T>(T* stored) {
        for (std::int64_t i = 0; i < count; ++i) {
            stored[first + i] = narrowed<T>(from[i]);
        }
    });
}

template <class Wide, class Map>
void mapChunks(const Value& from, const Value& to, Map map) {
    std::array<Wide, chunkSize> chunk;
    for (std::int64_t first = 0; first < from.size(); first += chunkSize) {
        const std::int64_t count = std::min(chunkSize, from.size() - first);
        loadChunk(from, first, count, chunk.data());
        std::transform(chunk.data(), chunk.data() + count, chunk.data(), map);
        storeChunk(chunk.data(), first, count, to);
    }
}

void checkSameSize(std::int64_t size, const Value& to) {
    if (size != to.size()) {
        fail("{} values do not fill a tensor of shape {}", size, formatShape(to.shape()));
    }
}

void copyBytesOf(const Array& array, Value& to) {
    std::copy_n(array.block().data(), to.byteSize(), to.bytes());
}

/// Calls `visit` with the elements of a value that has one scale, and integers that a float holds exactly
/// also when counted from the zero point. False for any other.
template <class Visit>
bool visitShortSteps(const Value& value, Visit visit) {
    if (value.quantization()->scale.size() != 1 || value.zeroPoint() < INT16_MIN ||
        value.zeroPoint() > INT16_MAX) {
        return false;
    }
    switch (value.type()) {
    case TensorType::INT8: visit(value.data<std::int8_t>()); break;
    case TensorType::UINT8: visit(value.data<std::uint8_t>()); break;
    case TensorType::INT16: visit(value.data<std::int16_t>()); break;
    default: return false;
    }
    return true;
}

/// What `Grid::realOf` gives, in a form for vector instructions.
bool dequantizeQuickly(const Value& from, const Value& to) {
    return to.type() == TensorType::FLOAT32 && visitShortSteps(from, [&](const auto* stored) {
               forEachElement(from.size(), [stored, reals = to.data<float>(), scale = from.scale(),
                                            zero = static_cast<int>(from.zeroPoint())](std::int64_t i) {
                   reals[i] = static_cast<float>(stored[i] - zero) * scale;
               });
           });
}

/// Likewise for `Grid::storedOf`.
bool quantizeQuickly(const Value& from, const Value& to) {
    return from.type() == TensorType::FLOAT32 && visitShortSteps(to, [&]<class T>(T* stored) {
               forEachElement(from.size(), [stored, reals = from.data<float>(), scale = to.scale(),
                                            zero = static_cast<int>(to.zeroPoint())](std::int64_t i) {
                   // Sizes are compared as bits, since g++ makes a branch of a choice between floats.
                   const auto bits = std::bit_cast<std::int32_t>(reals[i] / scale);
                   const std::int32_t size = bits & INT32_MAX;
                   const std::int32_t number = size > std::bit_cast<std::int32_t>(INFINITY) ? 0 : size;
                   const auto limited =
                       std::bit_cast<float>(std::min(number, std::bit_cast<std::int32_t>(0x1p17F)));
                   const int rounded = (static_cast<int>(2 * limited) + 1) >> 1;
                   stored[i] = static_cast<T>(std::clamp<int>((bits < 0 ? -rounded : rounded) + zero,
                                                              std::numeric_limits<T>::min(),
                                                              std::numeric_limits<T>::max()));
               });
           });
}

bool hasOneScale(const Value& value) {
    return isPlainType(value) && value.quantization()->scale.size() == 1;
}

/// To its quantisation, a blockwise tensor is a matrix with a block in each row and a scale for each.
Array dequantized(const Value& value) {
    const Quantization& quantization = *value.quantization();
    if (quantization.details.kind != QuantizationDetails::Kind::Blockwise) {
        return dequantize(value.sharedArray(), quantization);
    }
    return dequantize(
        value.sharedArray().reshaped({std::ssize(quantization.scale), quantization.details.blockSize}),
        quantization);
}

} // namespace

void castValues(const Value& from, Value& to) {
    checkSameSize(from.size(), to);
    const bool exact = !isFloat(from.type()) && !isFloat(to.type());
    if (from.type() == to.type()) {
        std::copy_n(from.bytes(), to.byteSize(), to.bytes());
    } else if (!isPlainType(from) || !isPlainType(to)) {
        copyBytesOf(from.sharedArray().converted(to.type()), to);
    } else if (exact) {
        mapChunks<std::int64_t>(from, to, std::identity());
    } else {
        mapChunks<double>(from, to, std::identity());
    }
}

void dequantizeValues(const Value& from, Value& to) {
    checkSameSize(from.size(), to);
    if (dequantizeQuickly(from, to)) {
        return;
    }
    if (!hasOneScale(from)) {
        copyBytesOf(dequantized(from), to);
        return;
    }
    const Grid grid = Grid::of(*from.quantization());
    mapChunks<double>(from, to, [=](double stored) { return grid.realOf(stored); });
}

void quantizeValues(const Value& from, Value& to) {
    checkSameSize(from.size(), to);
    if (quantizeQuickly(from, to)) {
        return;
    }
    if (!hasOneScale(to)) {
        copyBytesOf(quantize(from.sharedArray(), to.type(), *to.quantization()), to);
        return;
    }
    const Grid grid = Grid::of(*to.quantization());
    mapChunks<double>(from, to, [grid, type = to.type()](double real) { return grid.storedOf(real, type); });
}

void convertValues(const Value& from, Value& to, Budget& budget) {
    if (!from.isQuantized() && !to.isQuantized()) {
        castValues(from, to);
    } else if (from.isQuantized() && to.type() == TensorType::FLOAT32) {
        dequantizeValues(from, to);
    } else if (from.type() == TensorType::FLOAT32) {
        quantizeValues(from, to);
    } else {
        convertValues(convertedTo(TensorType::FLOAT32, from, budget), to, budget);
    }
}

Value convertedTo(TensorType type, const Value& from, Budget& budget) {
    Value result(type);
    result.allocate(from.shape(), budget);
    convertValues(from, result, budget);
    return result;
}

std::vector<std::int64_t> integersOf(const Value& value) {
    if (isFloat(value.type()) || !isPlainType(value)) {
        return value.sharedArray().toIntegers();
    }
    std::vector<std::int64_t> numbers(static_cast<std::size_t>(value.size()));
    loadChunk(value, 0, value.size(), numbers.data());
    return numbers;
}

void storeIntegers(std::span<const std::int64_t> numbers, Value& to) {
    checkSameSize(std::ssize(numbers), to);
    if (!isPlainType(to)) {
        fail("the kernel cannot give {}", nameOf(to.type()));
    }
    storeChunk(numbers.data(), 0, to.size(), to);
}

void fillWithZero(Value& value) {
    const bool isOneByte = elementSize(value.type()) == 1;
    std::fill_n(value.bytes(), value.byteSize(),
                static_cast<std::uint8_t>(isOneByte ? value.zeroPoint() : 0));
    if (!isOneByte && value.zeroPoint() != 0) {
        const auto zero = static_cast<double>(value.zeroPoint());
        mapChunks<double>(value, value, [=](double) { return zero; });
    }
}

} // namespace circlet::run
