// One small lowering for each ONNX operator. The files in operators/ hold them, by family.
#pragma once

#include "core/lower/onnx/call.h"
#include "core/lower/operator_table.h"

#include <map>

namespace circlet::lower::onnx {

class Registry {
public:
    static const Registry& instance();

    /// `names` are separated by spaces.
    void add(std::string_view names, const Lower& lower);
    /// Null if there is none.
    const Lower* find(std::string_view kind) const;
    const std::vector<OperatorFamily>& families() const { return families_; }

private:
    Registry();

    std::map<std::string, Lower, std::less<>> lowerings_;
    std::vector<OperatorFamily> families_;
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
void addQuantization(Registry& registry);
void addControlFlow(Registry& registry);

} // namespace circlet::lower::onnx
