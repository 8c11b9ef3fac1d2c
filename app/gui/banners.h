#pragma once

#include "app/gui/workbench.h"

#include <QWidget>

namespace circlet {

/// The strips above the graph.
class Banners : public QWidget {
    Q_OBJECT

public:
    explicit Banners(QWidget* parent = nullptr);

    void add(const Banner& banner);
    /// Of the current document, or of none.
    void remove(const QString& id);
    void remove(const QString& id, const Document* document);
    void removeAllOf(const Document* document);
    void setCurrentDocument(const Document* document);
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
    /// Beside the text where there is room, and otherwise under it.
    void arrangeButtons();
    void removeIf(const std::function<bool(const Banner&)>& condition);
    bool shows(const Banner& banner) const;
    void updateVisibility();

    std::vector<Strip> strips_;
    const Document* current_ = nullptr;
};

} // namespace circlet
