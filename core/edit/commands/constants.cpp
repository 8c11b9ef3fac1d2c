#include "core/base/text.h"
#include "core/edit/boundary.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/formats/npy.h"
#include "core/syntax/values.h"

#include <filesystem>
#include <map>
#include <set>

namespace circlet {
namespace {

/// Changes each constant of the address, and returns what to call them in a label.
std::string changeConstants(EditCall& call, const script::Address& address, bool allReaders,
                            const std::function<void(TensorId)>& change) {
    std::vector<TensorId> ids;
    for (const script::Subject& subject : address.subjects) {
        ids.push_back(script::tensorOf(call.before(), subject));
        changeOperand(call, subject, allReaders, change);
    }
    return script::summarize(call.before(), ids);
}

/// Integers are taken as stored values; only real numbers are quantised.
void storeLoaded(EditCall& call, TensorId id, const Array& values) {
    const Tensor tensor = call.model().tensor(id);
    if (tensor.isQuantized() && isInteger(values.type())) {
        if (!values.fitsExactly(tensor.type)) {
            fail("the file's {} values do not fit {}", nameOf(values.type()), nameOf(tensor.type));
        }
        storeValues(call.editor(), id, values.converted(tensor.type));
    } else {
        quantized::storeRealValues(call, id, values);
    }
}

void loadConstant(EditCall& call) {
    const bool allReaders = call.flag("all-readers");
    const script::Address address = call.address();
    const std::string path = call.file();
    const Array values = readNpy(path);
    const std::string what =
        changeConstants(call, address, allReaders, [&](TensorId id) { storeLoaded(call, id, values); });
    call.setLabel(
        fmt::format("Load {} from {}", what, printable(std::filesystem::path(path).filename().string())));
}

void storeTyped(EditCall& call, TensorId id, std::string_view text) {
    const Tensor tensor = call.model().tensor(id);
    const TensorType type = tensor.isQuantized() ? TensorType::FLOAT32 : tensor.type;
    quantized::storeRealValues(call, id, script::parseArray(type, tensor.shape, text));
}

void fillConstant(EditCall& call) {
    const bool allReaders = call.flag("all-readers");
    const script::Address address = call.address();
    const std::string_view value = call.word("a value");
    const std::string what =
        changeConstants(call, address, allReaders, [&](TensorId id) { storeTyped(call, id, value); });
    call.setLabel(fmt::format("Fill {} with {}", what, elided(printable(value), 40)));
}

/// The constants that these inputs read, each once. One that has other readers too is first copied for them.
std::vector<TensorId> ownTogether(EditCall& call, const script::Address& address) {
    std::map<TensorId, std::set<std::pair<OpId, int>>> readers;
    for (const script::Subject& subject : address.subjects) {
        if (!subject.through.op.valid()) {
            fail("one-copy is for inputs of operators, such as op:3.inputs[1]");
        }
        readers[script::tensorOf(call.before(), subject)].emplace(subject.through.op, subject.through.slot);
    }
    std::vector<TensorId> ids;
    for (const auto& [id, inputs] : readers) {
        const bool areAll = inputs.size() == call.model().consumers(id).size() && !call.model().isOutput(id);
        ids.push_back(areAll ? id : ownOperand(call, {inputs.begin()->first, inputs.begin()->second}));
        for (auto input = inputs.begin(); !areAll && input != inputs.end(); ++input) {
            call.editor().setInput(input->first, static_cast<std::size_t>(input->second), ids.back());
        }
    }
    return ids;
}

void castConstant(EditCall& call) {
    const bool allReaders = call.flag("all-readers");
    const bool oneCopy = call.flag("one-copy") && !allReaders;
    const script::Address address = call.address();
    const TensorType type = call.type();
    const auto cast = [&](TensorId id) {
        call.scales().pinned.insert(id);
        quantized::castValues(call, id, type);
    };
    const std::vector<TensorId> together = oneCopy ? ownTogether(call, address) : std::vector<TensorId>();
    std::ranges::for_each(together, cast);
    const std::string what = oneCopy ? script::summarize(call.model(), together)
                                     : changeConstants(call, address, allReaders, cast);
    call.setLabel(fmt::format("Cast {} to {}", what, nameOf(type)));
}

void newConstant(EditCall& call) {
    const Use input = call.input();
    const TensorType type = call.type();
    const Shape shape = call.shape();
    addOperand(call, input, script::parseArray(type, shape, call.rest("the values")));
    call.setLabel(fmt::format("Give {} a new constant", inputName(call.before(), input)));
}

void inputToConstant(EditCall& call) {
    const TensorId id = call.tensor();
    const std::string name = script::summarize(call.before(), id);
    if (!call.model().isInput(id)) {
        fail("{} is not an input of its subgraph", name);
    }
    removeFromBoundary(call.editor(), Side::Inputs, id);
    const bool isString = call.model().tensor(id).type == TensorType::STRING;
    storeTyped(call, id, call.atEnd() ? (isString ? "\"\"" : "0") : call.rest("the values"));
    call.setLabel(fmt::format("Turn {} into a constant", name));
}

void constantToInput(EditCall& call) {
    const std::vector<TensorId> ids = call.tensors();
    for (const TensorId id : ids) {
        if (!call.model().isConstant(id)) {
            fail("{} is not a constant", script::summarize(call.before(), id));
        }
        removeData(call.editor(), id);
        addToBoundary(call.editor(), Side::Inputs, id);
    }
    call.setLabel(fmt::format("Turn {} into an input", script::summarize(call.before(), ids)));
}

} // namespace

std::vector<EditCommand> constantCommands() {
    return {
        {"load", "TENSOR \"FILE.npy\" [all-readers]", "Replaces a constant's values and shape", loadConstant},
        {"fill", "TENSORS VALUE [all-readers]", "Sets every element of a constant", fillConstant},
        {"cast", "TENSORS TYPE [all-readers|one-copy]", "Converts a constant to another type", castConstant},
        {"constant", "INPUT TYPE SHAPE VALUES", "Makes an input read a new constant", newConstant},
        {"to-constant", "TENSOR [VALUES]", "Turns an input into a constant", inputToConstant},
        {"to-input", "TENSORS", "Turns a constant into an input", constantToInput}};
}

} // namespace circlet
