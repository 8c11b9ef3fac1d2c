#pragma once

#include "views/job.h"

#include <deque>

class QMenu;

namespace circlet {

class Document;
class DocumentFile;
class Workbench;
struct OpenedModel;

/// The File menu: opening, saving and closing, with the questions that keep edits from being lost.
class Files : public QObject {
    Q_OBJECT

public:
    explicit Files(Workbench& window);

    /// `packageModel` picks one of an nnpackage's models. A file that is open already comes to the front.
    void open(const QString& path, const std::string& packageModel = {});
    /// Asks about unsaved edits first.
    void close(Document& document);
    /// Whether every document is saved. If not, asks about one and calls `again` once that is settled.
    bool settleAll(const std::function<void()>& again);

private:
    struct Request {
        QString path;
        std::string packageModel;
    };

    void addActions();
    void listRecentFiles(QMenu& menu);
    void listPackageModels(QMenu& menu);
    void openFolder();
    void openNext();
    void showFailures();
    Document* findOpen(const Request& request) const;
    void show(const Request& request, const OpenedModel& opened);
    void showWhole(const QString& path, const OpenedModel& opened);
    /// For the current tab.
    void offerTest(const QString& path);
    void offerOtherModels(Document& document);
    /// Calls `then` once the edits are saved or given up.
    void settle(Document& document, const std::function<void()>& then);
    DocumentFile& currentFile() const;

    Workbench& window_;
    std::deque<Request> waiting_;
    /// Of the files that were asked for together: the reason by path.
    std::vector<std::pair<QString, QString>> failures_;
    Job job_;
};

} // namespace circlet
