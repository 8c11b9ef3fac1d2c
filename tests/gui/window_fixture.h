// The real window, for tests that drive it with mouse and keys.
#pragma once

#include "app/gui/workbench.h"
#include "tests/support/scratch.h"
#include "views/document.h"

#include <QMainWindow>

// Qt 6.8's QTRY macros narrow their own timeout.
#if QT_VERSION_MINOR >= 8
#pragma GCC diagnostic ignored "-Wconversion"
#endif

namespace circlet::test {

/// A shown and active main window with all features, and with settings and a home of its own.
/// Calls that cannot do what they say throw an `Error`, which fails the test.
class WindowFixture {
public:
    WindowFixture();
    ~WindowFixture();
    WindowFixture(const WindowFixture&) = delete;
    WindowFixture& operator=(const WindowFixture&) = delete;

    Workbench& workbench() const { return *workbench_; }
    QMainWindow* window() const { return workbench_->window(); }
    Document& document() const;
    const Scratch& scratch() const { return scratch_; }
    /// Closes the window and opens another with the same settings.
    void restart();

    /// These two return once layout and verification are done.
    Document& open(const Model& model);
    Document& openFile(const std::string& path);
    /// Waits until no job runs, and makes the window active again after a dialog.
    void settle() const;

    /// Each of these acts, then settles. Keys go to the widget that has the focus, or to a shortcut.
    void press(const char* keys) const;
    void type(const QString& text) const;
    /// By default on the centre.
    void click(QWidget* widget, QPoint position = {}) const;
    /// The visible button with this text, accessible name or object name.
    void clickButton(const QString& name) const;
    /// On the canvas.
    void clickObject(const Object& object) const;
    void trigger(const QString& actionId) const;
    /// Clicks into the field with this object name, types over its text and presses Enter.
    void enter(const QString& fieldName, const QString& text) const;
    /// Opens the list with this object name and clicks an item.
    void choose(const QString& listName, const QString& item) const;

    /// The first widget of this class, and with this object name if one is given.
    template <class Widget>
    Widget* find(const QString& name = {}) const {
        return static_cast<Widget*>(findWidget(Widget::staticMetaObject, name));
    }
    /// The texts of the banners that show, a line each.
    std::string banners() const;

    // Call these before the action that opens the modal dialog; they are answered in turn.
    void answerNextQuestion(const QString& buttonText);
    void chooseNextFile(const std::string& path);
    /// The text of the last question that was answered.
    const QString& lastQuestion() const { return lastQuestion_; }

    /// Saves a picture of the window as NAME.png in the folder CIRCLET_SCREENSHOTS, if that is set.
    void screenshot(const QString& name) const;

private:
    void start();
    void answerDialog();
    QWidget* findWidget(const QMetaObject& type, const QString& name) const;

    Scratch scratch_;
    std::unique_ptr<Workbench> workbench_;
    QStringList answers_;
    QString lastQuestion_;
};

// Positions are in the coordinates of the view's `viewport()`.

/// An operator's card; for a tensor its own card, its label or its row. Empty if it is not drawn.
/// A click on the centre selects the object.
QRect rectOf(const GraphView& view, const Object& object);
/// Where the handle of this input is while its card is selected. Null if it is not drawn.
QPoint inputEndOf(const GraphView& view, OpId op, int slot);

} // namespace circlet::test
