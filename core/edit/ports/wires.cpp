#include "core/edit/ports/wires.h"

#include "core/edit/boundary.h"
#include "core/edit/quantized/encoding.h"

#include <fmt/format.h>

namespace circlet::ports {

std::optional<std::string> whyUnfit(const Model& first, TensorId output, const Model& second,
                                    TensorId input) {
    if (!first.contains(output) || !second.contains(input)) {
        return "its index points at nothing";
    }
    const Tensor& given = first.tensor(output);
    const Tensor& taken = second.tensor(input);
    if (given.hasShape && taken.hasShape && !shapesAgree(given.dims(), taken.dims())) {
        return fmt::format("its shape is {}, not {}", formatShape(given.dims()), formatShape(taken.dims()));
    }
    if (quantized::encodingOf(first, output) && quantized::encodingOf(second, input)) {
        return std::nullopt;
    }
    if (given.type != taken.type) {
        return fmt::format("it is {}, not {}", nameOf(given.type), nameOf(taken.type));
    }
    if ((quantized::storesQuantized(given) || quantized::storesQuantized(taken)) &&
        given.quantization != taken.quantization) {
        return "their quantisation differs in a way that no QUANTIZE converts";
    }
    return std::nullopt;
}

Wires likelyWires(const Model& first, const Model& second) {
    const std::vector<TensorId>& inputs = second.subgraph(0).inputs;
    const std::vector<TensorId>& outputs = first.subgraph(0).outputs;
    const auto fits = [&](TensorId output, TensorId input) {
        return !whyUnfit(first, output, second, input);
    };
    const auto sharesName = [&](TensorId output, TensorId input) {
        const std::array names{first.tensor(output).name, aliasOf(first, Side::Outputs, output)};
        return std::ranges::any_of(names, [&](const std::string& name) {
            return !name.empty() &&
                   (name == second.tensor(input).name || name == aliasOf(second, Side::Inputs, input));
        });
    };
    Wires wires(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const auto named = std::ranges::find_if(
            outputs, [&](TensorId id) { return fits(id, inputs[index]) && sharesName(id, inputs[index]); });
        wires[index] = named != outputs.end() ? *named : TensorId();
    }
    const Wires byName = wires;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        std::vector<TensorId> free;
        std::ranges::copy_if(outputs, std::back_inserter(free), [&](TensorId id) {
            return std::ranges::count(byName, id) == 0 && fits(id, inputs[index]);
        });
        bool isSure = free.size() == 1 && !byName[index].valid();
        for (std::size_t other = 0; isSure && other < inputs.size(); ++other) {
            isSure = other == index || byName[other].valid() || !fits(free[0], inputs[other]);
        }
        wires[index] = isSure ? free[0] : wires[index];
    }
    return wires;
}

} // namespace circlet::ports
