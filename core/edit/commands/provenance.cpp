#include "core/edit/call.h"
#include "core/edit/privacy.h"

namespace circlet {
namespace {

void stripProvenance(EditCall& call) {
    call.editor().restore(withoutProvenance(call.model()));
    call.keepShapes();
    call.setLabel("Strip the provenance");
}

} // namespace

std::vector<EditCommand> provenanceCommands() {
    return {{"strip-provenance", "",
             "Removes the paths and lines of the source code that a lowered model holds", stripProvenance}};
}

} // namespace circlet
