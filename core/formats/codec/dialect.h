// The container's tables as each format has them, and the slots that we name.
#pragma once

#include "core/schema/schema.h"

namespace circlet::formats {

/// The root table. TFLite's is Circle's, with the few differences put in.
const schema::Table& modelTable(Format format);
std::string_view identifierOf(Format format);

/// Between the number in a file and `TensorType`, in either direction.
std::int64_t translateTensorType(Format format, std::int64_t type);

/// Bytes that a table holds either in a vector or, by offset and size, after the FlatBuffer.
struct BlobSlots {
    int data;
    int offset;
    int size;
};

// A union's tag is in the slot before its table.
namespace slots {
namespace model {
constexpr int version = 0, codes = 1, subgraphs = 2, description = 3, buffers = 4, metadataBuffers = 5,
              metadata = 6, signatures = 7, externalGroups = 8, externalBuffers = 9;
}
namespace code {
constexpr int byteCode = 0, customCode = 1, version = 2, wideCode = 3;
}
namespace subgraph {
constexpr int tensors = 0, inputs = 1, outputs = 2, operators = 3, name = 4, dataFormat = 5;
constexpr int debugIndex(Format format) {
    return format == Format::Circle ? 6 : 5;
}
} // namespace subgraph
namespace tensor {
constexpr int shape = 0, type = 1, buffer = 2, name = 3, quantization = 4, isVariable = 5, sparsity = 6,
              signature = 7, hasRank = 8, variants = 9, compression = 10, externalBuffer = 10;
}
namespace variant {
constexpr int type = 1;
}
namespace quantization {
constexpr int min = 0, max = 1, scale = 2, zeroPoint = 3, details = 5, dimension = 6;
}
namespace details {
constexpr int custom = 0, axis = 0, scales = 0, zeroPoints = 1, blockSize = 2, dimensions = 3;
}
namespace sparsity {
constexpr int order = 0, blockMap = 1, levels = 2;
}
namespace level {
constexpr int format = 0, denseSize = 1, segments = 3, indices = 5, values = 0;
}
namespace op {
constexpr int code = 0, inputs = 1, outputs = 2, options = 4, customFormat = 6, mutating = 7,
              intermediates = 8, options2 = 12, debugIndex = 13;
constexpr BlobSlots custom{5, 9, 10};
} // namespace op
namespace buffer {
constexpr BlobSlots data{0, 1, 2};
}
/// Of Metadata, TensorMap and ExternalBufferGroup.
namespace entry {
constexpr int name = 0, index = 1;
}
namespace signature {
constexpr int inputs = 0, outputs = 1, key = 2, tag = 3, subgraph = 4;
}
namespace external {
constexpr int id = 0, group = 1, offset = 2, length = 3, packing = 4;
}
} // namespace slots

} // namespace circlet::formats
