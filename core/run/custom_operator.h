// Teaches Circlet a custom operator, so that models which use it can be verified, edited and run.
#pragma once

#include "core/base/bytes.h"
#include "core/model/array.h"

#include <functional>

namespace [[gnu::visibility("default")]] circlet {

/// One operator of a model, as its shape rule and its kernel see it. Only Circlet makes these.
class CustomCall {
public:
    virtual TensorType type(std::size_t input) const = 0;
    /// In the shape rule, it may hold `dynamicDim`.
    virtual Shape shape(std::size_t input) const = 0;
    /// For the kernel alone. A quantised input gives its stored integers.
    virtual Array values(std::size_t input) const = 0;
    /// The operator's custom options as they are stored, usually a FlexBuffer.
    virtual Bytes options() const = 0;

protected:
    ~CustomCall() = default;
};

struct CustomOutput {
    TensorType type = TensorType::FLOAT32;
    Shape shape;
};

/// From now on, CUSTOM operators with this code take the named inputs, have the outputs that `shapeRule`
/// gives, and are computed by `kernel`. Both may be called on any thread, must depend on the call alone, and
/// refuse it by throwing an `Error`. This replaces whatever the code meant before. Call it while no other
/// thread uses Circlet.
void registerOperator(std::string_view customCode, const std::vector<std::string>& inputs,
                      std::function<std::vector<CustomOutput>(const CustomCall&)> shapeRule,
                      std::function<std::vector<Array>(const CustomCall&)> kernel);

} // namespace circlet
