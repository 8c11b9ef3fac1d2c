#include "core/base/input_file.h"
#include "core/model/large_constants.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <numeric>

using namespace circlet;
using namespace circlet::test;

namespace {

/// At the start of a file of this size, the rest of which is a hole.
Bytes inFileOf(std::uintmax_t size, const Array& values, const Scratch& scratch) {
    const std::string path = scratch.write("weights", asText(values.block().bytes()));
    std::filesystem::resize_file(path, size);
    return {InputFile::open(path), 0, values.block().size()};
}

Array counting(const Shape& shape) {
    std::vector<std::int32_t> values(elementCount(shape).value());
    std::iota(values.begin(), values.end(), 0);
    return Array::of(shape, values);
}

} // namespace

class LargeConstantsTest : public QObject {
    Q_OBJECT

private slots:
    void piecesGiveWhatTheWholeGives() {
        const Array values = counting({7, 500, 600});
        for (const std::uintmax_t size : {16 << 20, 256 << 20}) {
            const Scratch scratch;
            const Bytes source = inFileOf(size, values, scratch);
            const Bytes turned =
                changedRows(source, values.type(), values.shape(), [](const Array& rows, std::int64_t) {
                    return rows.transposed({0, 2, 1});
                });
            const Bytes wide = convertedBytes(turned, values.type(), TensorType::INT64);
            QCOMPARE(wide.file() != nullptr, size > 16 << 20);
            QVERIFY(turned.load() == values.transposed({0, 2, 1}).block());
            QVERIFY(wide.load() == values.transposed({0, 2, 1}).converted(TensorType::INT64).block());
        }
    }

    void aMissingTemporaryFolderIsNamed() {
        const Scratch scratch;
        const Array values = counting({1 << 16});
        const Bytes source = inFileOf(256 << 20, values, scratch);
        const QByteArray old = qgetenv("TMPDIR");
        qputenv("TMPDIR", "/no/such/folder");
        const std::string error = errorOf([&] { derivedBytes(source, values); });
        old.isEmpty() ? qunsetenv("TMPDIR") : qputenv("TMPDIR", old);
        QVERIFY2(error.find("TMPDIR") != std::string::npos, error.c_str());
    }
};

QTEST_GUILESS_MAIN(LargeConstantsTest)
#include "large_constants_test.moc"
