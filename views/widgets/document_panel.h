#pragma once

#include "views/document.h"

#include <QPointer>
#include <QWidget>

namespace circlet {

/// A panel that shows the current document, and puts off its work while nobody sees it.
class DocumentPanel : public QWidget {
    Q_OBJECT

public:
    using QWidget::QWidget;
    using Write = std::function<void(const std::string& path)>;

    /// Null on the start screen.
    Document* document() const { return document_; }
    void setDocument(Document* document);

signals:
    /// For a panel that can write what it shows. `write` is to run on another thread.
    void exportRequested(const QString& suggestedName, const circlet::DocumentPanel::Write& write);

protected:
    /// The ids on show mean nothing any more: another document, or a model that was reset.
    virtual void forget() = 0;
    /// Connects to a new document. The connections must have `context`, which goes when the document does.
    virtual void attach(Document& document, QObject* context) = 0;
    /// Called only with a document.
    virtual void refresh() = 0;
    virtual bool isWanted() const { return isVisible(); }

    /// Calls `refresh`, now or once the panel is wanted. Changes of the model do so by themselves.
    void invalidate();
    void refreshIfDue();
    void showEvent(QShowEvent* event) override;

private:
    QPointer<Document> document_;
    std::unique_ptr<QObject> connections_;
    bool stale_ = true;
};

} // namespace circlet
