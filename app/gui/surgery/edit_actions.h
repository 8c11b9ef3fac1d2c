#pragma once

#include "app/gui/workbench.h"
#include "views/document.h"

#include <QCoreApplication>

namespace circlet::surgery {

/// For `tr` in the features' free functions.
struct Text {
    Q_DECLARE_TR_FUNCTIONS(Surgery)
};

/// Actions that work on the selection. Each is enabled, and in the graph's context menu, while it applies.
class EditActions : public QObject {
public:
    using Applies = std::function<bool(const Document&)>;
    using Run = std::function<void(Workbench&, Document&)>;

    /// With a title, the actions go into a submenu of that name, in the menu bar and the context menu.
    explicit EditActions(Workbench& workbench, QString submenu = {});

    void add(ActionSpec spec, Applies applies, const Run& run, bool inContextMenu = true);

private:
    struct Entry {
        QAction* action;
        Applies applies;
        bool inContextMenu;
    };

    void follow(const Document* document);
    void update();
    void addTo(QMenu* contextMenu) const;

    Workbench& workbench_;
    QString submenuTitle_;
    QMenu* submenu_ = nullptr;
    std::vector<Entry> entries_;
};

bool always(const Document& document);
bool hasOperators(const Document& document);
std::vector<TensorId> selectedTensors(const Document& document);
/// The selected tensors and the outputs of the selected operators.
std::vector<TensorId> selectedResults(const Document& document);

/// As an argument of a script line.
std::string argumentOf(const Document& document, const std::vector<OpId>& operators);
std::string argumentOf(const Document& document, const std::vector<TensorId>& tensors);

/// One undo step, made in the background, of a line or the text of a script file. A failure shows its cause
/// in a banner.
void runEdit(Workbench& workbench, Document& document, const std::string& line,
             const QString& scriptFile = {});

} // namespace circlet::surgery
