#include "views/text.h"

#include "core/base/text.h"

#include <QFile>
#include <QLabel>

namespace circlet {

QString displayText(std::string_view text) {
    constexpr std::size_t mostCharacters = 1500;
    return text.size() > mostCharacters ? wholeText(elided(text, mostCharacters)) : wholeText(text);
}

QString wholeText(std::string_view text) {
    return QString::fromStdString(printable(text));
}

QString displayLines(std::string_view text) {
    QStringList lines;
    for (const std::string_view line : split(text, '\n')) {
        lines.push_back(displayText(line));
    }
    return lines.join('\n');
}

QString plainToolTip(const QString& text) {
    if (text.isEmpty()) {
        return {};
    }
    // Qt wraps rich tooltips very narrowly, and never inside a word: names can be one huge word.
    constexpr qsizetype lineLength = 90;
    constexpr qsizetype mostCharacters = 2000;
    QStringList lines;
    for (QString line : (text.size() > mostCharacters ? text.left(mostCharacters) + "…" : text).split('\n')) {
        while (line.size() > lineLength) {
            const qsizetype space = line.lastIndexOf(' ', lineLength);
            const qsizetype end = space > lineLength / 2 ? space + 1 : lineLength;
            lines.push_back(line.left(end));
            line.remove(0, end);
        }
        lines.push_back(line);
    }
    return "<p style='white-space:pre'>" + lines.join('\n').toHtmlEscaped() + "</p>";
}

QString withoutMnemonics(const QString& text) {
    return QString(text).replace('&', "&&");
}

QLabel* plainLabel(const QString& text, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QLabel* wrappedLabel(const QString& text, QWidget* parent) {
    QLabel* label = plainLabel(text, parent);
    label->setWordWrap(true);
    // Or else one long word would force its panel wider.
    label->setMinimumWidth(1);
    return label;
}

std::string toPath(const QString& path) {
    return QFile::encodeName(path).toStdString();
}

QString fromPath(const std::string& path) {
    return QFile::decodeName(path.c_str());
}

} // namespace circlet
