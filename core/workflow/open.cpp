#include "core/workflow/open.h"

namespace circlet {

OpenedModel openModel(const std::string& path, const OpenOptions& options) {
    OpenedModel opened;
    opened.model = loadModel(path, {.packageModel = options.packageModel, .progress = options.progress});
    const FileFacts& facts = *fileFacts(opened.model);
    opened.kind = facts.kind;
    opened.notes = facts.notes;
    return opened;
}

} // namespace circlet
