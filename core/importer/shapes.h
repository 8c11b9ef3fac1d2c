// The importer's own shape rules. They cannot borrow the true ones: each treats dynamic dimensions in its own
// way, and carries on past a failed assertion with whatever its arithmetic then gives. The texts are what it
// prints.
#pragma once

#include "core/importer/node.h"

namespace circlet::verifier::importer::shapes {

// layer_shapes.cpp
void likeInput(LuciNode& node);
void scalar(LuciNode& node);
void shapeVector(LuciNode& node);
void staticBroadcast(LuciNode& node);
void dynamicBroadcast(LuciNode& node);
void addN(LuciNode& node);
void select(LuciNode& node);
void pool(LuciNode& node);
void convolution(LuciNode& node);
void depthwiseConvolution(LuciNode& node);
void transposeConvolution(LuciNode& node);
void fullyConnected(LuciNode& node);
void batchMatMul(LuciNode& node);
void bcqFullyConnected(LuciNode& node);
void gru(LuciNode& node);
void svdf(LuciNode& node);
void lstm(LuciNode& node);
void missingRule(LuciNode& node);
void resize(LuciNode& node);
void reduction(LuciNode& node);
void argExtreme(LuciNode& node);
void segmentSum(LuciNode& node);
void topK(LuciNode& node);
void unique(LuciNode& node);
void suppression(LuciNode& node);
/// The rows of a table that BCQ clusters describe.
std::int64_t clusteredRows(LuciNode& node, int slot);

// layout_shapes.cpp
void batchToSpace(LuciNode& node);
void spaceToBatch(LuciNode& node);
void depthToSpace(LuciNode& node);
void spaceToDepth(LuciNode& node);
void concatenation(LuciNode& node);
void pack(LuciNode& node);
void unpack(LuciNode& node);
void split(LuciNode& node);
void splitV(LuciNode& node);
void expandDims(LuciNode& node);
void squeeze(LuciNode& node);
void reshape(LuciNode& node);
void transpose(LuciNode& node);
void tile(LuciNode& node);
/// The sizes that a list of numbers stands for.
Shape sizesFrom(std::vector<std::int64_t> numbers);

// index_shapes.cpp
void pad(LuciNode& node);
void padV2(LuciNode& node);
void mirrorPad(LuciNode& node);
void slice(LuciNode& node);
void stridedSlice(LuciNode& node);
void reverse(LuciNode& node);
void gather(LuciNode& node);
void bcqGather(LuciNode& node);
void gatherNd(LuciNode& node);
void scatterNd(LuciNode& node);
void sparseToDense(LuciNode& node);
void oneHot(LuciNode& node);
void broadcastTo(LuciNode& node);
void fill(LuciNode& node);
void range(LuciNode& node);
void matrixDiag(LuciNode& node);
void matrixSetDiag(LuciNode& node);

} // namespace circlet::verifier::importer::shapes
