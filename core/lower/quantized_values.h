// A source's quantised tensors.
//
// PyTorch and ONNX hold plain integers, and each reader says what they stand for. Circle puts the scale on
// the tensor. So each such tensor is first computed as the plain integers, which any node can read, and gets
// a twin that carries the scale. A reader that names the same scale takes the twin, and whichever is unread
// goes in the end. That leaves float operators between DEQUANTIZEs and QUANTIZEs, for
// finishing/integer_operators.h.
#pragma once

#include "core/lower/notation.h"
#include "core/model/quantization.h"

#include <unordered_map>
#include <unordered_set>

namespace circlet {
class LoweringSession;
}

namespace circlet::lower {

/// real = scale × (integer − zero point)
struct Steps {
    Value scale;
    /// None for 0.
    Value zeroPoint;
    /// Along which several run, each for one entry or for a block of them.
    std::int64_t axis = 1;
    std::int64_t blockSize = 0;
};

class QuantizedValues {
public:
    explicit QuantizedValues(LoweringSession& session) : session_(session) {}

    /// Halves go to the even number. `range` may be narrower than the type's.
    Value quantize(const Value& x, const Steps& steps, TensorType type,
                   std::optional<IntegerRange> range = {});
    Value dequantize(const Value& integers, const Steps& steps);

    /// Gives `moved` a twin if `integers` has one. `move` does to real values what made the one of the other.
    void follow(const Value& integers, const Value& moved, const std::function<Value(const Value&)>& move);
    /// The twin if it holds the very same integers, and otherwise the tensor itself. Takes any id.
    TensorId withScale(TensorId integers) const;

    /// This constant has 4 bits in the source, and is held in 8.
    void noteFourBits(const Value& constant) { fourBits_.insert(constant.id()); }
    bool hasFourBits(const Value& constant) const { return fourBits_.contains(constant.id()); }

private:
    struct Twin {
        Value stored;
        /// The source's.
        Grid grid;
        TensorType type = TensorType::INT8;
    };

    void addTwin(const Value& integers, const Value& reals, const Grid& grid, IntegerRange range);
    Value dequantizeWeights(const Value& integers, const Steps& steps);

    LoweringSession& session_;
    std::unordered_map<TensorId, Twin> twins_;
    std::unordered_set<TensorId> fourBits_;
};

} // namespace circlet::lower
