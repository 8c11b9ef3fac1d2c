#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {

const Registry& Registry::instance() {
    static const auto registry = withFamilies<Registry>({
        {"Arithmetic and logic", addArithmetic},
        {"Functions and activations", addFunctions},
        {"Reductions and losses", addReductions},
        {"New tensors and casts", addCreation},
        {"Shapes", addShapes},
        {"Indexing", addIndexing},
        {"Convolution and pooling", addWindows},
        {"Resizing", addResizing},
        {"Products and normalisation", addLayers},
        {"Recurrence", addRecurrence},
        {"Attention", addAttention},
        {"Spectra", addSpectra},
        {"Detection", addDetection},
        {"Counting", addCounting},
        {"Sequences", addSequences},
        {"Optimisers", addOptimizers},
        {"Quantisation", addQuantization},
        {"Control flow", addControlFlow},
    });
    return registry;
}

} // namespace circlet::lower::onnx
