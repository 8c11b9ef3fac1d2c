// The entry CIRCLET_interface, which says how edits have changed what an input or an output means. Nothing
// else in a model tells that a mean went into its weights. docs/inputs-and-outputs.md gives the format.
#pragma once

#include "core/edit/boundary.h"
#include "core/edit/ports/scaling.h"

namespace circlet::ports {

inline constexpr std::string_view recordName = "CIRCLET_interface";

/// To get the values that the tensor held at first: scale, then reverse the channels, then turn back.
struct PortRecord {
    Scaling scaling;
    bool reversed = false;
    /// How often it went from NCHW to NHWC. The other way counts twice, and three are none.
    int turns = 0;
    /// Of the channels, as the tensor is now; -1 if no change needed one.
    int axis = -1;
    /// An input cannot hold all the values that it could at first.
    bool rounded = false;
    std::string formerName;

    bool hasFormOf(const PortRecord& other) const {
        return scaling == other.scaling && reversed == other.reversed && turns == other.turns;
    }
    bool isBlank() const { return hasFormOf({}) && !rounded && formerName.empty(); }
};

/// A blank one if there is none, or if the entry is damaged or no longer fits the tensor's shape.
PortRecord recordOf(const Model& model, Side side, TensorId id);
/// A blank one is removed, and with the last one the entry.
void storeRecord(Editor& editor, Side side, TensorId id, const PortRecord& record);
/// After an edit that reordered, replaced or removed inputs or outputs, unless it wrote the entry itself.
void followRecords(Editor& editor, const Model& before);

} // namespace circlet::ports
