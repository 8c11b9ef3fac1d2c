// Asks for the rest of an edit in the picker at the top of the window, with no modal dialog.
#pragma once

#include "app/gui/surgery/edit_actions.h"
#include "views/search/entry_list.h"

namespace circlet::surgery {

/// Turns what was typed into a line of the edit script.
using LineMaker = std::function<std::string(const std::string& typed)>;

/// `help` shows while the field is empty. On a small model the line is tried at each key, so that its effect
/// or its error shows before Enter.
void promptForEdit(Workbench& workbench, Document& document, const QString& prompt, const QString& help,
                   const LineMaker& makeLine);

/// The operator palette. The line is `before`, the chosen type, `after`, and any OPTION=VALUE words typed.
void promptForOperator(Workbench& workbench, Document& document, const QString& prompt,
                       const std::string& before, const std::string& after);

/// A search among the tensors of a subgraph.
void promptForTensor(Workbench& workbench, Document& document, const QString& prompt, int subgraph,
                     const std::function<void(TensorId)>& chosen);

/// One of these inputs of an operator; it does not ask if there is only one.
void promptForInput(Workbench& workbench, Document& document, const QString& prompt,
                    const std::vector<Use>& inputs, const std::function<void(Use)>& chosen);

} // namespace circlet::surgery
