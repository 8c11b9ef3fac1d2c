#include "core/lower/torch/registry.h"

namespace circlet::lower::torch {

const Registry& Registry::instance() {
    static const auto registry = withFamilies<Registry>({
        {"Arithmetic", addArithmetic},
        {"Comparison and logic", addLogic},
        {"Functions", addFunctions},
        {"Activations", addActivations},
        {"Reductions and sorting", addReductions},
        {"New tensors", addCreation},
        {"Copies and casts", addCopies},
        {"Views", addViews},
        {"Joining and rearranging", addJoining},
        {"Padding", addPadding},
        {"Indexing", addIndexing},
        {"Sampling and patches", addSampling},
        {"Matrix products", addProducts},
        {"Convolution", addConvolutions},
        {"Pooling", addPooling},
        {"Resizing", addResizing},
        {"Normalisation", addNormalization},
        {"Attention and recurrence", addSequences},
        {"Spectra and complex numbers", addSpectra},
        {"Detection and routing", addDetection},
        {"Quantisation", addQuantization},
        {"Symbolic sizes and assertions", addSymbols},
        {"Control flow", addControlFlow},
    });
    return registry;
}

Registry::Match Registry::find(std::string_view target) const {
    constexpr std::string_view copying = "_copy";
    const std::string_view name = operatorName(target);
    if (const Lowering* exact = named(name)) {
        return {exact, exact->aliasing};
    }
    if (name.ends_with(copying)) {
        const Lowering* view = named(name.substr(0, name.size() - copying.size()));
        return {view != nullptr && view->aliasing == Aliasing::Always ? view : nullptr};
    }
    const Lowering* base = name.starts_with("__i") ? named("__" + std::string(name.substr(3)))
                           : name.ends_with('_')   ? named(name.substr(0, name.size() - 1))
                                                   : nullptr;
    // `unsqueeze_` and its like change no element: later nodes name their result, which is a view.
    if (base != nullptr && base->aliasing != Aliasing::Never) {
        return {base, Aliasing::Always};
    }
    return {base, Aliasing::Never, base != nullptr};
}

Registry::Match Registry::findForComplex(std::string_view target) const {
    static const Lowering refusal{
        [](AtenCall&) -> Results { fail("it has no lowering for complex tensors"); }};
    const Lowering* lowering = named(fmt::format("{}(complex)", operatorName(target)));
    return {lowering != nullptr ? lowering : &refusal};
}

std::string_view operatorName(std::string_view target) {
    constexpr std::string_view aten = "aten.";
    if (target.starts_with(aten)) {
        target.remove_prefix(aten.size());
        return target.substr(0, target.find('.'));
    }
    return target.substr(0, target.find('.', target.find('.') + 1));
}

} // namespace circlet::lower::torch
