// Which tensors must have one scale and zero point, because operators copy stored numbers between them.
#pragma once

#include "core/quantize/plan.h"

#include <map>

namespace circlet::quantizer {

/// Tensors with one encoding.
struct SharedGrid {
    Precision precision = Precision::Bits8;
    std::vector<TensorId> members;
    /// The members whose values are rounded. The others are copied from these.
    std::vector<TensorId> rounded;
    Range range;
    Encoding encoding;
    /// A kernel prescribes it.
    bool isFixed = false;
};

class Sharing {
public:
    Sharing(const Model& model, const Plan& plan);

    /// In the order of the operators that first use them.
    const std::vector<SharedGrid>& grids() const { return grids_; }
    /// As an operator of this precision writes or reads the tensor. Null if none does.
    const SharedGrid* find(TensorId id, Precision precision) const;
    /// What a quantised operator needs in one of its `valueSlots`.
    const SharedGrid& readAt(OpId id, std::size_t slot) const;

private:
    const Model& model_;
    const Plan& plan_;
    std::vector<SharedGrid> grids_;
    std::map<std::pair<TensorId, Precision>, std::size_t> gridOf_;
};

/// Whether the operator copies stored numbers into a float result.
bool copiesNumbers(const Model& model, OpId id);

} // namespace circlet::quantizer
