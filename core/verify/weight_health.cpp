// What the values of the constants say about a model. One pass over a constant sorts its real values by their
// binary exponent. An outlier is then a thin top of that histogram above a wide gap, which needs no second
// pass and, unlike a multiple of the deviation, is not hidden by the outlier's own size.
#include "core/verify/weight_health.h"

#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"
#include "core/model/quantization.h"
#include "core/ops/definition.h"
#include "core/ops/rules/scales.h"
#include "core/verify/verify.h"

#include <array>
#include <bit>
#include <cmath>

namespace circlet {
namespace {

using verifier::labelOf;
using verifier::Problems;

/// Fewer values are zero, alike or far apart by design.
constexpr std::int64_t fewestJudged = 8;
/// In powers of two: an outlier is over 256 times as large as the rest.
constexpr std::size_t outlierGap = 9;
/// At most one value in so many is an outlier.
constexpr std::int64_t valuesPerOutlier = 100;

/// How a layer reads a constant as its learnt weights.
struct WeightUse {
    bool isWeights = false;
    /// The one that runs over the layer's output channels.
    std::optional<int> axis;
};

/// Also behind a DEQUANTIZE or a DENSIFY, or both, which is how FLOAT16 and sparse weights are stored.
WeightUse weightUseOf(const Model& model, TensorId id, int unpackingsLeft = 2) {
    for (const Use& use : model.consumers(id)) {
        const OperatorDefinition* definition = findDefinition(model, use.op);
        const Operand* operand =
            definition == nullptr ? nullptr : definition->input(static_cast<std::size_t>(use.slot));
        if (operand != nullptr && operand->role == Role::Weights) {
            return {true, definition->quantization.weightAxis};
        }
        const Opcode opcode = model.opcode(use.op);
        if (unpackingsLeft > 0 && (opcode == Opcode::DEQUANTIZE || opcode == Opcode::DENSIFY)) {
            return weightUseOf(model, model.op(use.op).output(), unpackingsLeft - 1);
        }
    }
    return {};
}

struct Census {
    struct Magnitudes {
        std::int64_t count = 0;
        float largest = 0;
        std::int64_t largestAt = 0;
    };

    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    std::int64_t firstNonFinite = -1;
    /// The finite values that are not zero, by the exponent of a FLOAT32. Denormals have 0.
    std::array<Magnitudes, 255> byExponent{};
    float first = 0;
    bool allAlike = true;
    /// By channel: whether it has a value that is not zero.
    std::vector<bool> alive;

    std::int64_t nonZeros() const {
        std::int64_t sum = 0;
        for (const Magnitudes& magnitudes : byExponent) {
            sum += magnitudes.count;
        }
        return sum;
    }

    void count(float value, std::int64_t index) {
        first = index == 0 ? value : first;
        allAlike = allAlike && value == first;
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? nans : infinities);
            firstNonFinite = firstNonFinite < 0 ? index : firstNonFinite;
        } else if (value != 0) {
            Magnitudes& magnitudes = byExponent[std::bit_cast<std::uint32_t>(value) >> 23 & 0xFF];
            ++magnitudes.count;
            if (std::abs(value) > std::abs(magnitudes.largest)) {
                magnitudes.largest = value;
                magnitudes.largestAt = index;
            }
        }
    }
};

bool hasPlainScales(const Tensor& tensor) {
    return tensor.isQuantized() && isInteger(tensor.type) &&
           tensor.quantization->details.kind == QuantizationDetails::Kind::None &&
           !ChannelGrids::whyUnfit(*tensor.quantization, tensor.shape);
}

std::vector<float> realValues(const Array& stored, std::int64_t offset,
                              const std::optional<ChannelGrids>& grids) {
    if (stored.type() == TensorType::FLOAT64) {
        // One that is too large for a float is still no infinity.
        constexpr double largest = std::numeric_limits<float>::max();
        std::vector<float> values;
        for (const double value : stored.values<double>()) {
            values.push_back(
                static_cast<float>(std::isfinite(value) ? std::clamp(value, -largest, largest) : value));
        }
        return values;
    }
    std::vector<float> values = stored.toFloats();
    for (std::size_t index = 0; grids && index < values.size(); ++index) {
        values[index] = grids->at(offset + static_cast<std::int64_t>(index)).realOf(values[index]);
    }
    return values;
}

/// In pieces, so that memory stays small and a cancellation is soon heard.
Census takeCensus(const Model& model, TensorId id, std::optional<int> axis, const Progress& progress) {
    const Tensor& tensor = model.tensor(id);
    const std::int64_t size = elementCount(tensor.shape).value_or(0);
    const std::int64_t piece = tensor.sparsity ? size : std::int64_t{1} << 20;
    const auto grids = hasPlainScales(tensor)
                           ? std::optional(ChannelGrids(*tensor.quantization, tensor.shape))
                           : std::nullopt;
    const std::int64_t stride = axis ? stridesOf(tensor.shape)[*axis] : size;
    Census census;
    census.alive.resize(axis && size > 0 ? tensor.shape[*axis] : 1);
    std::size_t channel = 0;
    std::int64_t leftInRun = stride;
    for (std::int64_t index = 0; index < size;) {
        progress.checkCancelled();
        for (const float value :
             realValues(readConstantRange(model, id, index, std::min(piece, size - index)), index, grids)) {
            census.count(value, index++);
            if (value != 0 && !census.alive[channel]) {
                census.alive[channel] = true;
            }
            if (--leftInRun == 0) {
                leftInRun = stride;
                channel = channel + 1 == census.alive.size() ? 0 : channel + 1;
            }
        }
    }
    return census;
}

class ConstantReport {
public:
    ConstantReport(const Model& model, TensorId id, Census census, Problems& problems)
        : model_(model), id_(id), census_(std::move(census)), problems_(problems) {}

    void write(bool isWeights) {
        const std::int64_t size = elementCount(model_.tensor(id_).shape).value_or(0);
        if (census_.firstNonFinite >= 0) {
            reportNonFinite();
        } else if (isWeights && size >= fewestJudged && census_.allAlike) {
            reportAlike(size);
        } else if (isWeights && size >= fewestJudged) {
            reportDeadChannels();
        }
        reportOutliers();
        if (const std::int64_t denormals = census_.byExponent[0].count;
            denormals > 0 && model_.tensor(id_).type == TensorType::FLOAT32) {
            problems_.note(Code::DENORMAL_WEIGHTS, place(), "{} holds {}", label(),
                           counted(denormals, "denormal number"));
        }
    }

private:
    Place place() const { return verifier::placeOf(model_, id_, "values"); }
    std::string label() const { return labelOf(model_, id_); }

    void reportNonFinite() {
        std::vector<std::string> parts;
        if (census_.nans > 0) {
            parts.push_back(counted(census_.nans, "NaN"));
        }
        if (census_.infinities > 0) {
            parts.push_back(counted(census_.infinities, "infinity", "infinities"));
        }
        const std::string what = joined(parts, " and ");
        verifier::setValues(problems_.warning(Code::NON_FINITE_WEIGHTS, place(),
                                              "{} holds {}, the first at element {}", label(), what,
                                              census_.firstNonFinite),
                            what, "finite values");
    }

    void reportAlike(std::int64_t size) {
        if (census_.first == 0) {
            problems_.note(Code::ZERO_WEIGHTS, place(), "all {} weights of {} are zero", formatCount(size),
                           label());
        } else {
            problems_.note(Code::CONSTANT_WEIGHTS, place(), "all {} weights of {} are {}", formatCount(size),
                           label(), formatNumber(census_.first));
        }
    }

    void reportDeadChannels() {
        const std::vector<bool>& alive = census_.alive;
        if (const std::int64_t dead = std::count(alive.begin(), alive.end(), false); dead > 0) {
            problems_.note(Code::DEAD_CHANNELS, place(),
                           "{} has only zeros for {} of its {} output channels, the first being {}", label(),
                           formatCount(dead), formatCount(std::ssize(alive)),
                           std::find(alive.begin(), alive.end(), false) - alive.begin());
        }
    }

    void reportOutliers() {
        const std::int64_t nonZeros = census_.nonZeros();
        const std::int64_t mostOutliers =
            nonZeros < fewestJudged ? 0 : std::max<std::int64_t>(nonZeros / valuesPerOutlier, 1);
        const Census::Magnitudes* top = nullptr;
        std::int64_t above = 0;
        std::size_t lowestAbove = 0;
        for (std::size_t exponent = census_.byExponent.size(); exponent-- > 0 && above <= mostOutliers;) {
            const Census::Magnitudes& here = census_.byExponent[exponent];
            if (here.count == 0) {
                continue;
            }
            if (top != nullptr && lowestAbove - exponent >= outlierGap) {
                problems_.note(Code::WEIGHT_OUTLIER, place(),
                               "{} holds {:.4g} at element {}{}, while the others are within ±{:.4g}",
                               label(), top->largest, top->largestAt,
                               above > 1 ? " and " + counted(above - 1, "more outlier") : "",
                               std::abs(here.largest));
                return;
            }
            top = top == nullptr ? &here : top;
            above += here.count;
            lowestAbove = exponent;
        }
    }

    const Model& model_;
    TensorId id_;
    Census census_;
    Problems& problems_;
};

} // namespace

std::vector<Diagnostic> checkWeightHealth(const Model& model, const Progress& progress) {
    std::vector<Diagnostic> diagnostics;
    Problems problems(diagnostics);
    double done = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            const Tensor& tensor = model.tensor(id);
            ++done;
            if (!model.isConstant(id) ||
                !(isFloat(tensor.type) || isGgml(tensor.type) || hasPlainScales(tensor)) ||
                whyUnreadable(model, id)) {
                continue;
            }
            progress.report("Checking weights", done / static_cast<double>(model.tensorCount()));
            const WeightUse use = weightUseOf(model, id);
            const std::optional<int> axis =
                use.axis ? normalizedAxis(*use.axis, tensor.shape.size()) : std::nullopt;
            ConstantReport(model, id, takeCensus(model, id, axis, progress), problems).write(use.isWeights);
        }
        for (const OpId id : model.operators(subgraph)) {
            std::ranges::move(ops::checkBiasesInFile(model, id), std::back_inserter(diagnostics));
        }
    }
    std::ranges::stable_sort(diagnostics, std::greater(), &Diagnostic::severity);
    return diagnostics;
}

std::vector<Diagnostic> checkWeights(const Model& model, const Progress& progress) {
    std::vector<Diagnostic> diagnostics = checkWeightHealth(model, progress);
    std::erase_if(diagnostics,
                  [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Note; });
    return diagnostics;
}

} // namespace circlet
