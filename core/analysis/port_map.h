// How the values of an input or an output in one model stand for those in another, by what the two have
// recorded about changes of their interfaces (core/edit/ports/record.h).
#pragma once

#include "core/analysis/agreement.h"
#include "core/edit/ports/record.h"
#include "core/run/interpreter.h"

#include <unordered_set>

namespace circlet::analysis {

class PortMap {
public:
    PortMap(const Model& a, TensorId inA, const Model& b, TensorId inB, Side side);

    /// Whether the same place holds other real values in the two.
    bool changesForm() const { return !a_.record.hasFormOf(b_.record); }
    /// A sentence, or nothing if there is nothing to tell.
    std::string text() const;

    /// What A and B get for stored values of A. They are moved to the nearest that a changed input of B can
    /// hold, so that its rounding does not count as a difference. Random floats are spread over all that it
    /// can hold. `options` name the kernels that will run, since the fast ones round in their own way.
    std::pair<Array, Array> inputsFor(const Array& stored, bool isRandom, const RunOptions& options) const;
    /// An output of B, in the form of A's.
    Observed asInFirst(Observed output) const;
    /// If it `changesForm`: the port in A or B, with the tensors behind it that may be on their way from one
    /// form to the other.
    std::unordered_set<TensorId> inTransit(bool inFirst) const;

    struct End {
        Model model;
        TensorId id;
        ports::PortRecord record;

        const Tensor& tensor() const { return model.tensor(id); }
    };

private:
    bool isMapped() const { return changesForm() || a_.record.rounded != b_.record.rounded; }

    Side side_;
    End a_;
    End b_;
};

} // namespace circlet::analysis
