#include "core/run/engine/kernel.h"

#include "core/base/text.h"
#include "core/run/engine/convert.h"
#include "core/run/engine/loops.h"
#include "core/run/engine/staging.h"

#include <cmath>

namespace circlet::run {
namespace {

std::unique_ptr<Kernel> firstToTake(const std::vector<KernelFactory>& factories, const KernelCall& call) {
    for (const KernelFactory factory : factories) {
        if (auto kernel = factory(); kernel->prepare(call)) {
            return kernel;
        }
    }
    return nullptr;
}

} // namespace

Value& KernelCall::input(std::size_t slot) const {
    Value* value = optionalInput(slot);
    if (value == nullptr) {
        fail("input {} is missing", slot);
    }
    return *value;
}

Value& KernelCall::output(std::size_t slot) const {
    if (slot >= outputs.size()) {
        fail("output {} is missing", slot);
    }
    return *outputs[slot];
}

void KernelCall::giveResults(const std::vector<Array>& results) const {
    if (results.size() != outputs.size()) {
        fail("it has {}, but gets {}", counted(std::ssize(outputs), "output"), results.size());
    }
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        output(slot).assign(results[slot], budget());
    }
}

std::vector<std::int64_t> KernelCall::integers(std::size_t slot) const {
    return integersOf(input(slot));
}

std::int64_t KernelCall::integer(std::size_t slot) const {
    return input(slot).sharedArray().integer(0);
}

double KernelCall::real(std::size_t slot) const {
    return input(slot).sharedArray().real(0);
}

Activation KernelCall::activation() const {
    constexpr std::string_view field = "fused_activation_function";
    return options.has(field) ? options.choice<Activation>(field) : Activation::NONE;
}

KernelEntry& Registry::add(OperatorKey key, Operands operands, KernelFunction function) {
    return entryOf(key) = {.operands = operands, .function = std::move(function)};
}

const KernelEntry* Registry::find(const OperatorDefinition* definition) const {
    const auto entry = entries_.find(definition);
    return entry == entries_.end() ? nullptr : &entry->second;
}

std::unique_ptr<Kernel> prepareFastKernel(const KernelEntry& entry, const KernelCall& call) {
    return firstToTake(entry.fast, call);
}

std::unique_ptr<Kernel> prepareKernel(const KernelEntry& entry, const KernelCall& call, bool allowFast) {
    if (auto fast = allowFast ? prepareFastKernel(entry, call) : nullptr) {
        return fast;
    }
    if (auto reference = firstToTake(entry.reference, call)) {
        return reference;
    }
    auto kernel = stagedKernel(entry);
    kernel->prepare(call);
    return kernel;
}

std::unique_ptr<Kernel> prepareReferenceKernel(const KernelCall& call) {
    return prepareKernel(*registry().find(call.definition), call, false);
}

bool hasOneGrid(const Value& value) {
    return value.isQuantized() && value.quantization()->scale.size() == 1 && std::isfinite(value.scale()) &&
           value.scale() > 0 && value.zeroPoint() >= rangeOf(value.type()).minimum &&
           value.zeroPoint() <= rangeOf(value.type()).maximum;
}

void requireSize(const Value& value, std::int64_t size, std::string_view role) {
    if (value.size() != size) {
        fail("{} has shape {}, but must have {} elements", role, formatShape(value.shape()), size);
    }
}

void checkIndex(std::int64_t index, std::int64_t size) {
    if (index < 0 || index >= size) {
        fail("index {} is outside the range [0, {})", index, size);
    }
}

void failOnType(const Value& value) {
    fail("the kernel does not take {}", nameOf(value.type()));
}

bool isAllFinite(const Value& value) {
    if (value.type() != TensorType::FLOAT32 || value.knownFinite) {
        return true;
    }
    // Only a full exponent carries into the sign bit. A loop over whole blocks gets vector instructions.
    constexpr std::int64_t blockLength = 64;
    const auto carry = [](std::uint32_t bits) { return (bits & 0x7f800000U) + 0x00800000U; };
    bool isFinite = false;
    withWideVectors([&, bits = value.data<std::uint32_t>(), count = value.size()] {
        const std::int64_t inBlocks = count & -blockLength;
        std::uint32_t carries = 0;
        for (std::int64_t i = 0; i < inBlocks; ++i) {
            carries |= carry(bits[i]);
        }
        for (std::int64_t i = inBlocks; i < count; ++i) {
            carries |= carry(bits[i]);
        }
        isFinite = carries >> 31 == 0;
    });
    return isFinite;
}

} // namespace circlet::run
