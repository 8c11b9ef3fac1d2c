#pragma once

#include "views/inspector/rows.h"

namespace circlet::inspector {

Page modelPage(Session& session);
Page subgraphPage(Session& session, int index);
Page operatorPage(Session& session, OpId id);
Page tensorPage(Session& session, TensorId id);
/// For several objects at once.
Page selectionPage(Session& session);
/// For `Presentation::selectedGroup`.
Page groupPage(Session& session, int group);

/// The section of the model's page, a link to it, and what it says about one input or output.
Rows metadataRows(Session& session);
Row metadataLink(Session& session);
Rows describedRows(Session& session, TensorId id);

/// The fields of `table`, for operators that have it or should. A field on which they differ is blank, and
/// one that is not at its default is emphasized.
Rows optionRows(Session& session, const schema::Table& table, const std::vector<OpId>& operators);
/// The FlexBuffer options of a custom operator, as a tree.
Rows customOptionRows(Session& session, OpId id);

/// A tensor as the script names it: by itself, or as one operator's input.
struct TensorView {
    TensorId id;
    std::string path;
    bool throughOperator = false;
};
/// Everything that can be edited of an operator's constant, or only its values if they are few.
Rows constantRows(Session& session, const TensorView& tensor, bool expanded);

} // namespace circlet::inspector
