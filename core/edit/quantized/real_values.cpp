#include "core/edit/quantized/real_values.h"

#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/kernels.h"
#include "core/model/constants.h"
#include "core/syntax/values.h"

namespace circlet::quantized {
namespace {

/// Rounding to 8 bits stays below this share of the largest value, so more is worth a note.
constexpr double notableError = 0.01;

/// What the readers of a constant make of it.
struct Readers {
    bool asWeights = false;
    bool asQuantizedData = false;
    /// Other tensors have to agree with its scale, so a finer one gains nothing.
    bool tieScale = false;
    /// We could not make them follow a new scale.
    bool fixScale = false;
    /// The dimension of the output channels, if it is a convolution's filter.
    std::optional<int> channelAxis;
    /// If it is a quantised operator's bias.
    bool asQuantizedBias = false;
};

Readers readersOf(const Model& model, TensorId id) {
    Readers readers{.tieScale = model.isOutput(id) || model.consumers(id).empty()};
    for (const Use& use : model.consumers(id)) {
        const OperatorDefinition* definition = findDefinition(model, use.op);
        const Operand* operand =
            definition != nullptr ? definition->input(static_cast<std::size_t>(use.slot)) : nullptr;
        if (operand == nullptr || hasHiddenDemands(definition)) {
            readers.fixScale = true;
            continue;
        }
        const bool isFilter = operand->role == Role::Weights && !operand->sharesType;
        readers.asWeights |= isFilter;
        readers.tieScale |= operand->role == Role::Bias || sharesGrid(*definition);
        readers.asQuantizedBias |= operand->role == Role::Bias && accumulatorOf(model, use.op).has_value();
        for (const std::size_t slot : dataSlots(*definition, model.op(use.op))) {
            readers.asQuantizedData |=
                !operand->isIndex() && quantizedEncodingOf(model, model.op(use.op).input(slot)).has_value();
        }
        if (isFilter && definition->family == Family::Convolution && model.tensor(id).shape.size() == 4) {
            readers.channelAxis = definition->quantization.weightAxis;
        }
    }
    return readers;
}

/// How one channel's values fare on a grid.
struct ChannelFit {
    /// Of the finite values, and 0.
    Range range;
    std::int64_t clipped = 0;
    /// Of the values that are not clipped.
    double largestError = 0;

    double largest() const { return std::max(-range.lowest, range.highest); }
};

std::vector<ChannelFit> fitsOf(const Array& real, TensorType type, const ChannelGrids& grids) {
    const auto first = static_cast<double>(rangeOf(type).minimum);
    const auto last = static_cast<double>(rangeOf(type).maximum);
    std::vector<ChannelFit> fits(grids.size());
    for (std::int64_t i = 0; i < real.size(); ++i) {
        const double value = real.real(i);
        if (std::isnan(value)) {
            fail("value {} is NaN, which a quantised tensor cannot hold", i);
        }
        const std::size_t channel = grids.channelOf(i);
        ChannelFit& fit = fits[channel];
        fit.range = std::isfinite(value) ? fit.range.united({value, value}) : fit.range;
        if (const double stored = grids[channel].storedOf(value, type); stored < first || stored > last) {
            ++fit.clipped;
        } else {
            fit.largestError = std::max(fit.largestError, std::abs(grids[channel].realOf(stored) - value));
        }
    }
    return fits;
}

/// As many grids as the shape has channels along the axis, all alike.
Quantization repeated(const Grid& grid, const Shape& shape, std::optional<int> axis) {
    const auto count = static_cast<std::size_t>(axis ? std::max<std::int64_t>(shape[*axis], 1) : 1);
    return {.scale = std::vector(count, grid.scale),
            .zeroPoint = std::vector(count, grid.zeroPoint),
            .quantizedDimension = axis.value_or(0)};
}

struct Scheme {
    TensorType type;
    bool symmetric;
    /// Whether a scale that holds its channel is kept, however coarse.
    bool keepsCoarse;
};

/// `quantization`, with a new grid for each channel that needs one.
Quantization refitted(Quantization quantization, const Array& real, const Scheme& scheme) {
    const ChannelGrids grids(quantization, real.shape());
    const std::vector<ChannelFit> fits = fitsOf(real, scheme.type, grids);
    for (std::size_t channel = 0; channel < fits.size(); ++channel) {
        const ChannelFit& fit = fits[channel];
        const Grid best = Grid::covering(fit.range.lowest, fit.range.highest, scheme.type, scheme.symmetric);
        const bool isCoarse = !scheme.keepsCoarse && fit.largestError > best.scale;
        if (fit.largest() > 0 && (fit.clipped > 0 || isCoarse)) {
            quantization.zeroPoint.resize(fits.size(), grids[0].zeroPoint);
            quantization.scale[channel] = best.scale;
            quantization.zeroPoint[channel] = best.zeroPoint;
            quantization.min.clear();
            quantization.max.clear();
        }
    }
    return quantization;
}

bool isSigned(TensorType type) {
    return rangeOf(type).minimum < 0;
}

std::optional<int> scaleAxisOf(const Quantization& quantization, const Shape& shape) {
    if (quantization.scale.size() < 2) {
        return std::nullopt;
    }
    return shape.size() == 1 ? 0 : normalizedAxis(quantization.quantizedDimension, shape.size());
}

bool isCentred(const Quantization& quantization) {
    return std::ranges::all_of(quantization.zeroPoint, [](std::int64_t zero) { return zero == 0; });
}

Array convertedWithNote(EditCall& call, const Array& values, TensorType type) {
    if (values.type() != type && !values.fitsExactly(type)) {
        call.addNote(
            fmt::format("{} cannot hold every value exactly, so some were rounded or clipped", nameOf(type)));
    }
    return values.converted(type);
}

void noteLosses(EditCall& call, const Tensor& tensor, const Array& real) {
    const ChannelGrids grids(*tensor.quantization, real.shape());
    ChannelFit whole;
    for (const ChannelFit& fit : fitsOf(real, tensor.type, grids)) {
        whole = {whole.range.united(fit.range), whole.clipped + fit.clipped,
                 std::max(whole.largestError, fit.largestError)};
    }
    if (whole.clipped > 0) {
        Range held;
        for (std::size_t channel = 0; channel < grids.size(); ++channel) {
            held = held.united(Encoding{tensor.type, grids[channel]}.range());
        }
        call.addNote(fmt::format("{} clipped {} of its {}: they span {}, and it holds no more than {}",
                                 script::shown(tensor.name), formatCount(whole.clipped),
                                 counted(real.size(), "value"), whole.range.text(), held.text()));
    } else if (whole.largestError > notableError * whole.largest()) {
        call.addNote(fmt::format("the scale of {} rounds its values by up to {:.3g}",
                                 script::shown(tensor.name), whole.largestError));
    }
}

std::string scalesText(const Quantization& quantization) {
    const auto [finest, coarsest] = std::ranges::minmax(quantization.scale);
    return finest == coarsest ? fmt::format("the scale {:.4g}", finest)
                              : "scales from " + Range{finest, coarsest}.text();
}

/// The stored numbers, if the other type holds them and their zero points, at most shifted by its sign.
bool castStoredNumbers(Editor& editor, TensorId id, TensorType type) {
    const Tensor tensor = editor.model().tensor(id);
    const Array stored = valuesOf(editor.model(), id);
    const std::vector<std::int64_t>& zeros = tensor.quantization->zeroPoint;
    const bool zerosFit = elementSize(type) > 1 ? isCentred(*tensor.quantization)
                                                : Array::of({std::ssize(zeros)}, zeros).fitsExactly(type);
    if (zerosFit && stored.fitsExactly(type)) {
        storeValues(editor, id, stored.converted(type));
        return true;
    }
    if (elementSize(type) != 1 || elementSize(tensor.type) != 1) {
        return false;
    }
    const std::int64_t shift = rangeOf(type).minimum - rangeOf(tensor.type).minimum;
    const auto shifted = [&](std::vector<std::int64_t> numbers) {
        std::ranges::for_each(numbers, [&](std::int64_t& number) { number += shift; });
        return numbers;
    };
    storeValues(editor, id, Array::ofIntegers(type, stored.shape(), shifted(stored.toIntegers())));
    editor.changeTensor(id, [&](Tensor& edited) { edited.quantization.edit().zeroPoint = shifted(zeros); });
    return true;
}

} // namespace

Array realValuesOf(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    return storesQuantized(tensor) ? dequantize(valuesOf(model, id), *tensor.quantization)
                                   : valuesOf(model, id);
}

void storeAtGivenScales(EditCall& call, TensorId id, const Array& real) {
    const Tensor tensor = call.model().tensor(id);
    if (!storesQuantized(tensor)) {
        storeValues(call.editor(), id, convertedWithNote(call, real, tensor.type));
        return;
    }
    noteLosses(call, tensor, real);
    storeValues(call.editor(), id, quantize(real, tensor.type, *tensor.quantization));
}

void storeRealValues(EditCall& call, TensorId id, const Array& real) {
    const Tensor tensor = call.model().tensor(id);
    if (const Readers readers = readersOf(call.model(), id); storesQuantized(tensor) && !readers.fixScale) {
        const Quantization& old = *tensor.quantization;
        const bool symmetric = elementSize(tensor.type) > 1 || (isSigned(tensor.type) && isCentred(old));
        const Quantization chosen =
            refitted(ChannelGrids::whyUnfit(old, real.shape())
                         ? repeated(Grid::of(old), real.shape(), scaleAxisOf(old, real.shape()))
                         : old,
                     real, {tensor.type, symmetric, readers.tieScale});
        if (chosen != old) {
            call.editor().changeTensor(id, [&](Tensor& edited) { edited.quantization = chosen; });
        }
        // A bias gets its scale from its operator, once the line has run.
        if (chosen != old && !readers.asQuantizedBias) {
            call.addNote(fmt::format("{} has {} now, to suit its new values", script::shown(tensor.name),
                                     scalesText(chosen)));
        }
    }
    storeAtGivenScales(call, id, real);
}

void storeAtNewScales(Editor& editor, TensorId id, const Array& real, TensorType type) {
    const Tensor tensor = editor.model().tensor(id);
    const Readers readers = readersOf(editor.model(), id);
    const bool symmetric = elementSize(type) > 1 || (isSigned(type) && readers.asWeights);
    // Kernels for UINT8 take one scale, and some for the other types insist on one for each channel.
    const std::optional<int> axis = storesQuantized(tensor) ? scaleAxisOf(*tensor.quantization, real.shape())
                                    : isSigned(type)        ? readers.channelAxis
                                                            : std::nullopt;
    const Grid start = Grid::covering(0, 1, type, symmetric);
    const Quantization chosen = refitted(repeated(start, real.shape(), axis), real, {type, symmetric, false});
    storeValues(editor, id, quantize(real, type, chosen));
    editor.changeTensor(id, [&](Tensor& edited) { edited.quantization = chosen; });
}

void castValues(EditCall& call, TensorId id, TensorType type) {
    const Tensor tensor = call.model().tensor(id);
    const bool wasQuantized = storesQuantized(tensor);
    if (tensor.type == type ||
        (wasQuantized && isInteger(type) && castStoredNumbers(call.editor(), id, type))) {
        return;
    }
    const Array real = realValuesOf(call.model(), id);
    const Readers readers = readersOf(call.model(), id);
    const bool needsScale =
        readers.asQuantizedBias || (elementSize(type) <= 2 && (readers.asWeights || readers.asQuantizedData));
    if (isInteger(type) && (wasQuantized || (isFloat(tensor.type) && needsScale))) {
        storeAtNewScales(call.editor(), id, real, type);
        const Tensor& edited = call.model().tensor(id);
        if (!readers.asQuantizedBias) {
            call.addNote(fmt::format("{} has {} now, to keep its values in {}", script::shown(tensor.name),
                                     scalesText(*edited.quantization), nameOf(type)));
        }
        noteLosses(call, edited, real);
        return;
    }
    storeValues(call.editor(), id, convertedWithNote(call, real, type));
    if (wasQuantized) {
        call.editor().changeTensor(id, [](Tensor& edited) { edited.quantization = {}; });
    }
}

} // namespace circlet::quantized
