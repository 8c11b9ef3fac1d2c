// Calls that reshape, rearrange, pick and reduce. elementwise.h states the conventions.
#pragma once

#include "core/builder/builder.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

using Axes = std::vector<std::int64_t>;

/// The size of a dimension that may be known only in a run. It costs operators only where it is used.
struct Size {
    Size(std::int64_t known) : value(known) {}
    /// Dimension `axis` of a tensor, or the one value of an integer tensor if there is no axis.
    Size(TensorId from, std::optional<int> along) : source(from), axis(along) {}

    /// `dynamicDim` unless it is known.
    std::int64_t value = dynamicDim;
    TensorId source;
    std::optional<int> axis;
};
using Sizes = std::vector<Size>;

Sizes sizesOf(const Builder& b, TensorId x);
/// As an INT32 vector, which is a constant if all are known.
TensorId sizesTensor(Builder& b, const Sizes& sizes);
Size product(Builder& b, std::span<const Size> sizes);
/// In [0, rank); throws if it is out of range.
int axisOf(const Builder& b, TensorId x, std::int64_t axis);

/// A constant if the shape is static.
TensorId shape(Builder& b, TensorId x, TensorType type = TensorType::INT64, TensorId output = {});
/// One -1 takes the rest. A 0 copies the input's size at that position, unless `allowZero`.
TensorId reshape(Builder& b, TensorId x, const Shape& shape, bool allowZero = false, TensorId output = {});
/// To exactly these sizes. With at most one unknown, the shape is a constant with a -1 in it.
TensorId reshapeTo(Builder& b, TensorId x, const Sizes& sizes, TensorId output = {});
/// To rank 2: the dimensions before `axis`, and those from it on.
TensorId flatten(Builder& b, TensorId x, std::int64_t axis = 1, TensorId output = {});
/// No axes: every dimension of size 1.
TensorId squeeze(Builder& b, TensorId x, const Axes& axes = {}, TensorId output = {});
/// The axes are positions in the output.
TensorId unsqueeze(Builder& b, TensorId x, const Axes& axes, TensorId output = {});
/// An empty permutation reverses the dimensions.
TensorId transpose(Builder& b, TensorId x, const Axes& permutation = {}, TensorId output = {});
TensorId moveAxis(Builder& b, TensorId x, std::int64_t from, std::int64_t to, TensorId output = {});
/// To the broadcast of the input's shape and these sizes.
TensorId expand(Builder& b, TensorId x, const Sizes& sizes, TensorId output = {});

enum class BlockOrder : std::uint8_t { DepthColumnRow, ColumnRowDepth };
/// NCHW. The orders are ONNX's DCR and CRD; PyTorch's pixel shuffle is the second.
TensorId depthToSpace(Builder& b, TensorId x, std::int64_t blockSize,
                      BlockOrder order = BlockOrder::DepthColumnRow, TensorId output = {});

/// Inputs with nothing along the axis, and empty vectors, are left out.
TensorId concat(Builder& b, const std::vector<TensorId>& inputs, std::int64_t axis, TensorId output = {});
std::vector<TensorId> split(Builder& b, TensorId x, std::int64_t axis, const Shape& sizes,
                            const std::vector<TensorId>& outputs = {});
/// If the size does not divide, the last piece is the smaller.
std::vector<TensorId> splitEvenly(Builder& b, TensorId x, std::int64_t axis, std::int64_t count,
                                  const std::vector<TensorId>& outputs = {});

/// As in Python: bounds count from the end if negative and are clamped, and the step may be negative.
struct Range {
    std::int64_t axis = 0;
    std::int64_t start = 0;
    std::int64_t end = INT64_MAX;
    std::int64_t step = 1;
};
TensorId slice(Builder& b, TensorId x, const std::vector<Range>& ranges, TensorId output = {});

enum class PadMode : std::uint8_t { Constant, Reflect, Edge, Wrap };
struct PadOptions {
    /// One amount for each dimension. A negative one crops.
    Shape before;
    Shape after;
    PadMode mode = PadMode::Constant;
    double value = 0;
};
TensorId pad(Builder& b, TensorId x, const PadOptions& options, TensorId output = {});

/// Constant indices may count from the end. For computed ones that may, pass `wrapIndices` of them.
TensorId gather(Builder& b, TensorId x, TensorId indices, std::int64_t axis = 0, TensorId output = {});
/// Shaped like `indices`, which give the coordinate along the axis.
TensorId gatherElements(Builder& b, TensorId x, TensorId indices, std::int64_t axis = 0,
                        TensorId output = {});
/// Indices into dimension `axis` of x, with the negative ones counted from its end.
TensorId wrapIndices(Builder& b, TensorId indices, TensorId x, std::int64_t axis);

/// Nothing for `axes` means all of them, and an empty list none.
TensorId reduce(Builder& b, Opcode opcode, TensorId x, const std::optional<Axes>& axes, bool keepDims,
                TensorId output = {});
TensorId reduceMean(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims = true,
                    TensorId output = {});
TensorId reduceSum(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims = true,
                   TensorId output = {});

} // namespace build
} // namespace circlet
