// Files often mark an input as dynamic and store a plain size in the tensors after it. Passes trust what
// is static, so they work on a model in which those sizes are marked too.
#pragma once

#include "core/model/model.h"

namespace circlet::passes {

class TrueSizes {
public:
    explicit TrueSizes(const Model& model);

    /// The model in which every size that can change from run to run is dynamic.
    const Model& marked() const { return marked_; }
    /// Takes the marks off the tensors that still have the shape that they had.
    Model unmarked(const Model& edited) const;

private:
    Model original_;
    Model marked_;
    std::vector<TensorId> changed_;
};

} // namespace circlet::passes
