#include "core/builder/formula/fourier.h"

#include "core/builder/formula/layers.h"
#include "core/builder/formula/slicing.h"

#include <complex>
#include <numbers>

namespace circlet::formula {
namespace {

std::complex<double> turn(std::int64_t steps, std::int64_t length, double scale) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(steps % length) / static_cast<double>(length);
    return {scale * std::cos(angle), scale * std::sin(angle)};
}

/// The first `count` entries, or all if there are fewer, with their parts side by side.
Value leading(const Value& x, std::int64_t count) {
    if (count < 1 || x.rank() < 2 || x.staticDim(-1) > 2) {
        fail("a transform of length {} cannot take a signal of shape {}", count, formatShape(x.dims()));
    }
    return regroup(slice(x, -2, 0, std::min(count, x.staticDim(-2))), x.rank() - 2, x.rank(), {-1});
}

Value timesMatrix(const Value& rows, const std::vector<float>& matrix) {
    const std::int64_t columns = rows.dim(-1);
    return linear(
        rows,
        rows.constant(Array::of({std::ssize(matrix) / std::max<std::int64_t>(columns, 1), columns}, matrix)),
        {});
}

} // namespace

Value spectrum(const Value& signal, const Transform& transform) {
    const Value rows = leading(signal, transform.length);
    const std::int64_t parts = signal.dim(-1);
    const std::int64_t bins = transform.oneSided ? transform.length / 2 + 1 : transform.length;
    std::vector<float> matrix;
    matrix.reserve(tableSize(2 * bins * rows.dim(-1)));
    for (std::int64_t row = 0; row < 2 * bins; ++row) {
        for (std::int64_t column = 0; column < rows.dim(-1); ++column) {
            const std::int64_t steps = (transform.inverse ? 1 : -1) * (row / 2) * (column / parts);
            const auto weight = turn(steps, transform.length, transform.scale) *
                                (column % parts == 0 ? std::complex(1.0, 0.0) : std::complex(0.0, 1.0));
            matrix.push_back(static_cast<float>(row % 2 == 0 ? weight.real() : weight.imag()));
        }
    }
    return regroup(timesMatrix(rows, matrix), rows.rank() - 1, rows.rank(), {bins, 2});
}

Value signalOf(const Value& halfSpectrum, std::int64_t length, double scale) {
    const Value rows = leading(halfSpectrum, length < 1 ? length : length / 2 + 1);
    const std::int64_t parts = halfSpectrum.dim(-1);
    std::vector<float> matrix;
    matrix.reserve(tableSize(length * rows.dim(-1)));
    for (std::int64_t sample = 0; sample < length; ++sample) {
        for (std::int64_t column = 0; column < rows.dim(-1); ++column) {
            const std::int64_t bin = column / parts;
            // Every other bin stands for its mirror image too.
            const auto weight = turn(sample * bin, length, 2 * bin % length == 0 ? scale : 2 * scale);
            matrix.push_back(static_cast<float>(column % parts == 0 ? weight.real() : -weight.imag()));
        }
    }
    return timesMatrix(rows, matrix);
}

} // namespace circlet::formula
