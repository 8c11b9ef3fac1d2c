#include "core/run/fast/families.h"
#include "core/run/kernels/families.h"

namespace circlet::run {

Registry::Registry() {
    for (const auto addFamily :
         {addUnaryKernels,       addBinaryKernels,      addReductionKernels,    addNormalizationKernels,
          addConvolutionKernels, addMatrixKernels,      addImageKernels,        addShapeKernels,
          addLayoutKernels,      addIndexingKernels,    addSearchKernels,       addRecurrentKernels,
          addControlKernels,     addDetectionKernels,   addMediaPipeKernels,    addComplexKernels,
          addIntegerKernels,     addIntegerLstmKernels, addXnnpackConvolutions, addXnnpackPooling,
          addXnnpackElementWise, addEigenProducts,      addLookupTables,        addKernelsThroughFloat}) {
        addFamily(*this);
    }
}

Registry& registry() {
    static Registry kernels;
    return kernels;
}

} // namespace circlet::run
