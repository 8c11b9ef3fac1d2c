#include "tests/support/generated_docs.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "tests/support/paths.h"

#include <QtGlobal>

namespace circlet::test {

bool isCurrentPage(const std::string& page, const std::string& text) {
    const std::string path = sourcePath("docs/" + page);
    if (qEnvironmentVariableIsSet("CIRCLET_UPDATE_DOCS")) {
        writeFile(path, text);
    }
    const bool current = readFile(path) == text;
    if (!current) {
        qWarning("docs/%s is stale: run `CIRCLET_UPDATE_DOCS=1 ./dev test`", page.c_str());
    }
    return current;
}

} // namespace circlet::test
