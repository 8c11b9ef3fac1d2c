#include "app/gui/start_screen.h"

#include "app/gui/settings.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QDir>
#include <QFileInfo>
#include <QPushButton>

namespace circlet {
namespace {

QLabel* startLabel(const QString& text, const char* role) {
    QLabel* label = plainLabel(text);
    label->setTextInteractionFlags(Qt::NoTextInteraction);
    theme::setRole(label, role);
    return label;
}

QString shortFolder(const QFileInfo& file) {
    const QString folder = file.absolutePath();
    const QString home = QDir::homePath();
    return (folder + '/').startsWith(home + '/') ? '~' + folder.mid(home.size()) : folder;
}

} // namespace

StartScreen::StartScreen(QWidget* parent) : QFrame(parent) {
    theme::setRole(this, "panel");
    // It shares a stack with the graphs, which may be much smaller.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* content = new QWidget;
    content->setMaximumWidth(620);
    column_ = columnLayout(content, {}, 10);
    column_->addLayout(makeHeading());
    column_->addSpacing(18);
    column_->addLayout(makeOpenRow());
    column_->addSpacing(18);
    column_->addWidget(startLabel(tr("Samples"), "heading"));
    QBoxLayout* tiles = rowLayout(nullptr, {}, 12);
    tiles->addWidget(makeTile("sample-mobilenet", theme::icon("model", Color::Accent), tr("MobileNetV2"),
                              tr("An image classifier to browse,\nedit and run.")));
    tiles->addWidget(makeTile("sample-broken", theme::icon("fix", Color::Accent), tr("A broken model"),
                              tr("See why the importer refuses it,\nand fix it with a click.")));
    column_->addLayout(tiles);

    QBoxLayout* outer = columnLayout(this, {12, 12, 12, 12});
    outer->addStretch(2);
    QBoxLayout* middle = rowLayout(nullptr);
    middle->addStretch();
    middle->addWidget(content, 1);
    middle->addStretch();
    outer->addLayout(middle);
    outer->addStretch(3);
}

QBoxLayout* StartScreen::makeHeading() {
    QBoxLayout* words = columnLayout(nullptr);
    words->addWidget(startLabel("Circlet", "brand"));
    words->addWidget(startLabel(tr("Browse, verify, edit and run Circle models."), "muted"));
    QBoxLayout* heading = rowLayout(nullptr, {}, 16);
    heading->addWidget(new IconView(theme::icon("circlet"), 56));
    heading->addLayout(words, 1);
    return heading;
}

QBoxLayout* StartScreen::makeOpenRow() {
    auto* open = new QPushButton(tr("Open a Model…"));
    open->setObjectName("start-open");
    open->setMinimumSize(150, 34);
    open->setAutoDefault(true);
    theme::setRole(open, "primary");
    setFocusProxy(open);
    connect(open, &QPushButton::clicked, this, [this] { emit actionChosen("open"); });
    QBoxLayout* row = rowLayout(nullptr, {}, 14);
    row->addWidget(open);
    row->addWidget(startLabel(tr("or drop one here: Circle, TFLite, nnpackage, PyTorch or ONNX"), "muted"),
                   1);
    return row;
}

QWidget* StartScreen::makeTile(const QString& action, const QIcon& icon, const QString& title,
                               const QString& text) {
    auto* tile = new QPushButton;
    tile->setObjectName("start-" + action);
    tile->setAccessibleName(title);
    tile->setAccessibleDescription(text);
    tile->setFixedHeight(84);
    tile->setAutoDefault(true);
    tile->setCursor(Qt::PointingHandCursor);
    theme::setRole(tile, "tile");
    connect(tile, &QPushButton::clicked, this, [this, action] { emit actionChosen(action); });
    QBoxLayout* words = columnLayout(nullptr, {}, 2);
    words->addWidget(startLabel(title, "heading"));
    words->addWidget(startLabel(text, "muted"));
    QBoxLayout* row = rowLayout(tile, {16, 14, 12, 14}, 14);
    row->addWidget(new IconView(icon, 28));
    row->addLayout(words, 1);
    return tile;
}

void StartScreen::showEvent(QShowEvent* event) {
    listRecentFiles();
    QFrame::showEvent(event);
}

void StartScreen::listRecentFiles() {
    constexpr qsizetype mostShown = 6;
    if (recent_ != nullptr) {
        recent_->hide();
        recent_->deleteLater();
    }
    recent_ = new QWidget;
    QBoxLayout* list = columnLayout(recent_, {0, 18, 0, 0}, 3);
    list->addWidget(startLabel(tr("Recent"), "heading"));
    list->addSpacing(4);
    const QStringList paths = settings::recentFiles().mid(0, mostShown);
    if (paths.isEmpty()) {
        list->addWidget(startLabel(tr("The files that you open will be listed here."), "muted"));
    }
    for (const QString& path : paths) {
        const QFileInfo file(path);
        const QString name =
            fontMetrics().elidedText(displayText(toPath(file.fileName())), Qt::ElideRight, 340);
        auto* link = new QPushButton(theme::icon("file", Color::MutedText), withoutMnemonics(name));
        link->setAutoDefault(true);
        link->setCursor(Qt::PointingHandCursor);
        theme::setRole(link, "link");
        connect(link, &QPushButton::clicked, this, [this, path] { emit fileChosen(path); });
        auto* folder = new ElidedLabel(displayText(toPath(shortFolder(file))), Qt::ElideMiddle);
        theme::setRole(folder, "muted");
        QBoxLayout* row = rowLayout(nullptr, {}, 10);
        row->addWidget(link);
        row->addWidget(folder, 1);
        list->addLayout(row);
    }
    column_->addWidget(recent_);
    // New widgets join the end of the window's tab order, after the toolbar.
    const QList<QPushButton*> links = recent_->findChildren<QPushButton*>();
    for (QWidget* previous = findChild<QWidget*>("start-sample-broken"); QPushButton * link : links) {
        setTabOrder(previous, link);
        previous = link;
    }
}

} // namespace circlet
