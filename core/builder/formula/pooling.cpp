// The poolings of images.h. All work is done with the channels last.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/formula/windows.h"

#include <algorithm>
#include <limits>

namespace circlet::formula {
namespace {

using build::PoolOptions;

/// Without a pooling operator each tap of the window is a slice, so their number must stay sane.
constexpr std::int64_t tapLimit = 4096;

bool followsRelu(const Value& x) {
    const Model& model = x.builder().model();
    OpId id = model.producer(x.id());
    while (id.valid() && model.opcode(id) == Opcode::TRANSPOSE) {
        id = model.producer(model.op(id).input(0));
    }
    return id.valid() && (model.opcode(id) == Opcode::RELU || model.opcode(id) == Opcode::RELU6);
}

class Pooling {
public:
    Pooling(bool average, const PoolOptions& options, const Value& x)
        : average_(average), options_(options), x_(x), dims_(x.dims()),
          window_(completed(options.window, x.rank() - 2)), declared_(window_) {
        for (std::size_t i = 0; options.ceilMode && i < options.kernel.size(); ++i) {
            roundOutputUp(i);
        }
    }

    Value result() const {
        const bool countsPadding = average_ && options_.countPadding;
        if (hasOperator() && !countsPadding && padsLikeSame(dims_, options_.kernel, window_)) {
            return poolImage(x_, Padding::SAME);
        }
        Value result = average_ ? padSpatially(x_, window_) : paddedForMaximum();
        if (hasOperator()) {
            result = poolImage(result, Padding::VALID);
        }
        for (int i = 0; i < std::ssize(options_.kernel); ++i) {
            result = hasOperator() ? result : combineTaps(result, i);
            result = average_ ? correctDivisor(result, i) : result;
        }
        return result;
    }

private:
    std::int64_t span(std::size_t i) const { return (options_.kernel[i] - 1) * window_.dilations[i] + 1; }

    /// ONE's importer takes a dynamic batch for 0 in a PADV2. Zeros do as well after a RELU, and so does the
    /// edge, which each window holds along with its padding.
    Value paddedForMaximum() const {
        if (dims_[0] != dynamicDim || !hasOperator() || !isStatic(Shape(dims_.begin() + 1, dims_.end()))) {
            return padSpatially(x_, window_, std::numeric_limits<float>::lowest());
        }
        return padSpatially(x_, window_, 0,
                            followsRelu(x_) ? build::PadMode::Constant : build::PadMode::Edge);
    }

    bool hasOperator() const {
        const bool dense = std::count(window_.dilations.begin(), window_.dilations.end(), 1) ==
                           std::ssize(window_.dilations);
        return dense && dims_.size() <= 4 &&
               (x_.type() == TensorType::FLOAT32 || x_.builder().model().tensor(x_.id()).isQuantized());
    }

    void roundOutputUp(std::size_t i) {
        const std::int64_t stride = window_.strides[i];
        if (stride == 1) {
            return;
        }
        const std::int64_t size = x_.staticDim(static_cast<std::int64_t>(i) + 1) + window_.padBefore[i];
        const std::int64_t travel = size + window_.padAfter[i] - span(i);
        const std::int64_t lastStart = travel <= 0 ? 0 : roundUp(travel, stride);
        if (lastStart < size) {
            window_.padAfter[i] += lastStart - travel;
        }
    }

    Value poolImage(const Value& x, Padding padding) const {
        const bool row = dims_.size() == 3;
        const Shape& kernel = options_.kernel;
        const Value pooled =
            emit(average_ ? Opcode::AVERAGE_POOL_2D : Opcode::MAX_POOL_2D, {row ? unsqueeze(x, 1) : x},
                 {{"padding", padding},
                  {"stride_h", row ? 1 : window_.strides[0]},
                  {"stride_w", window_.strides.back()},
                  {"filter_height", row ? 1 : kernel[0]},
                  {"filter_width", kernel.back()}});
        return row ? squeeze(pooled, {1}) : pooled;
    }

    /// Both poolings can go one dimension at a time.
    Value combineTaps(const Value& x, int i) const {
        const std::int64_t taps = options_.kernel[i];
        const std::int64_t size = x.dims()[i + 1];
        if (taps > tapLimit || (size != dynamicDim && size < span(i))) {
            fail("a pooling window of {} does not suit a dimension of {}", span(i), size);
        }
        Value result;
        for (std::int64_t tap = 0; tap < taps; ++tap) {
            const std::int64_t after = (taps - 1 - tap) * window_.dilations[i];
            const Value part = slice(x, {{i + 1, tap * window_.dilations[i], after == 0 ? INT64_MAX : -after,
                                          window_.strides[i]}});
            result = tap == 0 ? part : average_ ? result + part : maximum(result, part);
        }
        return average_ ? result * (1 / static_cast<double>(taps)) : result;
    }

    /// The average so far divides by the whole window, also where part of it must not count.
    Value correctDivisor(const Value& x, int i) const {
        const std::int64_t first = options_.countPadding ? 0 : window_.padBefore[i];
        const std::int64_t countedAfter = options_.countPadding ? declared_.padAfter[i] : 0;
        if (first == 0 && countedAfter == window_.padAfter[i]) {
            return x;
        }
        const std::int64_t end = window_.padBefore[i] + x_.staticDim(i + 1) + countedAfter;
        Array factors(x.type(), shapeAlong(i + 1, x.rank(), x.dims()[i + 1]));
        const std::int64_t taps = options_.kernel[i];
        for (std::int64_t at = 0; at < factors.size(); ++at) {
            const auto tapsBefore = [&](std::int64_t position) {
                return std::min(
                    taps, divideRoundingUp(std::max<std::int64_t>(position - at * window_.strides[i], 0),
                                           window_.dilations[i]));
            };
            const std::int64_t counted = std::max<std::int64_t>(tapsBefore(end) - tapsBefore(first), 1);
            factors.setReal(at, static_cast<double>(taps) / static_cast<double>(counted));
        }
        return x * x.constant(factors);
    }

    bool average_;
    const PoolOptions& options_;
    Value x_;
    Shape dims_;
    /// With the padding that `ceilMode` adds, which `declared_` lacks.
    Window window_;
    Window declared_;
};

} // namespace

Value pool(const Value& x, bool average, const PoolOptions& options) {
    const Shape& kernel = options.kernel;
    const auto unusable = [](std::int64_t size) { return size < 1 || size > INT32_MAX; };
    if (kernel.empty() || std::ssize(kernel) != x.rank() - 2 ||
        std::any_of(kernel.begin(), kernel.end(), unusable)) {
        fail("the pooling window {} does not suit an input of shape {}", formatList(kernel),
             formatShape(x.dims()));
    }
    const Layout layout = options.window.layout;
    return fromChannelsLast(Pooling(average, options, toChannelsLast(x, layout)).result(), layout);
}

} // namespace circlet::formula
