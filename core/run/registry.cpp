#include "core/run/fast/families.h"
#include "core/run/kernels/families.h"

namespace circlet::run {

const Registry& registry() {
    static const Registry kernels = [] {
        Registry all;
        for (const auto addFamily :
             {addUnaryKernels, addBinaryKernels, addReductionKernels, addNormalizationKernels,
              addConvolutionKernels, addMatrixKernels, addImageKernels, addShapeKernels, addLayoutKernels,
              addIndexingKernels, addSearchKernels, addRecurrentKernels, addControlKernels,
              addXnnpackConvolutions, addXnnpackPooling, addXnnpackElementWise, addEigenProducts,
              addLookupTables, addKernelsThroughFloat}) {
            addFamily(all);
        }
        return all;
    }();
    return kernels;
}

} // namespace circlet::run
