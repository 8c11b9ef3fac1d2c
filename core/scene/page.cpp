#include "core/scene/page.h"

#include "core/base/text.h"

namespace circlet::scene {
namespace {

constexpr double pageMargin = 28;
constexpr double padding = 10;
constexpr double lineHeight = 18;
constexpr double swatch = 11;
constexpr double narrowestLegend = 150;
constexpr int scaleSteps = 30;

Rect legendRect(const Scene& scene, const Legend& legend) {
    const TextMeasure& measure = usualMeasure();
    double width = std::max<double>(narrowestLegend, measure.widthOf(legend.title, TextStyle::Title));
    for (const Legend::Entry& entry : legend.entries) {
        width = std::max(width, swatch + 2 * padding +
                                    measure.widthOf(entry.name + formatCount(entry.count), TextStyle::Row));
    }
    width += 2 * padding;
    const int lines = 1 + countOf(legend.entries) + (legend.hottest.empty() ? 0 : 2);
    const Rect& all = scene.geometry->bounds;
    return {all.x - pageMargin - width, all.y, width, lines * lineHeight + padding};
}

void paintLegend(const Legend& legend, const Rect& rect, const Palette& palette, Surface& surface) {
    surface.fill(rect, metrics::cornerRadius, palette.node);
    surface.outline(rect, metrics::cornerRadius, {palette.nodeBorder});
    const double left = rect.x + padding;
    const double right = rect.right() - padding;
    double y = rect.y + (padding + lineHeight) / 2;
    surface.text({left, y}, legend.title, TextStyle::Title, Align::Left, palette.text);
    if (!legend.hottest.empty()) {
        y += lineHeight;
        for (int step = 0; step < scaleSteps; ++step) {
            const double x = left + (right - left) * step / scaleSteps;
            surface.fill({x, y - swatch / 2, right - x, swatch}, 0,
                         palette.heatColor(step / (scaleSteps - 1.0)));
        }
        y += lineHeight;
        surface.text({left, y}, legend.coldest, TextStyle::Row, Align::Left, palette.text);
        surface.text({right, y}, legend.hottest, TextStyle::Row, Align::Right, palette.text);
    }
    for (const Legend::Entry& entry : legend.entries) {
        y += lineHeight;
        surface.fill({left, y - swatch / 2, swatch, swatch}, 3, palette.of(entry.hue));
        surface.text({left + swatch + padding / 2, y}, entry.name, TextStyle::Row, Align::Left, palette.text);
        surface.text({right, y}, formatCount(entry.count), TextStyle::Row, Align::Right, palette.mutedText);
    }
}

} // namespace

Rect pageOf(const Scene& scene, const Looks& looks) {
    const Rect& all = scene.geometry->bounds;
    return (looks.legend ? all.united(legendRect(scene, *looks.legend)) : all).grown(pageMargin);
}

void paintPage(const Scene& scene, const View& view, const Palette& palette, const Looks& looks,
               Surface& surface) {
    surface.fill(view.area.grown(1), 0, palette.canvas);
    paintScene(scene, view, palette, looks, surface);
    if (looks.legend) {
        paintLegend(*looks.legend, legendRect(scene, *looks.legend), palette, surface);
    }
}

} // namespace circlet::scene
