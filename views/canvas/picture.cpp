#include "views/canvas/picture.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scene/svg.h"
#include "views/canvas/qt_surface.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

#include <cmath>

namespace circlet::canvas {
namespace {

using scene::Rect;

/// Qt's painter goes no further, and viewers of PDF no further than 200 inches.
constexpr double longestImageSide = 32'000;
constexpr double mostPixels = 80e6;
constexpr double longestPageSide = 14'400;
constexpr double leastImageScale = 0.6;

void paintPart(QPainter& painter, const Picture& picture, const Rect& part, double scale, SceneFonts& fonts) {
    QtSurface surface(painter, {part.x, part.y}, scale, fonts);
    scene::paintPage(*picture.scene, {part.grown(1), std::min(scale, 1.0)}, picture.palette, picture.looks,
                     surface);
}

void writePdf(const Picture& picture, QIODevice& device, const Progress& progress) {
    const Rect all = scene::pageOf(*picture.scene, picture.looks);
    const int columns = static_cast<int>(std::ceil(all.width / longestPageSide));
    const int rows = static_cast<int>(std::ceil(all.height / longestPageSide));
    const QSizeF page(std::ceil(all.width / columns), std::ceil(all.height / rows));
    QPdfWriter writer(&device);
    writer.setCreator("Circlet");
    writer.setResolution(72);
    writer.setPageLayout(
        {QPageSize(page, QPageSize::Point, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
    QPainter painter(&writer);
    SceneFonts fonts;
    for (int i = 0; i < rows * columns; ++i) {
        progress.report("Writing pages", static_cast<double>(i) / (rows * columns));
        if (i > 0) {
            writer.newPage();
        }
        const auto [row, column] = std::div(i, columns);
        paintPart(painter, picture,
                  {all.x + column * page.width(), all.y + row * page.height(), page.width(), page.height()},
                  1, fonts);
    }
}

} // namespace

StillLooks::StillLooks(const scene::Scene& scene, const scene::Looks& looks, const scene::Palette& palette) {
    legend = looks.legend;
    problems = looks.problems;
    for (int node = 0; node < scene.nodeCount(); ++node) {
        const scene::NodeLook look = looks.ofNode(node, palette);
        nodes_.push_back({.tint = look.tint, .beacon = look.beacon});
        badges_.push_back(looks.badgeOf(node));
    }
}

QImage imageOf(const Picture& picture) {
    const Rect page = scene::pageOf(*picture.scene, picture.looks);
    const double scale = std::min({2.0, longestImageSide / std::max(page.width, page.height),
                                   std::sqrt(mostPixels / (page.width * page.height))});
    if (scale < leastImageScale) {
        fail("The graph is too large for a bitmap. Export it as SVG or PDF, close some groups, or select a "
             "part.");
    }
    QImage image(QSizeF(page.width * scale, page.height * scale).toSize(), QImage::Format_RGB32);
    if (image.isNull()) {
        throw std::bad_alloc();
    }
    QPainter painter(&image);
    SceneFonts fonts;
    paintPart(painter, picture, page, scale, fonts);
    return image;
}

void writePicture(const Picture& picture, const std::string& path, const Progress& progress) {
    const std::string name = lowercased(path);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (name.ends_with(".svg")) {
        buffer.write(QByteArray::fromStdString(scene::svgOf(*picture.scene, picture.palette, picture.looks)));
    } else if (name.ends_with(".pdf")) {
        writePdf(picture, buffer, progress);
    } else if (!name.ends_with(".png")) {
        fail("The name of a picture must end in .svg, .png or .pdf: {}", printable(path));
    } else if (!imageOf(picture).save(&buffer, "PNG")) {
        fail("The picture could not be encoded as PNG.");
    }
    progress.checkCancelled();
    writeFile(path, {buffer.data().constData(), static_cast<std::size_t>(buffer.size())});
}

} // namespace circlet::canvas
