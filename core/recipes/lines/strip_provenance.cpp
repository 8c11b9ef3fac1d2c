#include "core/edit/privacy.h"
#include "core/recipes/line.h"

namespace circlet {
namespace {

void stripProvenance(EditCall& call, Recipe& /*recipe*/) {
    call.editor().restore(withoutProvenance(call.model()));
    call.setLabel("Strip the provenance");
}

const RecipeLine stripLine({"strip-provenance", "",
                            "Removes the paths and lines of the source code that a lowered model holds"},
                           stripProvenance);

} // namespace
} // namespace circlet
