// Help › Manual: the installed Markdown pages, in a window of their own.
#include "app/gui/workbench.h"
#include "views/widgets/controls.h"

#include <QAbstractTextDocumentLayout>
#include <QBoxLayout>
#include <QCoreApplication>
#include <QDialog>
#include <QDir>
#include <QListWidget>
#include <QMainWindow>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include <QToolButton>

#include <algorithm>

namespace circlet {
namespace {

constexpr const char* firstPage = "docs/getting-started.md";

QDir manualFolder() {
    return {QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../share/doc/circlet")};
}

QString titleOfPage(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readLine()).remove('#').trimmed()
                                          : QString();
}

/// The README, and then the pages in the order of its table of contents, which arranges them by task.
QFileInfoList pagesOfManual() {
    const QDir folder = manualFolder();
    QFile readme(folder.filePath("README.md"));
    const QString text = readme.open(QIODevice::ReadOnly) ? QString::fromUtf8(readme.readAll()) : QString();
    QFileInfoList pages = QDir(folder.filePath("docs")).entryInfoList({"*.md"}, QDir::Files);
    std::ranges::stable_sort(
        pages, {}, [&text](const QFileInfo& page) { return text.lastIndexOf("(docs/" + page.fileName()); });
    pages.prepend(QFileInfo(readme));
    return pages;
}

/// As links name a heading: "moving-and-selecting".
QString anchorOf(const QString& heading) {
    static const QRegularExpression punctuation("[^\\w -]");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

/// Qt's Markdown has no room around headings, no anchors, and pictures at their full size.
class PageView : public QTextBrowser {
protected:
    void doSetSource(const QUrl& url, QTextDocument::ResourceType /*type*/) override {
        QTextBrowser::doSetSource(url, QTextDocument::MarkdownResource);
        document()->setDocumentMargin(2 * theme::margin());
        QTextCursor whole(document());
        whole.beginEditBlock();
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            styleBlock(block);
        }
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            styleTable(qobject_cast<QTextTable*>(frame));
        }
        whole.endEditBlock();
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == url.fragment()) {
                verticalScrollBar()->setValue(
                    qRound(document()->documentLayout()->blockBoundingRect(block).top()));
            }
        }
    }

    QVariant loadResource(int type, const QUrl& name) override {
        constexpr int pictureWidth = 660;
        QVariant resource = QTextBrowser::loadResource(type, name);
        if (type != QTextDocument::ImageResource) {
            return resource;
        }
        QImage picture = QImage::fromData(resource.toByteArray());
        picture = picture.scaledToWidth(qRound(std::min(picture.width(), pictureWidth) * devicePixelRatioF()),
                                        Qt::SmoothTransformation);
        picture.setDevicePixelRatio(devicePixelRatioF());
        return picture;
    }

private:
    static void styleBlock(const QTextBlock& block) {
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(format.headingLevel() == 1 ? 0 : 18);
            format.setBottomMargin(8);
        } else if (format.hasProperty(QTextFormat::BlockCodeFence)) {
            format.setBackground(theme::color(Color::Raised));
            format.setNonBreakableLines(false);
            const QTextBlockFormat next = block.next().blockFormat();
            const bool goesOn = next.hasProperty(QTextFormat::BlockCodeFence) &&
                                next.property(QTextFormat::BlockCodeLanguage) ==
                                    format.property(QTextFormat::BlockCodeLanguage);
            format.setBottomMargin(goesOn ? 0 : 10);
        } else if (QTextCursor(block).currentTable() == nullptr) {
            format.setBottomMargin(block.textList() != nullptr ? 5 : 10);
        }
        QTextCursor(block).setBlockFormat(format);
    }

    static void styleTable(QTextTable* table) {
        if (table != nullptr) {
            QTextTableFormat format = table->format();
            format.setBorderCollapse(true);
            format.setBorder(1);
            format.setBorderBrush(theme::color(Color::Border));
            format.setCellPadding(5);
            format.setTopMargin(8);
            format.setBottomMargin(8);
            table->setFormat(format);
        }
    }
};

QListWidget* makeContents(PageView& view) {
    auto* list = new QListWidget;
    list->setObjectName("manual-contents");
    list->setAccessibleName(QObject::tr("Pages of the manual"));
    list->setFixedWidth(230);
    list->setSpacing(3);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const QFileInfo& page : pagesOfManual()) {
        auto* item = new QListWidgetItem(titleOfPage(page.filePath()), list);
        item->setData(Qt::UserRole, QUrl::fromLocalFile(page.filePath()));
    }
    QObject::connect(list, &QListWidget::currentItemChanged, &view, [&view](const QListWidgetItem* item) {
        view.setSource(item->data(Qt::UserRole).toUrl());
    });
    QObject::connect(&view, &QTextBrowser::sourceChanged, list, [list](const QUrl& url) {
        const QSignalBlocker quiet(list);
        for (int row = 0; row < list->count(); ++row) {
            if (list->item(row)->data(Qt::UserRole).toUrl().fileName() == url.fileName()) {
                list->setCurrentRow(row);
            }
        }
    });
    return list;
}

QDialog* makeManual(QWidget* parent) {
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("manual-window");
    dialog->setWindowTitle(QObject::tr("Circlet Manual"));
    dialog->resize(980, 680);
    auto* view = new PageView;
    view->setAccessibleName(QObject::tr("Manual"));
    view->setOpenExternalLinks(true);
    QFrame* bar = frameWithRole("strip");
    QBoxLayout* buttons = rowLayout(bar, {theme::spacing(), 3, theme::spacing(), 3}, 2);
    const auto addStep = [&](QToolButton* button, void (QTextBrowser::*step)(),
                             void (QTextBrowser::*available)(bool)) {
        button->setEnabled(false);
        QObject::connect(button, &QToolButton::clicked, view, step);
        QObject::connect(view, available, button, &QWidget::setEnabled);
        buttons->addWidget(button);
    };
    addStep(iconButton("back", QObject::tr("Previous page")), &QTextBrowser::backward,
            &QTextBrowser::backwardAvailable);
    addStep(iconButton("forward", QObject::tr("Next page")), &QTextBrowser::forward,
            &QTextBrowser::forwardAvailable);
    buttons->addStretch();
    QBoxLayout* row = rowLayout(nullptr, {}, 1);
    row->addWidget(makeContents(*view));
    row->addWidget(view, 1);
    QBoxLayout* column = columnLayout(dialog);
    column->addWidget(bar);
    column->addLayout(row, 1);
    view->setSource(QUrl::fromLocalFile(manualFolder().filePath(firstPage)));
    view->setFocus();
    QObject::connect(&Theme::instance(), &Theme::changed, view, &QTextBrowser::reload);
    return dialog;
}

void showManual(Workbench& workbench) {
    if (!manualFolder().exists(firstPage)) {
        workbench.showError(QObject::tr("The manual is not installed in %1.").arg(manualFolder().path()));
        return;
    }
    auto* dialog = workbench.window()->findChild<QDialog*>("manual-window");
    dialog = dialog != nullptr ? dialog : makeManual(workbench.window());
    dialog->show();
    dialog->raise();
    dialog->activateWindow();
}

void installManual(Workbench& workbench) {
    workbench.addAction({"manual", QObject::tr("&Manual"), Menu::Help, QKeySequence("Shift+F1"), "help",
                         ActionSpec::Needs::Nothing},
                        [&workbench] { showManual(workbench); });
}

const Feature manualFeature(Feature::Help - 2, installManual);

} // namespace
} // namespace circlet
