// Runs models. See also evaluate.h (one operator), inputs.h (making inputs) and collectives.h.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/model/array.h"
#include "core/model/model.h"

#include <functional>
#include <unordered_map>

namespace [[gnu::visibility("default")]] circlet {

/// A run failed at one operator. The message names it too.
class RunError : public Error {
public:
    RunError(const std::string& message, OpId op) : Error(message), op_(op) {}
    OpId op() const { return op_; }

private:
    OpId op_;
};

/// Where a run starts, and the order of its inputs and outputs.
struct EntryPoint {
    int subgraph = 0;
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    /// One for each input and output: the tensor's name, or a signature's alias.
    std::vector<std::string> inputNames;
    std::vector<std::string> outputNames;

    /// These throw if there is no such subgraph or signature, or if it names a tensor that is not there.
    static EntryPoint ofSubgraph(const Model& model, int subgraph = 0);
    static EntryPoint ofSignature(const Model& model, std::string_view key);
};

struct RunOptions {
    /// 0 for one on each core.
    int threads = 0;
    /// Plain loops only: slow, but the check on the others. XNNPACK loses a NaN that follows an overflow.
    bool referenceKernels = false;
    /// Bytes of weights and tensors that a run may hold; 0 for `defaultMemoryLimit()`.
    std::uint64_t memoryLimit = 0;
    /// A WHILE that goes round more often is taken to be endless.
    std::int64_t maxIterations = 1'000'000;
    Progress progress;
    /// An operator of the entry's subgraph. The run ends with it, and gives its outputs as the result.
    OpId stopAfter;
    /// Fills `RunResult::tensors`.
    bool keepTensors = false;
    /// Fills `RunResult::times`.
    bool profile = false;
    /// Called with each input and each computed tensor, of any subgraph, as soon as it has its values.
    std::function<void(TensorId tensor, const Array& values)> observer;
};

/// Three quarters of the machine's memory.
std::uint64_t defaultMemoryLimit();

struct OperatorTime {
    OpId op;
    /// Over all its calls. That of IF and WHILE leaves out the subgraphs that they call.
    double seconds = 0;
    std::int64_t calls = 0;
    /// "XNNPACK", "Eigen", "table" or "reference".
    std::string_view kernel;
};

struct RunResult {
    std::vector<Array> outputs;
    /// The inputs and every computed tensor; of those in a loop, the last values.
    std::unordered_map<TensorId, Array> tensors;
    /// In order of first execution.
    std::vector<OperatorTime> times;
    /// Without preparation.
    double seconds = 0;
};

/// A model that is ready to run, many times. Variables keep their values from one run to the next.
/// Everything throws an `Error` on a model that cannot run (a `RunError` where one operator is the
/// cause), and `Cancelled` when asked to stop. Use one from one thread at a time.
class Interpreter {
public:
    /// For subgraph 0. Throws, naming them, if kernels are missing.
    explicit Interpreter(const Model& model, RunOptions options = {});
    Interpreter(const Model& model, EntryPoint entry, RunOptions options = {});
    Interpreter(Interpreter&&) noexcept;
    Interpreter& operator=(Interpreter&&) noexcept;
    ~Interpreter();

    const EntryPoint& entry() const;

    /// The inputs must have the declared types and shapes; dynamic dimensions take any size. The first
    /// run, and each with new shapes, also reads and packs the weights and plans the memory.
    RunResult run(const std::vector<Array>& inputs);
    void resetVariables();
    /// The size of the arena in which the entry's subgraph keeps its tensors, as last planned.
    std::uint64_t arenaBytes() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The outputs of one run of subgraph 0.
std::vector<Array> runModel(const Model& model, const std::vector<Array>& inputs, RunOptions options = {});

/// The operators of the subgraph, and of those that it calls, that have no kernel.
std::vector<OpId> missingKernels(const Model& model, int subgraph = 0);
bool hasKernel(Opcode opcode);

} // namespace circlet
