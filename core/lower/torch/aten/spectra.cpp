// A complex tensor is lowered as floats with a last dimension of 2.

#include "core/builder/formula/fourier.h"
#include "core/lower/torch/aten/formulas.h"

#include <cmath>

namespace circlet::lower::torch {
namespace {

bool isComplex(AtenCall& call, std::string_view name = "self") {
    return call.require(name).kind == Argument::Kind::Tensor && isComplexCode(call.meta(name).dtype);
}

/// With a last dimension of 2, or of 1 if it is real.
Value partsOf(AtenCall& call, std::string_view name = "self") {
    return isComplex(call, name) ? call.tensor(name)
                                 : unsqueeze(call.tensorAs(name, TensorType::FLOAT32), -1);
}

/// An axis that the node names, which does not count the parts.
std::int64_t axisOf(AtenCall& call, std::int64_t position) {
    return axisAmong(position, std::ssize(call.meta().dims));
}

Value realPart(const Value& z) {
    return select(z, -1, 0);
}

Value imaginaryPart(const Value& z) {
    return select(z, -1, 1);
}

double scaleOf(AtenCall& call, std::int64_t length, bool inverse) {
    // 0 for none, 1 for the root of the length, and 2 for the length.
    std::int64_t normalization = call.integer("normalization", -1);
    if (normalization < 0) {
        const std::string norm = call.text("norm", "backward");
        normalization = norm == "ortho" ? 1 : (norm == "backward") == inverse ? 2 : 0;
    }
    return std::pow(static_cast<double>(length), -0.5 * static_cast<double>(normalization));
}

Lower transforming(bool oneSided, bool inverse) {
    return [=](AtenCall& call) {
        const std::int64_t axis = axisOf(call, call.integer("dim", -1));
        const Value signal = moveAxis(partsOf(call), axis, -2);
        const std::int64_t length = call.has("n") ? call.integer("n") : signal.staticDim(-2);
        const bool backwards = !call.flag("forward", !inverse);
        const Transform transform{length, call.flag("onesided", oneSided), backwards,
                                  scaleOf(call, length, backwards)};
        return moveAxis(spectrum(signal, transform), -2, axis);
    };
}

Results lowerRealInverse(AtenCall& call) {
    const std::int64_t axis = axisOf(call, call.integer("dim", -1));
    const Value half = moveAxis(partsOf(call), axis, -2);
    const std::int64_t length =
        call.integer(call.has("n") ? "n" : "last_dim_size", 2 * (half.staticDim(-2) - 1));
    return moveAxis(signalOf(half, length, scaleOf(call, length, true)), -1, axis);
}

Results lowerStft(AtenCall& call) {
    const std::int64_t length = call.integer("n_fft");
    const std::int64_t windowLength = call.integer("win_length", length);
    const Value signal = partsOf(call);
    if (call.flag("center") || call.flag("align_to_window")) {
        call.refuse(call.flag("center") ? "center" : "align_to_window");
    }
    call.ignore({"return_complex", "pad_mode"});
    const Value window =
        call.has("window") ? call.tensor("window") : broadcastTo(signal.scalar(1), {windowLength});
    const std::int64_t margin = length - windowLength;
    const Value frames = windowsOf(signal, -2, length, call.integer("hop_length", length / 4)) *
                         unsqueeze(pad(window, {{margin / 2}, {margin - margin / 2}}), 1);
    const double scale = call.flag("normalized") ? 1 / std::sqrt(static_cast<double>(length)) : 1;
    return swapAxes(spectrum(frames, {length, call.flag("onesided", !isComplex(call)), false, scale}), -2,
                    -3);
}

Results lowerProduct(AtenCall& call) {
    const Value a = partsOf(call);
    const Value b = partsOf(call, "other");
    if (!isComplex(call) || !isComplex(call, "other")) {
        return a * b;
    }
    return stack({realPart(a) * realPart(b) - imaginaryPart(a) * imaginaryPart(b),
                  realPart(a) * imaginaryPart(b) + imaginaryPart(a) * realPart(b)},
                 -1);
}

Results lowerPermute(AtenCall& call) {
    Axes order = call.integers("dims");
    std::ranges::transform(order, order.begin(), [&](std::int64_t axis) { return axisOf(call, axis); });
    order.push_back(-1);
    return permute(call.tensor(), order);
}

/// However the node gives the new shape, the archive states it.
Results lowerReshape(AtenCall& call) {
    call.ignore({"dim", "size", "shape"});
    Sizes sizes = sizesOf(call.result().dims);
    sizes.emplace_back(2);
    return reshape(call.tensor(), sizes);
}

} // namespace

void addSpectra(Registry& registry) {
    registry.add("stft stft(complex)", lowerStft);
    registry.add("fft_rfft(complex) _fft_r2c(complex)", transforming(true, false));
    registry.add("fft_fft(complex) _fft_c2c(complex)", transforming(false, false));
    registry.add("fft_ifft(complex)", transforming(false, true));
    registry.add("fft_irfft(complex) _fft_c2r(complex)", lowerRealInverse);
    registry.add(
        "view_as_real(complex) view_as_complex(complex) clone(complex) contiguous(complex) alias(complex)",
        [](AtenCall& call) { return call.tensor(); });
    registry.add("real(complex)", [](AtenCall& call) { return realPart(call.tensor()); });
    registry.add("imag(complex)", [](AtenCall& call) { return imaginaryPart(call.tensor()); });
    registry.add("abs(complex)", [](AtenCall& call) {
        return sqrt(reduce(Opcode::SUM, square(call.tensor()), {-1}, false));
    });
    registry.add("angle(complex)", [](AtenCall& call) {
        return binary(Opcode::ATAN2, imaginaryPart(call.tensor()), realPart(call.tensor()));
    });
    registry.add("polar(complex)", [](AtenCall& call) {
        const Value angle = call.tensor("angle");
        return stack({emit(Opcode::COS, {angle}), emit(Opcode::SIN, {angle})}, -1) * partsOf(call, "abs");
    });
    registry.add("mul(complex)", lowerProduct);
    registry.add("transpose(complex)", [](AtenCall& call) {
        return swapAxes(call.tensor(), axisOf(call, call.integer("dim0")),
                        axisOf(call, call.integer("dim1")));
    });
    registry.add("permute(complex)", lowerPermute);
    registry.add("view(complex) reshape(complex) squeeze(complex) unsqueeze(complex)", lowerReshape);
}

} // namespace circlet::lower::torch
