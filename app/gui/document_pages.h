#pragma once

#include "app/gui/workbench.h"

#include <QStackedWidget>

#include <map>

namespace circlet {

/// The content of a panel that keeps a page for each document, made when it is first needed.
class DocumentPages : public QStackedWidget {
public:
    using MakePage = std::function<QWidget*(GraphView& graph)>;

    DocumentPages(Workbench& workbench, MakePage makePage);

    /// That of the current document; null on the start screen.
    QWidget* currentPage();

protected:
    void showEvent(QShowEvent* event) override;

private:
    Workbench& workbench_;
    MakePage makePage_;
    std::map<const Document*, QWidget*> pages_;
};

} // namespace circlet
