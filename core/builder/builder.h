// Builds graphs. `Builder::add` takes any Circle operator as it is; the headers beside this one have
// calls for layers and for operations that take several operators.
#pragma once

#include "core/base/error.h"
#include "core/model/array.h"
#include "core/model/editor.h"
#include "core/ops/diagnostic.h"

#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace [[gnu::visibility("default")]] circlet {

struct TensorFacts;
class UniqueNames;

/// An operator that would be wrong, or a given output that is not what the call produces. Operators that
/// the call had added by then stay in the editor.
class BuildError : public Error {
public:
    explicit BuildError(Diagnostic diagnostic);
    const Diagnostic& diagnostic() const { return *diagnostic_; }

private:
    Shared<Diagnostic> diagnostic_;
};

class Builder {
public:
    /// Computes an operator's outputs from its inputs, where null is an omitted one. It returns nothing
    /// if it cannot.
    using Evaluator = std::function<std::optional<std::vector<Array>>(
        Opcode opcode, const Options& options, const std::vector<const Array*>& inputs)>;

    /// Starts a Circle model with one subgraph.
    Builder();
    /// Adds to a subgraph of a model that is being edited. Keep one builder for many calls: to keep names
    /// unique, it reads those of the subgraph once.
    Builder(Editor& editor, int subgraph);
    ~Builder();
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    Editor& editor() { return editor_; }
    const Model& model() const { return editor_.model(); }
    int subgraph() const { return subgraph_; }
    TensorType type(TensorId id) const { return model().tensor(id).type; }
    Shape dims(TensorId id) const { return model().tensor(id).dims(); }
    int rank(TensorId id) const { return static_cast<int>(model().tensor(id).shape.size()); }

    /// Operators go in front of this one from now on; none means at the end.
    void insertBefore(OpId op) { before_ = op; }
    /// Starts the names that the builder makes up, as in "layers/3/".
    void setNamePrefix(std::string prefix) { prefix_ = std::move(prefix); }
    /// From now on, an operator whose results are known before a run becomes constants.
    void setEvaluator(Evaluator evaluator) { evaluator_ = std::move(evaluator); }

    /// A tensor with no producer yet, to pass as the output of a call. An empty name is made up.
    TensorId tensor(std::string name, TensorType type, const Shape& dims,
                    Shared<Quantization> quantization = {});
    /// The same, as the subgraph's next input.
    TensorId input(std::string name, TensorType type, const Shape& dims,
                   Shared<Quantization> quantization = {});
    /// Makes the tensor the subgraph's next output, and renames it if a name is given.
    void output(TensorId id, std::string name = {});

    /// Equal constants are one tensor, whose name starts with the `stem` that came first.
    TensorId constant(const Array& values, std::string_view stem = "constant");
    TensorId scalar(TensorType type, double value);
    /// An INT32 vector: a shape, axes, a permutation.
    TensorId integers(const std::vector<std::int64_t>& values);
    /// A constant with a name of its own, shared with nothing. Bytes that lie in a file stay there.
    TensorId weights(std::string name, const Array& values, Shared<Quantization> quantization = {});
    TensorId weights(std::string name, TensorType type, const Shape& shape, Bytes data);

    /// Adds an operator with one output. Options that are not listed get the values for a new operator,
    /// such as strides of 1. Without `output` its type and shape are inferred; with one they are checked.
    TensorId add(Opcode opcode, std::vector<TensorId> inputs, const std::vector<NamedValue>& options = {},
                 TensorId output = {});
    /// The same for any number of outputs. Give all of them or none.
    std::vector<TensorId> addMany(Opcode opcode, std::vector<TensorId> inputs,
                                  const std::vector<NamedValue>& options = {},
                                  std::vector<TensorId> outputs = {});
    /// The same for an operator that is filled in already, its code included.
    std::vector<TensorId> add(Operator op);

    /// Changes the shape of an input and infers everything after it again. Constants stay as they are,
    /// so it throws, changing nothing, at an operator that holds the old size in one.
    void setInputShape(TensorId input, const Shape& dims);

    /// The model, without the constants of this builder that nothing came to use.
    Model finish();

private:
    std::string uniqueName(std::string_view stem);
    std::vector<TensorId> evaluate(const Operator& op, const std::vector<TensorFacts>& outputs);

    std::unique_ptr<Editor> ownEditor_;
    Editor& editor_;
    int subgraph_ = 0;
    OpId before_;
    std::string prefix_;
    Evaluator evaluator_;
    std::unordered_map<std::uint64_t, TensorId> constantsByHash_;
    std::vector<TensorId> constants_;
    std::unique_ptr<UniqueNames> names_;
};

/// By ONNX's number for it. Throws for 0 and for a type that Circle lacks.
TensorType tensorTypeFromOnnx(std::int64_t code);

} // namespace circlet
