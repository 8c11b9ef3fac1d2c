#pragma once

#include <QPointer>
#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace circlet {

class Document;
class Job;

/// The verdict on the current model, its size, passing messages, and the progress of slow work.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(QWidget* parent = nullptr);

    void setDocument(Document* document);
    void showNote(const QString& text);

signals:
    void verdictClicked();

private:
    void addProgress();
    void updateVerdict();
    void updateSummary();
    void updateProgress();

    QPointer<Document> document_;
    QToolButton* verdict_;
    QLabel* summary_;
    QLabel* note_;
    QWidget* progress_;
    QLabel* progressText_;
    QProgressBar* progressBar_;
    QPointer<Job> shownJob_;
    QTimer noteTimer_;
    QTimer progressTimer_;
};

} // namespace circlet
