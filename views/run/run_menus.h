// The menus in which the person changes a `RunRequest`.
#pragma once

#include "views/data/document_data.h"
#include "views/run/run_request.h"

class QMenu;

namespace circlet {

/// The menus are made afresh each time they open. `changed` follows every change of the request.
struct RunMenus {
    RunRequest& request;
    AskPath askPath;
    std::function<void()> changed;

    void fillInputs(QMenu& menu, const Model& model) const;
    void fillOptions(QMenu& menu, const Model& model) const;

private:
    using Change = std::function<void(RunRequest& request)>;
    using PathChange = std::function<void(RunRequest& request, const std::string& path)>;

    void addChoice(QMenu& menu, const QString& text, bool isChosen, const Change& change) const;
    void addFileChoice(QMenu& menu, const QString& text, const std::string& chosen, const QString& filter,
                       const PathChange& change) const;
    void fillImageSettings(QMenu& menu) const;
    void fillEntries(QMenu& menu, const Model& model) const;
};

} // namespace circlet
