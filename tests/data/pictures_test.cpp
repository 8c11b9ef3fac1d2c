// Folders of pictures, and the way from a picture to an input.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/data/picture.h"
#include "core/edit/command.h"
#include "tests/data/data_models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <QImage>

#include <filesystem>

using namespace circlet;
using namespace circlet::test;

namespace {

/// Rows of grey pixels.
Array greyPicture(std::int64_t height, const std::vector<std::uint8_t>& values) {
    const std::int64_t width = std::ssize(values) / height;
    return Array::of({height, width}, values).strided({height, width, 3}, {width, 1, 0});
}

Model withMetadata(const Model& model, const meta::TensorMetadata& input) {
    Editor editor(model);
    meta::store(editor, {.subgraphs = {{.inputs = {input}}}});
    return editor.model();
}

} // namespace

class PicturesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    /// 6 by 2: a third red, a third (10, 20, 30), a third blue.
    std::string striped_ = scratch_.path("striped.png");

    std::string valuesFor(const Model& model, const DataOptions& options = {}) const {
        return formatValues(samplesIn(model, striped_, options).inputs(0).front(), 6);
    }

private slots:
    void initTestCase() {
        QImage image(6, 2, QImage::Format_ARGB32);
        for (int pixel = 0; pixel < 12; ++pixel) {
            image.setPixel(
                pixel % 6, pixel / 6,
                std::array{qRgb(255, 0, 0), qRgba(10, 20, 30, 128), qRgb(0, 0, 255)}[pixel % 6 / 2]);
        }
        QVERIFY(image.save(QString::fromStdString(striped_)));
    }

    /// The expected values are Pillow's.
    void scalingIsBilinearAndWidensWhenItShrinks() {
        QVERIFY(scaledPicture(greyPicture(1, {0, 100}), {4, 1}, {4, 1}) == greyPicture(1, {0, 25, 75, 100}));
        QVERIFY(scaledPicture(greyPicture(4, {0, 70, 140, 210}), {1, 2}, {1, 2}) ==
                greyPicture(2, {50, 160}));
        QVERIFY(scaledPicture(greyPicture(1, {1, 2, 3, 4, 5}), {5, 1}, {2, 1}) == greyPicture(1, {3, 4}));
    }

    void sizeCropAndChannelsFollowTheOptions() {
        const DataOptions cropped{.crops = true, .pixels = PixelRange::ZeroTo255};
        QCOMPARE(valuesFor(passThrough({1, 2, 2, 3}), cropped), "[10, 20, 30, 10, 20, 30, …]");
        QCOMPARE(valuesFor(passThrough({1, 3, 2, 2}), cropped), "[10, 10, 10, 10, 20, 20, …]");
        QCOMPARE(valuesFor(passThrough({1, 2, 2, 1}), cropped), "[18.15, 18.15, 18.15, 18.15]");
        QCOMPARE(valuesFor(passThrough({1, 1, 2, 3}),
                           {.size = {{2}}, .mean = {30, 0, 0}, .deviation = {10}, .isBgr = true}),
                 "[0, 2, 1, 0, 2, 1]");
        QCOMPARE(valuesFor(passThrough({1, 1, 1, 3}), {.size = {{6, 2}}, .pixels = PixelRange::ZeroTo255}),
                 "[10, 20, 30]");
        QVERIFY(valuesFor(passThrough({1, 2, 2, 3}), {.pixels = PixelRange::ZeroTo255}) !=
                valuesFor(passThrough({1, 2, 2, 3}), cropped));
        VERIFY_FAILS(valuesFor(passThrough({1, 4, 4, 3}), {.size = {{3}}}), "too small");
        VERIFY_FAILS(valuesFor(passThrough({1, 10})), "an image needs");
    }

    void aDynamicSizeComesFromThePictureOrTheMetadata() {
        const Model open = passThrough({dynamicDim, dynamicDim, dynamicDim, 3});
        const auto shapeFor = [&](const Model& model, const DataOptions& options) {
            return formatShape(samplesIn(model, striped_, options).inputs(0).front().shape());
        };
        QCOMPARE(shapeFor(open, {}), "1×2×6×3");
        QCOMPARE(shapeFor(open, {.size = {{4}}}), "1×4×12×3");
        QCOMPARE(shapeFor(open, {.size = {{4}}, .crops = true}), "1×4×4×3");
        QCOMPARE(
            shapeFor(withMetadata(open, {.content = meta::Content{meta::Image{.defaultSize = {{5, 7}}}}}),
                     {}),
            "1×7×5×3");
    }

    void scalingComesFromTheModelOrIsSaidToBeAssumed() {
        const Model plain = passThrough({1, 2, 6, 3});
        QCOMPARE(valuesFor(plain), "[1, -1, -1, 1, -1, -1, …]");
        VERIFY_CONTAINS(samplesIn(plain, striped_).notes().at(0), "scaled from -1 to 1");
        const Model described = withMetadata(plain, {.units = {{meta::Normalization{{5}, {50}}}}});
        QCOMPARE(valuesFor(described), "[5, -0.1, -0.1, 5, -0.1, -0.1, …]");
        QVERIFY(samplesIn(described, striped_).notes().empty());
        QCOMPARE(valuesFor(described, {.pixels = PixelRange::ZeroToOne}), "[1, 0, 0, 1, 0, 0, …]");
        QCOMPARE(valuesFor(plain, {.mean = {0.5}, .deviation = {0.25}}), "[2, -2, -2, 2, -2, -2, …]");
        QCOMPARE(valuesFor(passThrough({1, 2, 6, 3}, TensorType::INT8, stepsOf(1.0F / 255, -128))),
                 "[127, -128, -128, 127, -128, -128, …]");
        QCOMPARE(valuesFor(passThrough({1, 2, 6, 3}, TensorType::UINT8)), "[255, 0, 0, 255, 0, 0, …]");
    }

    void aGreyInputIsNeverTakenForImageNets() {
        QCOMPARE(valuesFor(passThrough({1, 2, 6, 1}, TensorType::INT8, stepsOf(0.02F, 0))),
                 "[-20, -20, -43, -43, -39, -39, …]");
    }

    void aModelThatNormalisesGetsPlainPixels() {
        Builder b;
        b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, {1, 2, 6, 3})}));
        QCOMPARE(
            valuesFor(applyScript(b.finish(), "interface sg:0.inputs[0] mean=127.5 deviation=127.5").model),
            "[255, 0, 0, 255, 0, 0, …]");
    }

    void aPictureAndItsLabelFillABatch() {
        const Samples samples =
            samplesIn(passThrough({3, 2, 6, 3}), striped_, {.labels = scratch_.write("label.txt", "7")});
        QCOMPARE(formatShape(samples.inputs(0).front().shape()), "3×2×6×3");
        QCOMPARE(formatValues(samples.labels(0).value_or(Array())), "[7, 7, 7]");
    }

    void aBadPictureIsNamed() {
        std::filesystem::create_directory(scratch_.path("photos"));
        QImage image(64, 64, QImage::Format_RGB32);
        image.fill(qRgb(200, 100, 50));
        QVERIFY(image.save(QString::fromStdString(scratch_.path("photos/0.JPG")), "JPEG", 100));
        const std::string jpeg = readFile(scratch_.path("photos/0.JPG"));
        scratch_.write("photos/1.jpg", jpeg.substr(0, jpeg.size() - 20));
        scratch_.write("photos/2.png", readFile(striped_).substr(0, 60));
        scratch_.write("photos/3.png", "<html>");
        scratch_.write("photos/4.webp", "");
        std::string huge = jpeg;
        huge.replace(huge.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
        scratch_.write("photos/5.jpg", huge);
        const Samples samples =
            samplesIn(passThrough({1, 2, 2, 3}), scratch_.path("photos"), {.pixels = PixelRange::ZeroTo255});
        QVERIFY(std::abs(samples.inputs(0).front().real(1) - 100) <= 1);
        VERIFY_FAILS(samples.inputs(1), "photos/1.jpg: it is a damaged JPEG");
        VERIFY_FAILS(samples.inputs(2), "photos/2.png: it is a damaged PNG");
        VERIFY_FAILS(samples.inputs(3), "photos/3.png: it is neither");
        VERIFY_FAILS(samples.inputs(4), "61680×61680 pixels, and Circlet's limit");
        VERIFY_CONTAINS(samples.notes().at(0), "4.webp");
    }

    void anArrayIsShownOverItsRange() {
        QVERIFY(pictureOfValues(Array::of<float>({1, 1, 2, 2}, {-1, 0, 0.2F, 4})) ==
                greyPicture(2, {0, 51, 61, 255}));
        QVERIFY(!pictureOfValues(Array(TensorType::FLOAT32, {1, 10})));
    }
};

QTEST_GUILESS_MAIN(PicturesTest)
#include "pictures_test.moc"
