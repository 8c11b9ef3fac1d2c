#pragma once

#include "app/gui/workbench.h"

#include <QWidget>

namespace circlet {

/// The strips above the graph. A warning or an error that has buttons waits for an answer. Any other banner
/// passes: it belongs to the tab that it came up in, and goes with the next edit there, or by itself if it is
/// only news.
class Banners : public QWidget {
    Q_OBJECT

public:
    explicit Banners(QWidget* parent = nullptr);

    void add(Banner banner);
    /// Of the current document, or of none.
    void remove(const QString& id);
    void remove(const QString& id, const Document* document);
    void removeAllOf(const Document* document);
    void removePassingOf(const Document* document);
    void setCurrentDocument(Document* document);
    /// Of those that show and are at least this grave.
    QStringList texts(Tone least = Tone::Info) const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Strip {
        Banner banner;
        QWidget* widget = nullptr;
    };

    QWidget* makeStrip(const Banner& banner);
    void removeLater(QWidget* strip, const Banner& banner);
    /// Beside the text where there is room, and otherwise under it.
    void arrangeButtons();
    void removeIf(const std::function<bool(const Banner&)>& condition);
    bool shows(const Banner& banner) const;
    void updateVisibility();

    std::vector<Strip> strips_;
    Document* current_ = nullptr;
};

} // namespace circlet
