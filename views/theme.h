// The look of the window. All values are in resources/themes/circlet.theme.
#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

#include <cstdint>
#include <string_view>

namespace circlet {

enum class Color : std::uint8_t {
    /// Behind the toolbar, tabs and status bar.
    Window,
    /// Behind panels, lists and fields.
    Surface,
    /// Table headers, hovered rows, chips.
    Raised,
    Border,
    Text,
    MutedText,
    /// Links, focus and the selection's outline.
    Accent,
    OnAccent,
    /// Behind selected rows; `Text` reads on it.
    Selection,
    // Each of these reads as text on `Surface`, on `Window` and on its own fill.
    Error,
    ErrorFill,
    Warning,
    WarningFill,
    Success,
    SuccessFill,
    Info,
    InfoFill,
    Added,
    AddedFill,
    Removed,
    RemovedFill,
    Changed,
    ChangedFill,
    // The canvas.
    Canvas,
    Node,
    NodeBorder,
    /// On any `familyColor`.
    NodeHeaderText,
    Edge,
    EdgeText,
    Group,
    GroupBorder,
    Upstream,
    Downstream,
};

enum class Font : std::uint8_t { Body, Small, Strong, Title, Mono };
enum class Tone : std::uint8_t { Info, Success, Warning, Error };

class Theme : public QObject {
    Q_OBJECT

public:
    enum class Mode : std::uint8_t { Light, Dark };

    static Theme& instance();

    /// Sets the application's style, palette, font and style sheet.
    void apply(Mode mode);
    Mode mode() const { return mode_; }
    bool isDark() const { return mode_ == Mode::Dark; }

signals:
    /// Widgets are repainted anyway: this is for whoever keeps colours or pictures.
    void changed();

private:
    Mode mode_ = Mode::Light;
};

namespace theme {

QColor color(Color role);
/// The header of an operator's card, by `nameOf(Family)` in any letter case. Grey for an unknown name.
QColor familyColor(std::string_view family);
/// From little (0) to much (1), in neither red nor amber.
QColor heat(double fraction);
/// From -1 through 0 to 1, for signed values.
QColor diverging(double value);

QFont font(Font role = Font::Body);
/// In pixels: around the content of a panel, and between its controls.
int margin();
int spacing();

/// resources/icons/NAME.svg: 16 by 16, drawn in `currentColor`. The icon follows the theme by itself.
QIcon icon(const QString& name, Color tint = Color::Text);

/// A square of `familyColor`.
QIcon familyIcon(std::string_view family);

/// Gives a widget one of the style sheet's roles. Labels: "muted", "heading", "title", "error",
/// "warning", "success", "chip". Buttons: "primary", "link". A QFrame: "card", "bar" (a panel's row of
/// controls).
void setRole(QWidget* widget, const char* role);

} // namespace theme
} // namespace circlet
