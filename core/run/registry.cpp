#include "core/run/fast/families.h"
#include "core/run/kernels/families.h"

namespace circlet::run {

#ifdef CIRCLET_WITH_XNNPACK
bool hasXnnpack() {
    return true;
}
#else
bool hasXnnpack() {
    return false;
}

void addXnnpackKernels(Registry& /*registry*/) {}
#endif

Registry::Registry() {
    for (const auto addFamily :
         {addUnaryKernels,       addBinaryKernels,      addReductionKernels,   addNormalizationKernels,
          addConvolutionKernels, addMatrixKernels,      addImageKernels,       addShapeKernels,
          addLayoutKernels,      addIndexingKernels,    addSearchKernels,      addRecurrentKernels,
          addControlKernels,     addDetectionKernels,   addMediaPipeKernels,   addComplexKernels,
          addIntegerKernels,     addIntegerLstmKernels, addEigenArrays,        addXnnpackKernels,
          addEigenProducts,      addLookupTables,       addKernelsThroughFloat}) {
        addFamily(*this);
    }
}

Registry& registry() {
    static Registry kernels;
    return kernels;
}

} // namespace circlet::run
