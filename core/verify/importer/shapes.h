// The importer's own shape rules. They cannot borrow the true ones: each treats dynamic dimensions in its own
// way, and carries on past a failed assertion with whatever its arithmetic then gives. The texts are what it
// prints.
#pragma once

#include "core/verify/importer/node.h"

namespace circlet::verifier::importer::shapes {

// layer_shapes.cpp
void likeInput(Node& node);
void scalar(Node& node);
void shapeVector(Node& node);
void staticBroadcast(Node& node);
void dynamicBroadcast(Node& node);
void addN(Node& node);
void select(Node& node);
void pool(Node& node);
void convolution(Node& node);
void depthwiseConvolution(Node& node);
void transposeConvolution(Node& node);
void fullyConnected(Node& node);
void batchMatMul(Node& node);
void bcqFullyConnected(Node& node);
void gru(Node& node);
void svdf(Node& node);
void lstm(Node& node);
void missingRule(Node& node);
void resize(Node& node);
void reduction(Node& node);
void argExtreme(Node& node);
void segmentSum(Node& node);
void topK(Node& node);
void unique(Node& node);
void suppression(Node& node);
/// The rows of a table that BCQ clusters describe.
std::int64_t clusteredRows(Node& node, int slot);

// layout_shapes.cpp
void batchToSpace(Node& node);
void spaceToBatch(Node& node);
void depthToSpace(Node& node);
void spaceToDepth(Node& node);
void concatenation(Node& node);
void pack(Node& node);
void unpack(Node& node);
void split(Node& node);
void splitV(Node& node);
void expandDims(Node& node);
void squeeze(Node& node);
void reshape(Node& node);
void transpose(Node& node);
void tile(Node& node);
/// The sizes that a list of numbers stands for.
Shape sizesFrom(std::vector<std::int64_t> numbers);

// index_shapes.cpp
void pad(Node& node);
void padV2(Node& node);
void mirrorPad(Node& node);
void slice(Node& node);
void stridedSlice(Node& node);
void reverse(Node& node);
void gather(Node& node);
void bcqGather(Node& node);
void gatherNd(Node& node);
void scatterNd(Node& node);
void sparseToDense(Node& node);
void oneHot(Node& node);
void broadcastTo(Node& node);
void fill(Node& node);
void range(Node& node);
void matrixDiag(Node& node);
void matrixSetDiag(Node& node);

} // namespace circlet::verifier::importer::shapes
