#include "app/gui/surgery/edit_actions.h"

#include "views/text.h"

#include <QFileInfo>
#include <QMenu>

namespace circlet::surgery {

EditActions::EditActions(Workbench& workbench, QString submenu)
    : QObject(&workbench), workbench_(workbench), submenuTitle_(std::move(submenu)) {
    connect(&workbench, &Workbench::documentOpened, this, &EditActions::follow);
    connect(&workbench, &Workbench::currentDocumentChanged, this, &EditActions::update);
    connect(&workbench, &Workbench::contextMenuOpening, this, &EditActions::addTo);
}

void EditActions::add(ActionSpec spec, Applies applies, const Run& run, bool inContextMenu) {
    if (submenu_ == nullptr && !submenuTitle_.isEmpty()) {
        submenu_ = workbench_.menu(spec.menu)->addMenu(submenuTitle_);
    }
    spec.needs = ActionSpec::Needs::Nothing;
    spec.submenu = submenu_;
    QAction* action = workbench_.addAction(spec, [this, run] { run(workbench_, *workbench_.document()); });
    action->setEnabled(false);
    entries_.push_back({action, std::move(applies), inContextMenu});
}

void EditActions::follow(const Document* document) {
    for (const auto signal : {&Document::selectionChanged, &Document::modelChanged, &Document::verified}) {
        connect(document, signal, this, &EditActions::update);
    }
}

void EditActions::update() {
    const Document* document = workbench_.document();
    for (const Entry& entry : entries_) {
        entry.action->setEnabled(document != nullptr && document->model().subgraphCount() > 0 &&
                                 entry.applies(*document));
    }
}

void EditActions::addTo(QMenu* contextMenu) const {
    QList<QAction*> offered;
    for (const Entry& entry : entries_) {
        if (entry.inContextMenu && entry.action->isEnabled()) {
            offered.push_back(entry.action);
        }
    }
    if (submenuTitle_.isEmpty()) {
        contextMenu->addSeparator();
        contextMenu->addActions(offered);
    } else if (!offered.isEmpty()) {
        contextMenu->addMenu(submenuTitle_)->addActions(offered);
    }
}

bool always(const Document& /*document*/) {
    return true;
}

bool hasOperators(const Document& document) {
    return std::ranges::any_of(document.selection(), [](const Object& object) { return object.op.valid(); });
}

std::vector<TensorId> selectedTensors(const Document& document) {
    std::vector<TensorId> tensors;
    for (const Object& object : document.selection()) {
        if (object.tensor.valid()) {
            tensors.push_back(object.tensor);
        }
    }
    return tensors;
}

std::vector<TensorId> selectedResults(const Document& document) {
    std::vector<TensorId> tensors = selectedTensors(document);
    for (const OpId id : document.selectedOperators()) {
        const std::vector<TensorId>& outputs = document.model().op(id).outputs;
        std::ranges::copy_if(outputs, std::back_inserter(tensors), &TensorId::valid);
    }
    return tensors;
}

std::string argumentOf(const Document& document, const std::vector<OpId>& operators) {
    return objectNames(document.model(), operators);
}

std::string argumentOf(const Document& document, const std::vector<TensorId>& tensors) {
    return objectNames(document.model(), tensors);
}

void runEdit(Workbench& workbench, Document& document, const std::string& line, const QString& scriptFile) {
    workbench.closeBanner("edit");
    const QString name = displayText(toPath(QFileInfo(scriptFile).fileName()));
    const auto failed = [&workbench, &document](const QString& message) {
        workbench.showBanner({.id = "edit",
                              .tone = Tone::Error,
                              .text = Text::tr("Nothing was changed: %1").arg(message),
                              .document = &document});
    };
    document.applyInBackground({line}, name.isEmpty() ? name : Text::tr("Run %1").arg(name), failed,
                               scriptFile);
}

} // namespace circlet::surgery
