// Which back end runs each operator of subgraph 0 (docs/partition.md).
#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"
#include "core/model/target.h"

namespace circlet {

struct Backend {
    /// Fit for a file's name.
    std::string name;
    /// Who is to take its parts. Left open, it is the reader of their format.
    std::optional<Target> target;
};

struct Assignment {
    struct Choice {
        std::size_t backend = 0;
        /// Why the device does not get it, if there is a device. It is `printable`.
        std::string objection;
        bool isByHand = false;
    };

    /// The first is the one that operators fall to.
    std::vector<Backend> backends;
    /// By operator index.
    std::vector<Choice> choices;
    /// As `printable` sentences.
    std::vector<std::string> notes;

    /// By hand. Throws if there is no such back end, or an operator lies in another subgraph.
    void move(const Model& model, const std::vector<OpId>& operators, std::string_view backend);
};

/// The device gets each operator that it has nothing against, with its tensors and all that it calls. The
/// rest falls to the CPU.
Assignment assignToDevice(const Model& model, Target device, const Progress& progress = {});

/// With `_` in the place of all but letters, digits and `-`.
std::string asFileWord(std::string_view text);

} // namespace circlet
