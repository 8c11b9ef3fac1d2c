// The changes that `restoreQuantization` is made of. Each says what it did, or, when the line asked for
// scales to be left alone, only what is amiss.
#pragma once

#include "core/edit/call.h"
#include "core/edit/quantized/encoding.h"

#include <map>

namespace circlet::quantized {

/// A tensor of the same shape, named after it, in another encoding.
TensorId addTwin(EditCall& call, TensorId id, const Encoding& encoding);
/// A QUANTIZE or a DEQUANTIZE, whichever gives `to`.
OpId addConversion(Editor& editor, TensorId from, TensorId to, OpId before);

class Mending {
public:
    explicit Mending(EditCall& call) : call_(call) {}

    EditCall& call() const { return call_; }
    const Model& model() const { return call_.model(); }
    const Model& baseline() const { return call_.scales().baseline; }
    bool mayChange() const { return call_.scales().follow; }
    bool isPinned(TensorId id) const { return call_.scales().pinned.contains(id); }

    /// Makes the input read its values in this encoding: a constant is stored anew, and anything else gets
    /// a QUANTIZE or DEQUANTIZE.
    void convertInput(Use input, const Encoding& wanted);
    /// Makes the operator write this encoding, with a conversion to the tensor that it wrote before.
    void convertOutput(OpId id, std::size_t slot, const Encoding& written);
    /// Makes a subgraph give its output in this encoding.
    void convertSubgraphOutput(int subgraph, std::size_t position, const Encoding& wanted);

    /// `text` goes on from the operator's name: "now reads ...".
    void note(OpId id, std::string text) { notes_.emplace_back(id, std::move(text)); }
    /// For what has to change but may not.
    void noteLeft(OpId id, const std::string& text);
    /// Names the operators, which is cheap only once they have stopped moving.
    void publishNotes();

private:
    void convertConstant(Use input, const Encoding& wanted);

    EditCall& call_;
    std::multimap<TensorId, TensorId> twins_;
    std::vector<std::pair<OpId, std::string>> notes_;
};

/// Gives the bias of a convolution or FULLY_CONNECTED the scale that the kernel takes it to have, with the
/// real values that it had, if the line changed either.
void keepBias(Mending& mending, OpId id);

} // namespace circlet::quantized
