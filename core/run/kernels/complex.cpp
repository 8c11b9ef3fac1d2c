// The Fourier transform, and what is done with its complex results.
#include "core/run/engine/walk.h"
#include "core/run/kernels/families.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <complex>

namespace circlet::run {
namespace {

using Complex = std::complex<double>;

template <class Visit>
void visitParts(const Value& value, Visit visit) {
    switch (value.type()) {
    case TensorType::COMPLEX64: visit(float{}); break;
    case TensorType::COMPLEX128: visit(double{}); break;
    default: failOnType(value);
    }
}

/// Transforms lines of one length, which start as zeros. Of a real line it gives the first half.
template <class Number>
class LineTransform {
public:
    LineTransform(std::int64_t length, Budget& budget)
        : memory_(budget, static_cast<std::uint64_t>(length) * 3 * sizeof(Complex), "a Fourier transform"),
          line_(static_cast<std::size_t>(length)), spectrum_(line_.size()) {
        fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    }

    /// The input may be shorter or longer than the line, and the output shorter.
    template <class In, class Out>
    void operator()(const In* from, std::int64_t available, Out* to, std::int64_t wanted,
                    std::int64_t stride) {
        for (std::int64_t i = 0; Number & value : line_) {
            value = i < available ? Number(from[i * stride]) : Number();
            ++i;
        }
        // Eigen does not take a single value.
        if (line_.size() == 1) {
            spectrum_[0] = line_[0];
        } else {
            fft_.fwd(spectrum_.data(), line_.data(), std::ssize(line_));
        }
        for (std::int64_t i = 0; i < wanted; ++i) {
            to[i * stride] = Out(spectrum_[static_cast<std::size_t>(i)]);
        }
    }

private:
    Reservation memory_;
    std::vector<Number> line_;
    std::vector<Complex> spectrum_;
    Eigen::FFT<double> fft_;
};

void rfft2d(const KernelCall& call) {
    const Value& input = call.input();
    const Shape lengths = call.integers(1);
    for (const std::int64_t length : lengths) {
        if (!std::has_single_bit(static_cast<std::uint64_t>(length))) {
            fail("fft_length holds {}; as in TFLite, a length must be a power of two", length);
        }
    }
    const std::int64_t height = call.output().dim(-2);
    const std::int64_t width = call.output().dim(-1);
    const std::int64_t rows = std::min(height, input.dim(-2));
    LineTransform<double> alongRows(lengths.at(1), call.budget());
    LineTransform<Complex> alongColumns(height, call.budget());
    visitFloats(input, [&]<class T>(T) {
        for (std::int64_t plane = 0; plane < call.output().size() / (height * width); ++plane) {
            std::complex<T>* result = call.output().data<std::complex<T>>() + plane * height * width;
            for (std::int64_t row = 0; row < rows; ++row) {
                call.checkCancelled();
                alongRows(input.data<T>() + (plane * input.dim(-2) + row) * input.dim(-1), input.dim(-1),
                          result + row * width, width, 1);
            }
            // A single row is its own transform.
            for (std::int64_t column = 0; column < width && (height > 1 || rows == 0); ++column) {
                call.checkCancelled();
                alongColumns(result + column, rows, result + column, height, width);
            }
        }
    });
}

/// The squares of floats cannot overflow a double, which saves most of the time of `std::abs`.
template <class T>
T magnitudeOf(std::complex<T> z) {
    const double squares = double{z.real()} * z.real() + double{z.imag()} * z.imag();
    return std::is_same_v<T, float> && std::isfinite(squares) ? static_cast<T>(std::sqrt(squares))
                                                              : std::abs(z);
}

void complexPart(const KernelCall& call) {
    requireSize(call.output(), call.input().size(), "the output");
    visitParts(call.input(), [&]<class T>(T) {
        std::ranges::transform(call.input().values<std::complex<T>>(), call.output().data<T>(),
                               [&](std::complex<T> z) {
                                   return call.opcode == Opcode::REAL
                                              ? z.real()
                                              : (call.opcode == Opcode::IMAG ? z.imag() : magnitudeOf(z));
                               });
    });
}

class ComplexArithmetic final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        return isComplex(call.output().type()) && call.activation() == Activation::NONE;
    }

    void invoke(const KernelCall& call) override {
        visitParts(call.output(), [&]<class T>(T) {
            using Number = std::complex<T>;
            combineElements<Number>(call.input(0), call.input(1), call.output(),
                                    [&](Number a, Number b) { return Number(combined(call.opcode, a, b)); });
        });
    }

private:
    static Complex combined(Opcode opcode, Complex a, Complex b) {
        switch (opcode) {
        case Opcode::ADD: return a + b;
        case Opcode::SUB: return a - b;
        case Opcode::MUL: return a * b;
        default: break;
        }
        return a / b;
    }
};

} // namespace

void addComplexKernels(Registry& registry) {
    registry.add(Opcode::RFFT2D, Operands::Numbers, rfft2d);
    for (const Opcode opcode : {Opcode::REAL, Opcode::IMAG, Opcode::COMPLEX_ABS}) {
        registry.add(opcode, Operands::Stored, complexPart);
    }
    for (const Opcode opcode : {Opcode::ADD, Opcode::SUB, Opcode::MUL, Opcode::DIV}) {
        registry.addReference(opcode, makeKernel<ComplexArithmetic>);
    }
}

} // namespace circlet::run
