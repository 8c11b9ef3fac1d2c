// One small lowering for each ONNX operator. The files in operators/ hold them, by family.
#pragma once

#include "core/lower/lowering_table.h"
#include "core/lower/onnx/call.h"

namespace circlet::lower::onnx {

class Registry : public LoweringTable<Lower> {
public:
    static const Registry& instance();
};

void addArithmetic(Registry& registry);
void addFunctions(Registry& registry);
void addReductions(Registry& registry);
void addCreation(Registry& registry);
void addShapes(Registry& registry);
void addIndexing(Registry& registry);
void addWindows(Registry& registry);
void addResizing(Registry& registry);
void addLayers(Registry& registry);
void addRecurrence(Registry& registry);
void addAttention(Registry& registry);
void addSpectra(Registry& registry);
void addDetection(Registry& registry);
void addCounting(Registry& registry);
void addSequences(Registry& registry);
void addOptimizers(Registry& registry);
void addQuantization(Registry& registry);
void addControlFlow(Registry& registry);

} // namespace circlet::lower::onnx
