// Operators that fold many elements into one: over axes, along an axis, or by segment.
#include "core/ops/geometry.h"
#include "core/run/engine/convert.h"
#include "core/run/engine/loops.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/lines.h"

#include <algorithm>
#include <limits>

namespace circlet::run {
namespace {

/// Each fold has `start<T>(storedType)`, which is its result for no elements, `combine` and `averages`.
template <auto Combine, int Start, bool Averages = false>
struct FoldFrom {
    static constexpr auto combine = Combine;
    static constexpr bool averages = Averages;
    template <class T>
    static T start(TensorType /*stored*/) {
        return Start;
    }
};

template <auto Combine, bool FromBelow>
struct ExtremeFold {
    static constexpr auto combine = Combine;
    static constexpr bool averages = false;
    template <class T>
    static T start(TensorType stored) {
        using Limits = std::numeric_limits<T>;
        if constexpr (Limits::has_infinity) {
            return FromBelow ? -Limits::infinity() : Limits::infinity();
        } else if constexpr (std::is_signed_v<T>) {
            // The limits of INT64 would wrap around on the way back to a narrower type.
            const IntegerRange range = rangeOf(stored);
            return FromBelow ? range.minimum : range.maximum;
        } else {
            return FromBelow ? Limits::min() : Limits::max();
        }
    }
};

using SumFold = FoldFrom<plus, 0>;
using MeanFold = FoldFrom<plus, 0, true>;
using ProductFold = FoldFrom<times, 1>;
using MaximumFold = ExtremeFold<larger, true>;
using MinimumFold = ExtremeFold<smaller, false>;

template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;

/// View 0 is the input, and view 1 the output, which stands still along the reduced axes.
Walk reductionWalk(const KernelCall& call) {
    const Shape& shape = call.input().shape();
    const std::vector<bool> reduced = axisMask(call.integers(1), shape.size());
    Shape kept = shape;
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
        kept[axis] = reduced[axis] ? 1 : kept[axis];
    }
    requireSize(call.output(), elementCount(kept).value_or(-1), "the output");
    return {shape, {stridesOf(shape), broadcastStrides(kept, shape)}};
}

/// In four strands, so that no step waits for the one before.
template <class Fold, class T>
Total<T> folded(const T* values, std::int64_t count, Total<T> start) {
    Total<T> a = start;
    Total<T> b = start;
    Total<T> c = start;
    Total<T> d = start;
    std::int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        a = Fold::combine(a, Total<T>{values[i]});
        b = Fold::combine(b, Total<T>{values[i + 1]});
        c = Fold::combine(c, Total<T>{values[i + 2]});
        d = Fold::combine(d, Total<T>{values[i + 3]});
    }
    for (; i < count; ++i) {
        a = Fold::combine(a, Total<T>{values[i]});
    }
    return Fold::combine(Fold::combine(a, b), Fold::combine(c, d));
}

template <class Fold>
void reduce(const KernelCall& call) {
    Walk walk = reductionWalk(call);
    visitNumbers(call.input(), [&]<class T>(T) {
        const auto output = call.output().values<T>();
        const auto start = Fold::template start<Total<T>>(call.asStored().output().type());
        std::vector totals(output.size(), start);
        for (const T* input = call.input().data<T>(); !walk.done(); walk.next()) {
            const T* from = input + walk.offset(0);
            Total<T>* to = totals.data() + walk.offset(1);
            if (walk.step(1) == 0) {
                *to = Fold::combine(*to, folded<Fold>(from, walk.length(), start));
            } else {
                forEachIndex(walk.length(),
                             [=](std::int64_t i) { to[i] = Fold::combine(to[i], Total<T>{from[i]}); });
            }
        }
        const std::int64_t count = call.input().size() / std::max<std::int64_t>(call.output().size(), 1);
        const bool divides = Fold::averages && (count > 0 || std::is_floating_point_v<T>);
        std::ranges::transform(totals, output.begin(), [&](Total<T> total) {
            return static_cast<T>(divides ? total / static_cast<Total<T>>(count) : total);
        });
    });
}

/// The first of equals wins.
template <class Beats>
void extremeIndex(const KernelCall& call) {
    const Lines lines(call.input(), call.integer(1));
    std::vector<std::int64_t> winners(static_cast<std::size_t>(lines.count));
    visitNumbers(call.input(), [&]<class T>(T) {
        for (std::int64_t line = 0; line < lines.count; ++line) {
            const T* values = call.input().data<T>() + lines.start(line);
            T best = lines.length > 0 ? values[0] : T{};
            for (std::int64_t i = 1; i < lines.length; ++i) {
                if (Beats()(values[i * lines.stride], best)) {
                    best = values[i * lines.stride];
                    winners[static_cast<std::size_t>(line)] = i;
                }
            }
        }
    });
    storeIntegers(winners, call.output());
}

void cumulativeSum(const KernelCall& call) {
    const Lines lines(call.input(), call.integer(1));
    const bool exclusive = call.options.flag("exclusive");
    const bool reverse = call.options.flag("reverse");
    visitNumbers(call.input(), [&]<class T>(T) {
        const T* from = call.input().data<T>();
        T* to = call.output().data<T>();
        for (std::int64_t line = 0; line < lines.count; ++line) {
            Total<T> sum = 0;
            for (std::int64_t i = 0; i < lines.length; ++i) {
                const std::int64_t at =
                    lines.start(line) + (reverse ? lines.length - 1 - i : i) * lines.stride;
                const Total<T> before = std::exchange(sum, plus(sum, Total<T>{from[at]}));
                to[at] = static_cast<T>(exclusive ? before : sum);
            }
        }
    });
}

/// A negative segment drops its row.
template <class Fold>
void foldSegments(const KernelCall& call) {
    const std::vector<std::int64_t> segments = call.integers(1);
    const Value& output = call.output();
    const std::int64_t width = output.extent(1, output.shape().size());
    requireSize(call.input(), std::ssize(segments) * width, "the data");
    visitNumbers(call.input(), [&]<class T>(T) {
        using Limits = std::numeric_limits<T>;
        std::ranges::fill(output.values<T>(),
                          std::clamp(Fold::template start<T>(call.asStored().output().type()),
                                     Limits::lowest(), Limits::max()));
        const T* row = call.input().data<T>();
        for (const std::int64_t segment : segments) {
            if (segment >= 0) {
                checkIndex(segment, output.dim(0));
                T* totals = output.data<T>() + segment * width;
                std::transform(totals, totals + width, row, totals, Fold::combine);
            }
            row += width;
        }
    });
}

void sortedSegmentSum(const KernelCall& call) {
    const std::vector<std::int64_t> segments = call.integers(1);
    if (!std::ranges::is_sorted(segments) || (!segments.empty() && segments.front() < 0)) {
        fail("the segment ids must rise from 0");
    }
    Shape shape = call.input().shape();
    shape[call.input().axisIndex(0)] = segments.empty() ? 0 : plus(segments.back(), std::int64_t{1});
    call.output().allocate(shape, call.budget());
    foldSegments<SumFold>(call);
}

} // namespace

void addReductionKernels(Registry& registry) {
    registry.add(Opcode::SUM, Operands::Numbers, reduce<SumFold>);
    registry.add(Opcode::MEAN, Operands::Numbers, reduce<MeanFold>);
    registry.add(Opcode::REDUCE_PROD, Operands::Numbers, reduce<ProductFold>);
    registry.add(Opcode::REDUCE_MAX, Operands::Numbers, reduce<MaximumFold>);
    registry.add(Opcode::REDUCE_MIN, Operands::Numbers, reduce<MinimumFold>);
    // Bool comes as 0 and 1, and every number but 0 goes back as true.
    registry.add(Opcode::REDUCE_ANY, Operands::Numbers, reduce<SumFold>);
    registry.add(Opcode::REDUCE_ALL, Operands::Numbers, reduce<ProductFold>);
    registry.add(Opcode::ARG_MAX, Operands::Numbers, extremeIndex<std::greater<>>);
    registry.add(Opcode::ARG_MIN, Operands::Numbers, extremeIndex<std::less<>>);
    registry.add(Opcode::CUMSUM, Operands::Numbers, cumulativeSum);
    registry.add(Opcode::SEGMENT_SUM, Operands::Numbers, sortedSegmentSum).sizesOutputs = true;
    registry.add(Opcode::UNSORTED_SEGMENT_SUM, Operands::Numbers, foldSegments<SumFold>);
    registry.add(Opcode::UNSORTED_SEGMENT_PROD, Operands::Numbers, foldSegments<ProductFold>);
    registry.add(Opcode::UNSORTED_SEGMENT_MAX, Operands::Numbers, foldSegments<MaximumFold>);
    registry.add(Opcode::UNSORTED_SEGMENT_MIN, Operands::Numbers, foldSegments<MinimumFold>);
}

} // namespace circlet::run
