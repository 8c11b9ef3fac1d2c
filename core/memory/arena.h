// Places every activation of a model in one arena (docs/memory.md).
#pragma once

#include "core/memory/timeline.h"

namespace circlet {

struct ArenaPlan {
    Model model;
    memory::Timeline timeline;
    /// One for each tensor of the timeline.
    memory::Offsets offsets;
    std::int64_t arenaBytes = 0;
    /// The most bytes that are alive at once, which no arena can go below.
    std::int64_t livePeak = 0;
    /// The operators at which so many are, in order.
    std::vector<OpId> peakOperators;
    /// What TFLite Micro's own planner needs for the same tensors.
    std::int64_t microBytes = 0;
    /// Of variable tensors, which lie outside the arena.
    std::int64_t variableBytes = 0;
    /// What the figures leave out or assume, as `printable` sentences.
    std::vector<std::string> notes;

    /// A label and a text for each figure, as the command line, the window and the report show them.
    std::vector<std::vector<std::string>> figures() const;
    /// `op:3 (CONV_2D) and 2 more`; empty if no operator runs at the peak.
    std::string peakPlace() const;
    /// "op:3 to op:7", for this tensor of the timeline.
    std::string lifeOf(std::size_t index) const;
};

/// The search for a smaller arena ends early at `enough` bytes. Throws as `timelineOf` does.
ArenaPlan planArena(const Model& model, const Progress& progress = {}, std::int64_t enough = 0);

/// What TFLite Micro needs for the activations. `given` holds the offsets of a stored plan, for all tensors
/// of all subgraphs in turn.
std::int64_t microArenaBytes(const Model& model, const memory::Offsets& given, const Progress& progress = {});

/// "301,056 bytes (294 KiB)"
std::string formatExactBytes(std::int64_t bytes);

} // namespace circlet
