#include "views/search/search_box.h"

#include "core/base/text.h"
#include "core/verify/log_answer.h"
#include "views/document.h"
#include "views/object_text.h"
#include "views/search/document_search.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QKeyEvent>

namespace circlet {
namespace {

QString searchHelp() {
    return SearchBox::tr("Type a name, an index, or a word such as CONV_2D, float32 or 1x16x32. Or filter:\n"
                         "is:error    scale>0.1    shape:1x*x*x64    stride_w=2    /regular expression/\n"
                         "Paste the output of ONE's tools or of TFLite to find what it is about.");
}

QString matchesFooter(std::size_t count) {
    if (count == 0) {
        return SearchBox::tr("Nothing matches.");
    }
    return displayText(counted(static_cast<std::int64_t>(count), "match", "matches")) +
           SearchBox::tr("  ·  Enter selects one, Shift+Enter all, F3 the next");
}

} // namespace

SearchBox::SearchBox(QWidget* parent) : QLineEdit(parent), list_(new EntryList(this)) {
    setObjectName("search");
    setAccessibleName(tr("Search"));
    setPlaceholderText(tr("Search, or paste an error message"));
    setMaxLength(1 << 20);
    setMinimumWidth(160);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    addAction(theme::icon("search", Color::MutedText), LeadingPosition)->setText(tr("Search"));
    QAction* erase = addAction(theme::icon("close", Color::MutedText), TrailingPosition);
    erase->setText(tr("Clear"));
    erase->setVisible(false);
    theme::setRole(list_, "popup");
    list_->setFocusPolicy(Qt::ClickFocus);
    list_->setFocusProxy(this);
    list_->hide();
    connect(erase, &QAction::triggered, this, &QLineEdit::clear);
    connect(this, &QLineEdit::textChanged, this, [this, erase] {
        erase->setVisible(!text().isEmpty());
        search();
    });
    connect(list_, &EntryList::clicked, this, [this] { accept(false); });
    setDocument(nullptr);
}

QSize SearchBox::sizeHint() const {
    return {480, QLineEdit::sizeHint().height()};
}

void SearchBox::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    setEnabled(document != nullptr);
    const auto outdate = [this] {
        job_.cancel();
        stale_ = true;
        if (hasFocus()) {
            search();
        }
    };
    if (document != nullptr) {
        connect(document, &Document::modelChanged, this, outdate);
        connect(document, &Document::targetChanged, this, outdate);
    } else {
        clear();
    }
    showFound({});
    outdate();
}

void SearchBox::begin() {
    activateWindow();
    setFocus(Qt::ShortcutFocusReason);
    selectAll();
}

void SearchBox::search() {
    whenFound_ = {};
    if (!document_) {
        return;
    }
    stale_ = false;
    const std::string typed = text().trimmed().toStdString();
    if (typed.empty()) {
        job_.cancel();
        showFound({{.footer = searchHelp()}});
    } else if (looksLikeToolLog(typed)) {
        searchLog(typed);
    } else {
        searchQuery(typed);
    }
}

void SearchBox::searchQuery(const std::string& query) {
    const Model model = document_->model();
    job_.start(
        tr("Searching"), searchOf(*document_, query),
        [this, model](const std::vector<Object>& objects) {
            showFound({entriesFor(model, objects, matchesFooter(objects.size())), objects});
        },
        [this](const QString& message) { showFound({{.footer = message}}); });
}

void SearchBox::searchLog(const std::string& pasted) {
    rememberLog(*document_, pasted);
    const auto known = document_->isVerified() ? document_->verification() : nullptr;
    const auto work = [model = document_->model(), current = document_->target(), known,
                       pasted](const Progress& progress) {
        const ToolLog log = readToolLog(pasted);
        const Target target = targetFor(log, current);
        return answerLog(known && known->target() == target ? *known : verify(model, target, progress), log);
    };
    job_.start(tr("Reading the log"), work, [this](const LogAnswer& answer) {
        const auto entry = [model = document_->model(), problems = answer.diagnostics](int row) -> ListEntry {
            const Diagnostic& problem = problems[row];
            return {toneIcon(toneOf(problem.severity)),
                    circlet::displayText(problem.message),
                    {},
                    circlet::displayText(circlet::objectName(model, problem.place.object()))};
        };
        Found found{
            {static_cast<int>(answer.diagnostics.size()), entry, circlet::displayText(answer.summary)}};
        for (const Diagnostic& problem : answer.diagnostics) {
            found.objects.push_back(problem.place.object());
        }
        if (!found.objects.empty()) {
            const Diagnostic& first = answer.diagnostics.front();
            if (first.target != Target::None && first.target != document_->target()) {
                found.entries.footer +=
                    tr(" Choose the target %1 to see fixes.").arg(circlet::displayText(nameOf(first.target)));
            }
            if (first.severity != Severity::Note) {
                emit problemFound();
            }
            document_->reveal(found.objects.front());
        }
        showFound(std::move(found));
    });
}

void SearchBox::showFound(Found found) {
    objects_ = std::move(found.objects);
    list_->setEntries(std::move(found.entries));
    placeList();
    if (const auto action = std::exchange(whenFound_, {})) {
        action();
    }
}

void SearchBox::placeList() {
    if (!hasFocus() || (results().count == 0 && results().footer.isEmpty())) {
        list_->hide();
        return;
    }
    // Part of the window rather than a popup, which would take the keys and the next click.
    if (list_->parentWidget() != window()) {
        list_->setParent(window());
    }
    const int width = std::min(660, window()->width() - 16);
    const QPoint below = mapTo(window(), QPoint(this->width() / 2, height() + 3));
    list_->setGeometry(std::clamp(below.x() - width / 2, 0, window()->width() - width), below.y(), width,
                       list_->heightFor(width));
    list_->show();
    list_->raise();
}

void SearchBox::whenFound(const std::function<void()>& action) {
    if (stale_) {
        search();
    }
    if (job_.running()) {
        whenFound_ = action;
    } else {
        action();
    }
}

void SearchBox::reveal(int row) {
    if (row >= 0) {
        list_->setCurrentRow(row);
        document_->reveal(objects_[row]);
    }
}

void SearchBox::accept(bool all) {
    if (objects_.empty()) {
        return;
    }
    if (all) {
        document_->reveal(objects_);
    } else {
        reveal(list_->currentRow());
    }
    emit left();
}

void SearchBox::step(int by) {
    whenFound([this, by] {
        const auto count = static_cast<int>(objects_.size());
        if (count == 0) {
            begin();
            return;
        }
        const auto at =
            static_cast<int>(std::ranges::find(objects_, document_->current()) - objects_.begin());
        reveal(at == count ? list_->currentRow() : (at + by + count) % count);
    });
}

bool SearchBox::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::Move || event->type() == QEvent::Resize) {
        placeList();
    }
    return QLineEdit::event(event);
}

void SearchBox::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        emit left();
    } else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        whenFound([this, all = event->modifiers().testFlag(Qt::ShiftModifier)] { accept(all); });
    } else if (list_->handleKey(event->key())) {
        reveal(list_->currentRow());
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void SearchBox::focusInEvent(QFocusEvent* event) {
    QLineEdit::focusInEvent(event);
    if (stale_) {
        search();
    }
    placeList();
}

void SearchBox::focusOutEvent(QFocusEvent* event) {
    QLineEdit::focusOutEvent(event);
    list_->hide();
}

} // namespace circlet
