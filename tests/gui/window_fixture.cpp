#include "tests/gui/window_fixture.h"

#include "app/gui/banners.h"
#include "app/gui/settings.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/text.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QTest>
#include <QTimer>
#include <QWindow>

namespace circlet::test {
namespace {

QAbstractButton* findButton(const QWidget* root, const QString& name) {
    for (QAbstractButton* button : root->findChildren<QAbstractButton*>()) {
        if (button->isVisible() && (button->text().remove('&') == name || button->accessibleName() == name ||
                                    button->objectName() == name)) {
            return button;
        }
    }
    return nullptr;
}

QWidget* keyReceiver(QWidget* window) {
    for (QWidget* widget : {QApplication::activePopupWidget(), QApplication::focusWidget()}) {
        if (widget != nullptr) {
            return widget->focusWidget() != nullptr ? widget->focusWidget() : widget;
        }
    }
    return window;
}

} // namespace

WindowFixture::WindowFixture() {
    for (const char* variable : {"XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}) {
        qputenv(variable, scratch_.path(variable).c_str());
    }
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    settings::initialize(fromPath(scratch_.path("settings")));
    settings::setLastFolder(fromPath(scratch_.path()));
    Theme::instance().apply(Theme::Mode::Light);
    start();
}

WindowFixture::~WindowFixture() = default;

void WindowFixture::start() {
    workbench_ = std::make_unique<Workbench>();
    auto* timer = new QTimer(workbench_.get());
    QObject::connect(timer, &QTimer::timeout, timer, [this] { answerDialog(); });
    timer->start(10);
    window()->setWindowState(Qt::WindowNoState);
    window()->resize(1366, 768);
    window()->show();
    settle();
}

void WindowFixture::restart() {
    window()->close();
    workbench_.reset();
    start();
}

Document& WindowFixture::document() const {
    if (workbench_->document() == nullptr) {
        fail("no model is open: {}", banners());
    }
    return *workbench_->document();
}

Document& WindowFixture::open(const Model& model) {
    workbench_->openModel(model, "model");
    settle();
    return document();
}

Document& WindowFixture::openFile(const std::string& path) {
    workbench_->openFile(fromPath(path));
    settle();
    return document();
}

void WindowFixture::settle() const {
    if (!Jobs::instance().waitUntilIdle()) {
        fail("a job does not end");
    }
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    // With no window manager, nothing gives the focus back when a dialog or a popup closes.
    const QWindow* focused = QGuiApplication::focusWindow();
    if (window()->isVisible() &&
        (focused == nullptr || !focused->isVisible() || QApplication::activeWindow() == nullptr)) {
        window()->activateWindow();
        if (!QTest::qWaitFor([this] { return QApplication::activeWindow() == window(); })) {
            fail("the window does not become active");
        }
    }
}

void WindowFixture::press(const char* keys) const {
    const QKeyCombination combination = QKeySequence(keys)[0];
    QTest::keyClick(keyReceiver(window()), combination.key(), combination.keyboardModifiers());
    settle();
}

void WindowFixture::type(const QString& text) const {
    for (const QChar character : text) {
        QTest::keyClick(keyReceiver(window()), character.toLatin1());
    }
    settle();
}

void WindowFixture::click(QWidget* widget, QPoint position) const {
    QTest::mouseClick(widget, Qt::LeftButton, {}, position);
    settle();
}

void WindowFixture::clickButton(const QString& name) const {
    QAbstractButton* button = findButton(window(), name);
    if (button == nullptr || !button->isEnabled()) {
        fail("no button \"{}\" can be clicked. {}", name.toStdString(), banners());
    }
    click(button);
}

void WindowFixture::clickObject(const Object& object) const {
    GraphView* view = workbench_->graphView();
    view->reveal(object);
    settle();
    if (rectOf(*view, object).isEmpty()) {
        fail("{} is not drawn", objectName(document().model(), object));
    }
    click(view->viewport(), rectOf(*view, object).center());
}

void WindowFixture::trigger(const QString& actionId) const {
    QAction* action = workbench_->action(actionId);
    if (action == nullptr || !action->isEnabled()) {
        fail("no action \"{}\" is enabled", actionId.toStdString());
    }
    action->trigger();
    settle();
}

void WindowFixture::enter(const QString& fieldName, const QString& text) const {
    click(find<QLineEdit>(fieldName));
    press("Ctrl+A");
    type(text);
    press("Return");
}

void WindowFixture::choose(const QString& listName, const QString& item) const {
    auto* box = find<QComboBox>(listName);
    const QModelIndex index = box->model()->index(box->findText(item), 0);
    if (!index.isValid()) {
        fail("{} does not list {}", listName.toStdString(), item.toStdString());
    }
    QTest::mouseClick(box, Qt::LeftButton);
    box->view()->scrollTo(index);
    const QPoint position = box->view()->visualRect(index).center();
    // Until the pointer has moved, the list takes a release for the end of the click that opened it.
    QWidget* list = box->view()->viewport();
    QMouseEvent move(QEvent::MouseMove, position, list->mapToGlobal(position), Qt::NoButton, {}, {});
    QCoreApplication::sendEvent(list, &move);
    QTest::mouseClick(list, Qt::LeftButton, {}, position);
    settle();
}

QWidget* WindowFixture::findWidget(const QMetaObject& type, const QString& name) const {
    for (QWidget* widget : window()->findChildren<QWidget*>(name)) {
        if (type.cast(widget) != nullptr) {
            return widget;
        }
    }
    fail("the window has no {} \"{}\"", type.className(), name.toStdString());
}

std::string WindowFixture::banners() const {
    return workbench_->banners().texts().join('\n').toStdString();
}

void WindowFixture::answerNextQuestion(const QString& buttonText) {
    answers_.push_back(buttonText);
}

void WindowFixture::chooseNextFile(const std::string& path) {
    answers_.push_back(fromPath(path));
}

void WindowFixture::answerDialog() {
    QWidget* dialog = QApplication::activeModalWidget();
    if (auto* box = qobject_cast<QMessageBox*>(dialog)) {
        lastQuestion_ = box->text();
        QAbstractButton* button = answers_.isEmpty() ? nullptr : findButton(box, answers_.takeFirst());
        if (button == nullptr) {
            box->close();
            QFAIL(qPrintable("no answer to: " + lastQuestion_));
        }
        QTest::mouseClick(button, Qt::LeftButton);
    } else if (auto* files = qobject_cast<QFileDialog*>(dialog)) {
        if (answers_.isEmpty()) {
            files->reject();
            QFAIL("no file was chosen for the dialog");
        }
        files->setOption(QFileDialog::DontConfirmOverwrite);
        files->findChild<QAbstractItemView*>("listView")->clearSelection();
        files->findChild<QLineEdit*>("fileNameEdit")->setText(answers_.takeFirst());
        static_cast<QDialog*>(files)->accept();
    }
}

void WindowFixture::screenshot(const QString& name) const {
    if (const QString folder = qEnvironmentVariable("CIRCLET_SCREENSHOTS"); !folder.isEmpty()) {
        window()->grab().save(folder + "/" + name + ".png");
    }
}

QRect rectOf(const GraphView& view, const Object& object) {
    const canvas::Parts& parts = view.parts();
    const std::optional<scene::Rect> rect =
        parts.scene() == nullptr ? std::nullopt : parts.scene()->rectOf(object);
    return rect ? parts.camera.toScreen(*rect).toAlignedRect() : QRect();
}

QPoint inputEndOf(const GraphView& view, OpId op, int slot) {
    const scene::Scene* scene = view.parts().scene();
    const int node = scene == nullptr ? -1 : scene->structure->nodeOf(op);
    for (const scene::Handle& handle : node < 0 ? std::vector<scene::Handle>() : scene->handlesOf(node)) {
        if (handle.slot == slot) {
            return view.parts().camera.toScreen(handle.at).toPoint();
        }
    }
    return {};
}

} // namespace circlet::test
