#include "views/theme.h"

#include <QApplication>
#include <QFile>
#include <QHash>
#include <QIconEngine>
#include <QPainter>
#include <QProxyStyle>
#include <QRegularExpression>
#include <QStyle>
#include <QSvgRenderer>
#include <QWidget>

#include <algorithm>
#include <array>
#include <cmath>

namespace circlet {
namespace {

// In the order of `Color`.
constexpr std::array colorNames{
    "window",      "surface",     "raised",      "border",    "text",       "mutedText",      "accent",
    "onAccent",    "selection",   "error",       "errorFill", "warning",    "warningFill",    "success",
    "successFill", "info",        "infoFill",    "added",     "addedFill",  "removed",        "removedFill",
    "changed",     "changedFill", "canvas",      "node",      "nodeBorder", "nodeHeaderText", "edge",
    "edgeText",    "group",       "groupBorder", "upstream",  "downstream"};
static_assert(colorNames.size() == static_cast<std::size_t>(Color::Downstream) + 1);

/// The theme file, read for one mode.
struct Look {
    QHash<QString, QString> values;
    QString styleSheet;
    std::array<QColor, colorNames.size()> colors;
    std::array<QColor, 4> heat;
    std::array<QColor, 3> diverging;

    QColor color(const QString& name) const { return {values.value(name)}; }
    int pixels(const QString& name) const { return values.value(name).remove("px").toInt(); }
};

QByteArray readResource(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString substituted(const QString& rules, const QHash<QString, QString>& values) {
    QString result;
    qsizetype copied = 0;
    for (const auto& match : QRegularExpression("@(\\w+)").globalMatch(rules)) {
        result += rules.mid(copied, match.capturedStart() - copied) + values.value(match.captured(1));
        copied = match.capturedEnd();
    }
    return result + rules.mid(copied);
}

Look readLook(Theme::Mode mode) {
    Look look;
    QString rules;
    for (const QString& line : QString::fromUtf8(readResource(":/themes/circlet.theme")).split('\n')) {
        const QStringList words = line.split(' ', Qt::SkipEmptyParts);
        if (line.startsWith('@') && words.size() > 1) {
            look.values[words[0].mid(1)] = mode == Theme::Mode::Light ? words[1] : words.last();
        } else {
            rules += line + '\n';
        }
    }
    look.styleSheet = substituted(rules, look.values);
    for (std::size_t i = 0; i < colorNames.size(); ++i) {
        look.colors[i] = look.color(colorNames[i]);
    }
    look.heat = {look.color("heat0"), look.color("heat1"), look.color("heat2"), look.color("heat3")};
    look.diverging = {look.color("negative"), look.color("zero"), look.color("positive")};
    return look;
}

const Look& currentLook() {
    static const Look light = readLook(Theme::Mode::Light);
    static const Look dark = readLook(Theme::Mode::Dark);
    return Theme::instance().isDark() ? dark : light;
}

QPalette paletteOf(const Look& look) {
    QPalette palette(look.color("raised"), look.color("window"));
    const std::initializer_list<std::pair<QPalette::ColorRole, const char*>> roles{
        {QPalette::Base, "surface"},        {QPalette::AlternateBase, "window"},
        {QPalette::Button, "surface"},      {QPalette::Mid, "border"},
        {QPalette::WindowText, "text"},     {QPalette::Text, "text"},
        {QPalette::ButtonText, "text"},     {QPalette::PlaceholderText, "mutedText"},
        {QPalette::Highlight, "selection"}, {QPalette::HighlightedText, "text"},
        {QPalette::ToolTipBase, "surface"}, {QPalette::ToolTipText, "text"},
        {QPalette::Link, "accent"},         {QPalette::LinkVisited, "accent"}};
    for (const auto& [role, name] : roles) {
        palette.setColor(role, look.color(name));
    }
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, look.color("disabledText"));
    }
    return palette;
}

QColor alongScale(std::span<const QColor> stops, double fraction) {
    const double place =
        (std::isnan(fraction) ? 0 : std::clamp(fraction, 0.0, 1.0)) * static_cast<double>(stops.size() - 1);
    const std::size_t low = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    const double share = place - static_cast<double>(low);
    const auto mix = [share](int from, int to) { return qRound(from + (to - from) * share); };
    const QColor& a = stops[low];
    const QColor& b = stops[low + 1];
    return {mix(a.red(), b.red()), mix(a.green(), b.green()), mix(a.blue(), b.blue())};
}

/// Draws an SVG icon in a colour of the theme as it is at that moment, sharp at any scale.
class TintedIcon : public QIconEngine {
public:
    /// `tint` names a colour of the theme file.
    TintedIcon(QString name, QString tint) : name_(std::move(name)), tint_(std::move(tint)) {}

    QIconEngine* clone() const override { return new TintedIcon(name_, tint_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const int side = std::min(rect.width(), rect.height());
        const QRect square = QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, {side, side}, rect);
        painter->drawPixmap(square,
                            pixmap(square.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QColor color = currentLook().color(mode == QIcon::Disabled ? "disabledText" : tint_);
        if (color != drawnColor_ || size != drawn_.size()) {
            drawnColor_ = color;
            drawn_ = QPixmap(size);
            drawn_.fill(Qt::transparent);
            QPainter painter(&drawn_);
            QSvgRenderer(
                readResource(":/icons/" + name_ + ".svg").replace("currentColor", color.name().toLatin1()))
                .render(&painter);
        }
        return drawn_;
    }

private:
    QString name_;
    QString tint_;
    QColor drawnColor_;
    QPixmap drawn_;
};

QIcon tintedIcon(const QString& name, const QString& tint) {
    // Shared, so that a list that asks for an icon at every paint draws it only once.
    static QHash<std::pair<QString, QString>, QIcon> icons;
    if (icons.isEmpty()) {
        qAddPostRoutine([] { icons.clear(); });
    }
    QIcon& icon = icons[{name, tint}];
    if (icon.isNull()) {
        icon = QIcon(new TintedIcon(name, tint));
    }
    return icon;
}

/// Fusion, with our icons in Qt's own dialogs.
class CircletStyle : public QProxyStyle {
public:
    CircletStyle() : QProxyStyle("Fusion") {}

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option,
                       const QWidget* widget) const override {
        static const QHash<StandardPixmap, QString> names{{SP_ArrowBack, "back"},
                                                          {SP_ArrowForward, "forward"},
                                                          {SP_FileDialogToParent, "up"},
                                                          {SP_FileDialogNewFolder, "add"},
                                                          {SP_FileDialogListView, "list"},
                                                          {SP_FileDialogDetailedView, "table"},
                                                          {SP_DirIcon, "open"},
                                                          {SP_FileIcon, "file"},
                                                          {SP_LineEditClearButton, "close"}};
        return names.contains(which) ? theme::icon(names[which], Color::MutedText)
                                     : QProxyStyle::standardIcon(which, option, widget);
    }
};

QString familyColorName(std::string_view family) {
    const QString name =
        "family." + QString::fromUtf8(family.data(), static_cast<qsizetype>(family.size())).toLower();
    return currentLook().values.contains(name) ? name : "family.other";
}

} // namespace

Theme& Theme::instance() {
    static Theme theme;
    return theme;
}

void Theme::apply(Mode mode) {
    mode_ = mode;
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle(new CircletStyle);
        QApplication::setFont(theme::font());
    }
    QApplication::setPalette(paletteOf(currentLook()));
    qApp->setStyleSheet(currentLook().styleSheet);
    emit changed();
}

namespace theme {

QColor color(Color role) {
    return currentLook().colors[static_cast<std::size_t>(role)];
}

QColor familyColor(std::string_view family) {
    return currentLook().color(familyColorName(family));
}

QColor heat(double fraction) {
    return alongScale(currentLook().heat, fraction);
}

QColor diverging(double value) {
    return alongScale(currentLook().diverging, (value + 1) / 2);
}

QFont font(Font role) {
    const Look& look = currentLook();
    QFont font(look.values.value(role == Font::Mono ? "monoFont" : "font"));
    font.setStyleHint(role == Font::Mono ? QFont::Monospace : QFont::SansSerif);
    // Shaping would let Inter draw the x of "conv3x3" as ×.
    font.setStyleStrategy(QFont::PreferNoShaping);
    const bool small = role == Font::Small || role == Font::Mono;
    font.setPixelSize(look.pixels(small ? "smallSize" : role == Font::Title ? "titleSize" : "bodySize"));
    font.setWeight(role == Font::Strong || role == Font::Title ? QFont::DemiBold : QFont::Normal);
    return font;
}

int margin() {
    return currentLook().pixels("margin");
}

int spacing() {
    return currentLook().pixels("spacing");
}

QIcon icon(const QString& name, Color tint) {
    return name.isEmpty() ? QIcon() : tintedIcon(name, colorNames[static_cast<std::size_t>(tint)]);
}

QIcon familyIcon(std::string_view family) {
    return tintedIcon("swatch", familyColorName(family));
}

void setRole(QWidget* widget, const char* role) {
    if (widget->property("role").toString() == role) {
        return;
    }
    widget->setProperty("role", role);
    if (widget->testAttribute(Qt::WA_WState_Polished)) {
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
        widget->update();
    }
}

} // namespace theme
} // namespace circlet
