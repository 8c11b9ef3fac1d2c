// What a kernel is, what it is given, and the registry of them all.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/ops/definition.h"
#include "core/run/engine/thread_pool.h"
#include "core/run/engine/value.h"

#include <unordered_map>

namespace circlet::run {

class Session;

/// What all the kernels of a run share.
struct Context {
    Budget budget;
    Progress progress;
    ThreadPool threads;
    /// Null when one operator is evaluated without a model.
    Session* session = nullptr;
};

/// One operator with its tensors. The operator's definition has checked them and given the outputs
/// their shapes, so a kernel checks only what comes from data, and what keeps it within its memory.
struct KernelCall {
    Opcode opcode = Opcode::ADD;
    const OperatorDefinition* definition = nullptr;
    /// For its custom options and its intermediates.
    const Model* model = nullptr;
    const Operator* stored = nullptr;
    /// The operator's own table, with the defaults if the model has none.
    Options options;
    /// Null where one is omitted.
    std::vector<Value*> inputs;
    std::vector<Value*> outputs;
    Context* context = nullptr;
    /// None when it is not part of a model.
    OpId op;
    /// The call with the model's own tensors, if these are copies converted to the kernel's `Operands`.
    const KernelCall* unconverted = nullptr;

    /// These two throw if there is none.
    Value& input(std::size_t slot = 0) const;
    Value& output(std::size_t slot = 0) const;
    Value* optionalInput(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : nullptr; }
    /// Sets all the outputs.
    void giveResults(const std::vector<Array>& results) const;
    std::vector<std::int64_t> integers(std::size_t slot) const;
    /// The first element of an input.
    std::int64_t integer(std::size_t slot) const;
    double real(std::size_t slot) const;
    /// NONE for an operator that has no fused activation.
    Activation activation() const;
    /// For results that depend on the types in the model, such as their limits.
    const KernelCall& asStored() const { return unconverted != nullptr ? *unconverted : *this; }
    Budget& budget() const { return context->budget; }
    /// For the kernels that can take long: call it every few million operations.
    void checkCancelled() const { context->progress.checkCancelled(); }
};

class Kernel {
public:
    virtual ~Kernel() = default;
    /// Called once, when the shapes are known and only the constants have values. For other shapes a new
    /// kernel is made. It answers false to leave the operator to the next, if there is one.
    virtual bool prepare(const KernelCall& /*call*/) { return true; }
    virtual void invoke(const KernelCall& call) = 0;
    virtual std::string_view library() const { return "reference"; }
};

/// The form in which a kernel wants its tensors. They are converted on the way in and out.
enum class Operands : std::uint8_t {
    /// As they are.
    Stored,
    /// Whole bytes, for kernels that only move elements: packed types are unpacked, and strings numbered.
    Elements,
    /// FLOAT32 for the quantised and short floats, INT64 for integers, bool and numbered strings;
    /// FLOAT64 and UINT64 as they are.
    Numbers,
    /// FLOAT32 throughout.
    Floats,
};

using KernelFunction = std::function<void(const KernelCall& call)>;
using KernelFactory = std::unique_ptr<Kernel> (*)();

template <class T>
std::unique_ptr<Kernel> makeKernel() {
    return std::make_unique<T>();
}

struct KernelEntry {
    Operands operands = Operands::Stored;
    /// The reference kernel for all that `reference` declines.
    KernelFunction function;
    /// Reference kernels that keep state, or are for types with an arithmetic of their own. Tried in order.
    std::vector<KernelFactory> reference;
    /// Tried in order, on the stored tensors.
    std::vector<KernelFactory> fast;
    /// The output has the bytes of input 0, and may lie in the same place.
    bool keepsBytes = false;
    /// It needs only the shape of its input.
    bool readsShapeOnly = false;
    /// The kernel allocates its outputs, since their sizes depend on data.
    bool sizesOutputs = false;
};

class Registry {
public:
    /// With all of Circlet's own kernels.
    Registry();

    /// The operator must have a definition.
    KernelEntry& add(OperatorKey key, Operands operands, KernelFunction function);
    void addReference(OperatorKey key, KernelFactory factory) { entryOf(key).reference.push_back(factory); }
    void addFast(OperatorKey key, KernelFactory factory) { entryOf(key).fast.push_back(factory); }
    /// Null if there is none.
    const KernelEntry* find(const OperatorDefinition* definition) const;

private:
    KernelEntry& entryOf(OperatorKey key) { return entries_[&definitionOf(key.opcode, key.customCode)]; }

    std::unordered_map<const OperatorDefinition*, KernelEntry> entries_;
};

Registry& registry();

/// The first fast kernel that takes the call, prepared; null if none does.
std::unique_ptr<Kernel> prepareFastKernel(const KernelEntry& entry, const KernelCall& call);
/// That one if it is allowed and there is one, or else the reference kernel.
std::unique_ptr<Kernel> prepareKernel(const KernelEntry& entry, const KernelCall& call, bool allowFast);
/// For a fast kernel that hands a call on.
std::unique_ptr<Kernel> prepareReferenceKernel(const KernelCall& call);

/// Whether it has one positive scale, and a zero point that its type can hold.
bool hasOneGrid(const Value& value);
/// True for any type but FLOAT32.
bool isAllFinite(const Value& value);
/// Throws unless the value has this many elements. `role` names it: "the bias".
void requireSize(const Value& value, std::int64_t size, std::string_view role);
/// Throws unless `index`, which came from data, lies in [0, size).
void checkIndex(std::int64_t index, std::int64_t size);
[[noreturn]] void failOnType(const Value& value);

/// For kernels that take `Operands::Numbers`: calls `visit` with a zero of the value's type.
template <class Visit>
void visitNumbers(const Value& value, Visit visit) {
    switch (value.type()) {
    case TensorType::FLOAT32: visit(float{}); break;
    case TensorType::FLOAT64: visit(double{}); break;
    case TensorType::INT64: visit(std::int64_t{}); break;
    case TensorType::UINT64: visit(std::uint64_t{}); break;
    default: failOnType(value);
    }
}

/// The same, for operators that are not defined on integers.
template <class Visit>
void visitFloats(const Value& value, Visit visit) {
    switch (value.type()) {
    case TensorType::FLOAT32: visit(float{}); break;
    case TensorType::FLOAT64: visit(double{}); break;
    default: failOnType(value);
    }
}

} // namespace circlet::run
