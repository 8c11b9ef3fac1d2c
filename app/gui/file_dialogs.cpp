// How the workbench asks for files.
#include "app/gui/settings.h"
#include "app/gui/workbench.h"
#include "views/job.h"
#include "views/text.h"

#include <QCompleter>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLineEdit>
#include <QMainWindow>
#include <QPushButton>
#include <QTimer>
#include <QTreeView>

namespace circlet {
namespace {

/// Qt's own dialog stumbles over a typed path: a selected row wins over it, the list of completions swallows
/// the click on Open, and a blank or quotes around it make it a file that does not exist.
class OpenDialog : public QFileDialog {
public:
    OpenDialog(QWidget* parent, const QString& title, const QString& filter)
        : QFileDialog(parent, title, {}, filter), field_(findChild<QLineEdit*>("fileNameEdit")) {
        setFileMode(ExistingFile);
        if (field_ != nullptr) {
            field_->completer()->popup()->installEventFilter(this);
            connect(field_, &QLineEdit::textEdited, this, &OpenDialog::readyToOpen, Qt::QueuedConnection);
        }
    }

    void accept() override {
        if (const QString path = typedFile(); !path.isEmpty()) {
            findChild<QAbstractItemView*>("listView")->clearSelection();
            field_->setText(path);
        }
        QFileDialog::accept();
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() == QEvent::Show) {
            QTimer::singleShot(0, this, &OpenDialog::readyToOpen);
        }
        return QFileDialog::eventFilter(watched, event);
    }

private:
    /// Empty unless the field holds the full path of a file.
    QString typedFile() const {
        QString path = field_ == nullptr ? QString() : field_->text().trimmed();
        if (path.size() > 2 && path.front() == path.back() && (path.front() == '"' || path.front() == '\'')) {
            path = path.mid(1, path.size() - 2);
        }
        path = path.startsWith("file://") ? QUrl(path).toLocalFile() : path;
        return path.startsWith('/') && QFileInfo(path).isFile() ? path : QString();
    }

    void readyToOpen() {
        if (!typedFile().isEmpty()) {
            field_->completer()->popup()->hide();
            findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Open)->setEnabled(true);
        }
    }

    /// Null where the desktop has a dialog of its own.
    QLineEdit* field_;
};

QString askPath(QFileDialog& dialog, const QString& suggestedName = {}) {
    dialog.setDirectory(settings::lastFolder());
    dialog.selectFile(suggestedName);
    dialog.resize(820, 520);
    // Qt's own dialog, which serves where the desktop has none, cuts off sizes and dates.
    if (const auto* files = dialog.findChild<QTreeView*>()) {
        files->header()->setStretchLastSection(false);
        files->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
        files->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    }
    if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) {
        return {};
    }
    QString path = dialog.selectedFiles().constFirst();
    settings::setLastFolder(QFileInfo(path).absolutePath());
    return path;
}

/// "circle" for "Circle (*.circle)"
QString suffixOf(const QString& filter) {
    return filter.section("*.", 1, 1).section(' ', 0, 0).section(')', 0, 0);
}

} // namespace

QString Workbench::askOpenPath(const QString& title, const QString& filter) {
    OpenDialog dialog(window(), title, filter);
    return askPath(dialog);
}

QString Workbench::askSavePath(const QString& title, const QString& suggestedName, const QString& filter) {
    QFileDialog dialog(window(), title, {}, filter);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    for (const QString& one : dialog.nameFilters()) {
        if (suffixOf(one) == QFileInfo(suggestedName).suffix()) {
            dialog.selectNameFilter(one);
        }
    }
    dialog.setDefaultSuffix(suffixOf(dialog.selectedNameFilter()));
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                     [&dialog](const QString& chosen) { dialog.setDefaultSuffix(suffixOf(chosen)); });
    return askPath(dialog, suggestedName);
}

void Workbench::exportFile(const QString& title, const QString& suggestedName, const QString& filter,
                           const Write& write) {
    if (const QString path = askSavePath(title, suggestedName, filter); !path.isEmpty()) {
        auto* job = new Job(this);
        job->start(
            tr("Exporting"), [write, path](const Progress&) { write(toPath(path)); },
            [this, path] {
                showStatus(tr("Exported %1").arg(displayText(toPath(QFileInfo(path).fileName()))));
            });
        connect(job, &Job::runningChanged, job, &QObject::deleteLater);
    }
}

} // namespace circlet
