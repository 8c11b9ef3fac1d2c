// An input or an output of a model, in front of which operators come and go. The tensor itself stays, with
// its name, its position and its place in the signatures; only its form changes.
#pragma once

#include "core/builder/builder.h"
#include "core/edit/boundary.h"
#include "core/edit/quantized/encoding.h"

namespace circlet::ports {

class Port {
public:
    /// Makes a name unique. If it returns an empty one, a name is made up.
    using Namer = std::function<std::string(const std::string&)>;

    /// An input need not be listed in its subgraph. An output must have a producer.
    Port(Editor& editor, Side side, TensorId id, Namer namer);

    Editor& editor() { return builder_.editor(); }
    const Model& model() const { return builder_.model(); }
    Side side() const { return side_; }
    TensorId id() const { return id_; }
    const Tensor& tensor() const { return model().tensor(id_); }
    std::optional<quantized::Encoding> encoding() const { return quantized::encodingOf(model(), id_); }

    /// The one operator between it and the rest of the graph, if that could be absorbed; otherwise none.
    OpId neighbour() const;
    /// Removes that operator. The port takes the form of the tensor on its other side.
    void absorb(OpId id);
    /// Absorbs the QUANTIZE or DEQUANTIZE next to it, if there is one.
    void absorbConversion();

    /// Puts an operator between the port and the graph, which keeps the present form in a tensor that is
    /// named after the port and `suffix`. `change` gives the port its new form.
    void insert(Opcode opcode, const std::vector<TensorId>& constants, const std::string& suffix,
                const std::function<void(Tensor&)>& change = {}, const std::vector<NamedValue>& options = {});
    /// Inserts what it takes for the port to hold its real values in this encoding.
    void convertTo(const quantized::Encoding& wanted);
    TensorId constant(const std::string& suffix, const Array& values, Shared<Quantization> quantization = {});

private:
    void insertConversion(const quantized::Encoding& wanted);

    Builder builder_;
    Side side_;
    TensorId id_;
    Namer namer_;
    /// What `absorbConversion` removed. If its like comes back, it gets its name again.
    std::optional<Tensor> absorbed_;
};

/// What comes next on the way into the graph: the readers of an input's values, or an output's producer,
/// which may be none.
std::vector<OpId> operatorsAt(const Model& model, Side side, TensorId id);
/// The encoding that the port would have without the conversion next to it.
std::optional<quantized::Encoding> graphEncodingOf(const Model& model, Side side, TensorId id);
/// Whether the values of `source` pass through `middle` as they are.
bool losesNothing(const quantized::Encoding& source, const quantized::Encoding& middle);

} // namespace circlet::ports
