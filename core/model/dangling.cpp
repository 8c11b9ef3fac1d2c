#include "core/model/dangling.h"

namespace circlet::detail {

void mapSubgraph(Editor& editor, int subgraph, const ReferenceMap& map) {
    const Model& model = editor.model();
    editor.setSubgraph(subgraph, mapReferences(model.subgraph(subgraph), map));
    for (const TensorId id : model.tensors(subgraph)) {
        editor.setTensor(id, mapReferences(model.tensor(id), map));
    }
    for (const OpId id : model.operators(subgraph)) {
        editor.setOperator(id, mapReferences(model.op(id), map));
    }
}

void mapModel(Editor& editor, const ReferenceMap& map) {
    for (int subgraph = 0; subgraph < editor.model().subgraphCount(); ++subgraph) {
        mapSubgraph(editor, subgraph, map);
    }
    editor.setInfo(mapReferences(editor.model().info(), map));
}

} // namespace circlet::detail
