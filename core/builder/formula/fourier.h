// Fourier transforms, as products with constant matrices: they suit any length, and every runtime has them.
// Complex numbers have a last dimension of 2, for the real and the imaginary part.
#pragma once

#include "core/builder/formula/value.h"

namespace circlet::formula {

struct Transform {
    /// The signal is cut to this, or filled with zeros.
    std::int64_t length = 0;
    /// Only the first half of the spectrum, from which that of a real signal follows.
    bool oneSided = false;
    bool inverse = false;
    double scale = 1;
};

/// [..., bins, 2] from [..., samples, 2], or from a real [..., samples, 1].
Value spectrum(const Value& signal, const Transform& transform);
/// The real [..., length] from the first half of its spectrum, [..., bins, 2].
Value signalOf(const Value& halfSpectrum, std::int64_t length, double scale);

} // namespace circlet::formula
