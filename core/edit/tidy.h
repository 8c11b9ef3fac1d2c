// Removes what an edit leaves behind, and nothing that was unused before it.
#pragma once

#include "core/model/editor.h"

namespace circlet {

inline bool isReadOrOutput(const Model& model, TensorId id) {
    return !model.consumers(id).empty() || model.isOutput(id);
}

/// Each takes any id, and does nothing if the part is in use. A tensor takes its buffer with it.
void removeIfUnused(Editor& editor, TensorId id);
void removeIfUnused(Editor& editor, BufferId id);
void removeIfUnused(Editor& editor, CodeId id);

/// Leaves the tensor without data, or anything that describes how data is stored.
void removeData(Editor& editor, TensorId id);

/// The tensors and the code of an operator that is gone, unless something else uses them.
void removeLeftovers(Editor& editor, const Operator& old);
/// With those of its tensors and its code that nothing else uses.
void removeWithLeftovers(Editor& editor, OpId id);
/// Sets an operator, and removes the tensors and the code that only its old form used.
void setWithoutLeftovers(Editor& editor, OpId id, Operator op);
/// The same for one input.
void reconnect(Editor& editor, Use input, TensorId tensor);

/// Also drops a tag that the file had without a table.
void setOptionsTable(Operator& op, Options options);

/// Removes its operators and tensors, with their weights.
void clearSubgraph(Editor& editor, int subgraph);
void removeSubgraphWithLeftovers(Editor& editor, int subgraph);

} // namespace circlet
