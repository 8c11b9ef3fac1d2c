#include "views/widgets/exporting_panel.h"

#include "views/text.h"

namespace circlet {

void ExportingPanel::exportFile(const QString& suggestedName, std::function<void(const std::string&)> write) {
    const QString path = askPath_(suggestedName);
    if (!path.isEmpty()) {
        job_.start(
            tr("Exporting"),
            [write = std::move(write), file = toPath(path)](const Progress& /*progress*/) { write(file); },
            [this, path] { emit noted(tr("Wrote %1").arg(displayText(toPath(path)))); });
    }
}

} // namespace circlet
