#include "app/gui/questions.h"

#include "views/theme.h"

#include <QApplication>
#include <QLineEdit>
#include <QMessageBox>
#include <QPointer>
#include <QPushButton>

namespace circlet {

int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers) {
    QMessageBox box(parent);
    box.setWindowTitle("Circlet");
    box.setIconPixmap(theme::icon("warning", Color::Warning).pixmap(QSize(32, 32), box.devicePixelRatio()));
    box.setTextFormat(Qt::PlainText);
    // In one text, since Qt 6.4 reads the informative text as HTML whatever the format.
    box.setText(question + "\n\n" + detail);
    QList<QAbstractButton*> buttons;
    for (const QString& answer : answers) {
        QPushButton* button = box.addButton(answer, QMessageBox::AcceptRole);
        if (buttons.isEmpty()) {
            theme::setRole(button, "primary");
            box.setDefaultButton(button);
        }
        buttons.push_back(button);
    }
    box.setEscapeButton(box.addButton(QObject::tr("Cancel"), QMessageBox::RejectRole));
    box.exec();
    return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

void commitTyping() {
    const QPointer<QLineEdit> field = qobject_cast<QLineEdit*>(QApplication::focusWidget());
    if (field && field->isModified()) {
        field->clearFocus();
        if (field) {
            field->setFocus();
        }
    }
}

} // namespace circlet
