#include "views/inspector/inspector.h"

#include "views/inspector/controls.h"
#include "views/inspector/pages.h"
#include "views/inspector/section_view.h"
#include "views/presentation.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QScopedValueRollback>
#include <QScrollArea>
#include <QScrollBar>
#include <QTimer>

namespace circlet {
namespace {

inspector::Page pageOf(inspector::Session& session) {
    if (!session.hasDocument()) {
        return {};
    }
    if (session.document().selection().size() > 1) {
        const int group = Presentation::of(session.document()).selectedGroup();
        return group < 0 ? inspector::selectionPage(session) : inspector::groupPage(session, group);
    }
    const Object object = session.document().current();
    switch (object.kind) {
    case Object::Kind::Operator: return inspector::operatorPage(session, object.op);
    case Object::Kind::Tensor: return inspector::tensorPage(session, object.tensor);
    case Object::Kind::Subgraph: return inspector::subgraphPage(session, object.subgraph);
    case Object::Kind::Model: break;
    }
    return inspector::modelPage(session);
}

} // namespace

Inspector::Inspector(QWidget* parent)
    : QWidget(parent), session_(new inspector::Session(*this)), icon_(new IconView), title_(new ElidedLabel),
      reference_(new QPushButton), scroll_(new QScrollArea) {
    QFrame* page = frameWithRole("panel");
    page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    sections_ = columnLayout(page);
    sections_->addStretch();
    scroll_->setWidget(page);
    scroll_->setWidgetResizable(true);
    scroll_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroll_->setFocusPolicy(Qt::NoFocus);
    theme::setRole(scroll_, "panel");
    QBoxLayout* column = columnLayout(this);
    column->addWidget(makeHeader());
    column->addWidget(scroll_, 1);

    connect(session_, &inspector::Session::choicesChanged, this, &Inspector::refresh);
    connect(session_, &inspector::Session::actionRequested, this, &Inspector::actionRequested);
    connect(session_, &inspector::Session::sectionRequested, this, &Inspector::goToSection);
    connect(session_, &inspector::Session::failed, this, &Inspector::failed);
    connect(&Theme::instance(), &Theme::changed, this, &Inspector::refresh);
}

QWidget* Inspector::makeHeader() {
    theme::setRole(title_, "title");
    title_->setObjectName("inspector-title");
    theme::setRole(reference_, "detail");
    reference_->setToolTip(tr("Copy this reference, as scripts write it"));
    reference_->setFocusPolicy(Qt::TabFocus);
    connect(reference_, &QPushButton::clicked, this,
            [this] { QApplication::clipboard()->setText(reference_->text()); });
    auto* header = new QWidget;
    QBoxLayout* row = rowLayout(header, {theme::margin(), 10, 8, 6}, 8);
    row->addWidget(icon_);
    row->addWidget(title_, 1);
    row->addWidget(reference_);
    return header;
}

void Inspector::setDocument(Document* document) {
    if (session_->hasDocument()) {
        session_->document().disconnect(this);
        Presentation::of(session_->document()).disconnect(this);
    }
    commitTyping();
    session_->setDocument(document);
    shown_.reset();
    if (document != nullptr) {
        connect(document, &Document::modelChanged, this, &Inspector::refresh);
        connect(document, &Document::selectionChanged, this, &Inspector::refresh);
        connect(&Presentation::of(*document), &Presentation::selectedGroupChanged, this, &Inspector::refresh);
        connect(document, &Document::verified, this, [this] { refreshIfAtMost(1); });
        connect(document, &Document::stateChanged, this, [this] { refreshIfAtMost(0); });
        connect(document, &Document::subgraphChanged, this, [this] { refreshIfAtMost(0); });
    }
    refresh();
}

void Inspector::editName() {
    if (auto* field = findChild<inspector::ValueField*>("summary.name");
        field != nullptr && field->isVisible()) {
        field->setFocus();
        field->selectAll();
    }
}

void Inspector::goToSection(const QString& id) {
    inspector::SectionView* view = views_.value(id);
    view->unfold();
    // After the rows that were folded have been laid out.
    QTimer::singleShot(0, view, [this, view] { scroll_->verticalScrollBar()->setValue(view->y()); });
}

void Inspector::showEvent(QShowEvent* event) {
    refresh();
    QWidget::showEvent(event);
}

/// What was typed belongs to the object that was shown then.
void Inspector::commitTyping() {
    auto* field = qobject_cast<inspector::ValueField*>(QApplication::focusWidget());
    if (field != nullptr && isAncestorOf(field) && field->isModified()) {
        emit field->committed(field->text());
    }
}

void Inspector::refresh() {
    if (refreshing_ || !isVisible()) {
        return;
    }
    const QScopedValueRollback guard(refreshing_, true);
    const bool anotherObject = !session_->hasDocument() || shown_ != session_->document().selection();
    if (anotherObject) {
        commitTyping();
        session_->leaveObject();
        scroll_->verticalScrollBar()->setValue(0);
    }
    if (anotherObject && session_->hasDocument()) {
        shown_ = session_->document().selection();
    }
    inspector::Page page = pageOf(*session_);
    showHeader(page);
    showSections(std::move(page), anotherObject);
}

void Inspector::refreshIfAtMost(std::size_t selected) {
    if (session_->document().selection().size() <= selected) {
        refresh();
    }
}

void Inspector::showHeader(const inspector::Page& page) {
    icon_->setIcon(page.icon);
    title_->setText(page.title);
    reference_->setText(page.reference);
    reference_->setVisible(!page.reference.isEmpty());
}

void Inspector::showSections(inspector::Page page, bool replace) {
    std::erase_if(page.sections, [](const inspector::Section& section) { return section.rows.empty(); });
    QHash<QString, inspector::SectionView*> unused = views_;
    QList<QWidget*> controls{reference_};
    int place = 0;
    for (inspector::Section& section : page.sections) {
        inspector::SectionView*& view = views_[section.id];
        if (view == nullptr) {
            view = new inspector::SectionView(section, scroll_->widget());
            connect(view, &inspector::SectionView::foldChanged, this, &Inspector::refresh);
        }
        unused.remove(section.id);
        if (sections_->indexOf(view) != place) {
            sections_->removeWidget(view);
            sections_->insertWidget(place, view);
        }
        ++place;
        view->showSection(std::move(section), replace);
        view->show();
        controls += view->controls();
    }
    for (inspector::SectionView* view : std::as_const(unused)) {
        view->clear();
        view->hide();
    }
    controls.removeIf([](const QWidget* control) { return control->focusPolicy() == Qt::NoFocus; });
    for (qsizetype i = 1; i < controls.size(); ++i) {
        setTabOrder(controls[i - 1], controls[i]);
    }
}

} // namespace circlet
