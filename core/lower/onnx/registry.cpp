#include "core/lower/onnx/registry.h"

#include "core/base/text.h"

namespace circlet::lower::onnx {

Registry::Registry() {
    const std::pair<const char*, void (*)(Registry&)> families[] = {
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
        {"Quantisation", addQuantization},
        {"Control flow", addControlFlow},
    };
    for (const auto& family : families) {
        families_.push_back({family.first, {}});
        family.second(*this);
    }
}

const Registry& Registry::instance() {
    static const Registry registry;
    return registry;
}

void Registry::add(std::string_view names, const Lower& lower) {
    for (const std::string_view name : circlet::split(names, ' ')) {
        lowerings_.emplace(families_.back().names.emplace_back(name), lower);
    }
}

const Lower* Registry::find(std::string_view kind) const {
    const auto found = lowerings_.find(kind);
    return found == lowerings_.end() ? nullptr : &found->second;
}

} // namespace circlet::lower::onnx
