// Data sets of arrays and raw files, and their labels.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "tests/data/data_models.h"
#include "tests/support/checks.h"
#include "tests/support/data_files.h"
#include "tests/support/scratch.h"

#include <filesystem>
#include <future>
#include <numeric>

using namespace circlet;
using namespace circlet::test;
namespace fs = std::filesystem;

namespace {

/// 0, 1, 2, …
Array counting(const Shape& shape, TensorType type = TensorType::FLOAT32) {
    std::vector<double> values(elementCount(shape).value_or(0));
    std::iota(values.begin(), values.end(), 0);
    return Array::ofReals(type, shape, values);
}

Array pairOf(float first, float second) {
    return Array::of<float>({1, 2}, {first, second});
}

std::string rawOf(const Array& array) {
    return std::string(asText(array.block().bytes()));
}

Model twoInputs() {
    Builder b;
    b.output(b.input("x", TensorType::FLOAT32, {1, 2}));
    b.output(b.input("n", TensorType::INT32, {}));
    return b.finish();
}

std::string labelsText(const Samples& samples) {
    std::string text;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        text += formatValues(samples.labels(index).value_or(Array()));
    }
    return text;
}

std::string notesOf(const Samples& samples) {
    return joined(samples.notes(), "\n");
}

} // namespace

class DataSetTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    Model pairs_ = passThrough({1, 2});

    std::string npz(const std::vector<NamedArray>& arrays) const {
        writeNpz(scratch_.path("data.npz"), arrays);
        return scratch_.path("data.npz");
    }
    /// Each file's sample starts with its position.
    std::string folderOf(const std::string& name, const std::vector<std::string>& files) const {
        for (float position = 0; const std::string& file : files) {
            const fs::path path = fs::path(scratch_.path(name)) / file;
            fs::create_directories(path.parent_path());
            writeNpy(path, pairOf(position++, 0));
        }
        return scratch_.path(name);
    }

private slots:
    void samplesLieAlongTheFirstAxis() {
        for (const Shape& dims : {Shape{1, 2}, Shape{dynamicDim, 2}}) {
            for (const Shape& stored : {Shape{3, 1, 2}, Shape{3, 2}, Shape{3, 2, 1}}) {
                const Samples samples = samplesIn(passThrough(dims), npz({{"x", counting(stored)}}));
                QCOMPARE(samples.size(), 3);
                QVERIFY(samples.inputs(2).front() == pairOf(4, 5));
                QVERIFY(samples.notes().empty());
                VERIFY_FAILS(samples.inputs(3), "there is no sample 3");
            }
        }
        QCOMPARE(samplesIn(pairs_, npz({{"x", counting({2})}})).size(), 1);
        QCOMPARE(samplesIn(passThrough({dynamicDim}), npz({{"x", counting({50})}})).size(), 1);
        QCOMPARE(samplesIn(passThrough({dynamicDim, 2}), npz({{"x", counting({3, 2})}}),
                           {.keepsArraysWhole = true})
                     .size(),
                 1);
        VERIFY_FAILS(samplesIn(pairs_, npz({{"x", counting({3, 5})}})),
                     "must be FLOAT32 1×2, but is given FLOAT32 3×5");
        VERIFY_FAILS(samplesIn(pairs_, npz({{"x", counting({0, 2})}})), "holds no samples");
    }

    void aFixedBatchTakesSeveralRowsAndTheirLabels() {
        const Samples samples =
            samplesIn(passThrough({2, 3}),
                      npz({{"images", counting({5, 3})}, {"labels", counting({5}, TensorType::INT64)}}));
        QCOMPARE(labelsText(samples), "[0, 1][2, 3]");
        QCOMPARE(samples.inputs(1).front().real(0), 6.0);
        VERIFY_CONTAINS(notesOf(samples), "the last 1 row of the file was left out");
    }

    void allInputsAndTheLabelsMustBeAsMany() {
        const Samples samples =
            samplesIn(twoInputs(), npz({{"n", counting({3}, TensorType::INT32)}, {"x", counting({3, 2})}}));
        QCOMPARE(samples.inputs(2).back().integer(0), 2);
        VERIFY_FAILS(
            samplesIn(twoInputs(), npz({{"n", counting({4}, TensorType::INT32)}, {"x", counting({3, 2})}})),
            "3 samples for input 0 \"x\", but 4 samples for input 1 \"n\"");
        VERIFY_FAILS(samplesIn(pairs_, npz({{"x", counting({3, 2})}, {"labels", counting({2})}})),
                     "3 samples, but 2 labels");
    }

    void otherTypesAreConvertedWithOneNote() {
        const Samples samples = samplesIn(pairs_, npz({{"x", counting({3, 2}, TensorType::FLOAT64)}}));
        QVERIFY(samples.inputs(1).front() == pairOf(2, 3));
        QCOMPARE(notesOf(samples), "The FLOAT64 values for input 0 \"x\" were converted to FLOAT32.");
        const Samples whole = samplesIn(passThrough({1}, TensorType::INT32),
                                        npz({{"x", Array::of<double>({3}, {7, 0.5, 3e9})}}));
        QCOMPARE(whole.inputs(0).front().integer(0), 7);
        VERIFY_FAILS(whole.inputs(1), "sample 1 of");
        VERIFY_FAILS(whole.inputs(2), "is INT32, which cannot hold");
    }

    void aQuantisedInputTakesRealOrStoredValues() {
        const Model model = passThrough({1, 2}, TensorType::INT8, stepsOf(0.5, 10));
        const Samples real = samplesIn(model, npz({{"x", pairOf(1.1F, -2)}}));
        QCOMPARE(formatValues(real.inputs(0).front()), "[12, 6]");
        QVERIFY(real.realInputs(0).front() == pairOf(1.1F, -2));
        const Samples stored = samplesIn(model, npz({{"x", Array::of<std::int8_t>({1, 2}, {12, 6})}}));
        QCOMPARE(formatValues(stored.inputs(0).front()), "[12, 6]");
        QVERIFY(stored.realInputs(0).front() == pairOf(1, -2));
    }

    void aSampleWithNanIsNamed() {
        const Samples samples = samplesIn(pairs_, npz({{"x", Array::of<float>({2, 2}, {0, 1, 2, NAN})}}));
        VERIFY_FAILS(samples.inputs(1), "sample 1 of " + scratch_.path("data.npz") + " holds NaN");
    }

    void arraysAreScaledOnlyOnRequest() {
        const std::string path = npz({{"x", counting({3, 2}, TensorType::UINT8)}});
        QVERIFY(samplesIn(pairs_, path, {.mean = {1}, .deviation = {2}}).inputs(2).front() == pairOf(1.5, 2));
        VERIFY_FAILS(samplesIn(pairs_, path, {.crops = true}), "are for pictures");
        VERIFY_FAILS(samplesIn(pairs_, path, {.mean = {1, 2, 3}}), "for 3 channels");
    }

    void aLimitSpreadsOverAll() {
        const Samples samples =
            samplesIn(pairs_, npz({{"x", counting({10, 2})}, {"y", counting({10})}}), {.limit = 4});
        QCOMPARE(labelsText(samples), "[0][2][5][7]");
        QCOMPARE(samples.name(3), "sample 7");
        QCOMPARE(samples.summary(), "4 of 10 samples with labels");
    }

    void aLargeCompressedFileIsReadInAnyOrderFromTwoThreads() {
        const std::string path = scratch_.path("large.npz");
        writeCompressedNpz(path, {{"x", counting({7, 500})}}, 500);
        const Samples samples = samplesIn(passThrough({1, 500}), path);
        QCOMPARE(samples.size(), 3500);
        const auto countRight = [&](std::size_t step) {
            int right = 0;
            for (std::size_t turn = 0; turn < 3500; ++turn) {
                const std::size_t index = turn * step % 3500;
                right +=
                    samples.inputs(index).front().integer(499) == std::int64_t(index % 7 * 500 + 499) ? 1 : 0;
            }
            return right;
        };
        auto other = std::async(std::launch::async, countRight, 101);
        QCOMPARE(countRight(1), 3500);
        QCOMPARE(other.get(), 3500);

        std::string damaged = readFile(path);
        damaged[damaged.size() * 3 / 4] ^= 0x55;
        const Samples spoiled = samplesIn(passThrough({1, 500}), scratch_.write("damaged.npz", damaged));
        VERIFY_FAILS(spoiled.inputs(3499), "its compressed data is damaged");
        VERIFY_FAILS(spoiled.inputs(3499), "its compressed data is damaged");
    }

    void aFileThatIsOverwrittenIsNoticed() {
        const Samples samples = samplesIn(pairs_, npz({{"x", counting({3, 2})}}));
        QFile file(QString::fromStdString(scratch_.path("data.npz")));
        QVERIFY(file.resize(10));
        VERIFY_FAILS(samples.inputs(1), "data.npz");
    }

    void onesHdf5HoldsTypedOrRawSamples() {
        const std::string path = scratch_.path("one.h5");
        const Array raw(TensorType::UINT8, {8}, pairOf(3, 4).block());
        writeCalibrationHdf5(path, {pairOf(1, 2), raw, counting({1, 3})}, 4);
        const Samples samples = samplesIn(pairs_, path);
        QCOMPARE(samples.size(), 12);
        QVERIFY(samples.inputs(9).front() == pairOf(1, 2));
        QVERIFY(samples.inputs(10).front() == pairOf(3, 4));
        VERIFY_FAILS(samples.inputs(11), "sample 11 of " + path + ": input 0");
    }

    void aRawFolderHoldsAllInputsInEachFile() {
        fs::create_directory(scratch_.path("raw"));
        scratch_.write("raw/a", rawOf(pairOf(1, 2)) + rawOf(Array::of<std::int32_t>({}, {9})));
        scratch_.write("raw/b", "short");
        scratch_.write("raw/README.md", "notes");
        const Samples samples = samplesIn(twoInputs(), scratch_.path("raw"));
        QCOMPARE(samples.size(), 2);
        QVERIFY(samples.inputs(0).front() == pairOf(1, 2));
        QCOMPARE(samples.inputs(0).back().integer(0), 9);
        VERIFY_FAILS(samples.inputs(1),
                     "raw/b holds 5 bytes of raw data, but a sample for the model needs 12");
    }

    void aListNamesAFileForEachInput() {
        scratch_.write("x.data", rawOf(pairOf(1, 2)));
        scratch_.write("n.data", rawOf(Array::of<std::int32_t>({}, {9})));
        for (const char* name : {"list.txt", "datalist"}) {
            const Samples samples = samplesIn(
                twoInputs(),
                scratch_.write(name,
                               "\xEF\xBB\xBFx.data  n.data \r\n\r\nx.data gone\r\nx.data n.data n.data"));
            QCOMPARE(samples.size(), 3);
            QCOMPARE(samples.inputs(0).back().integer(0), 9);
            VERIFY_FAILS(samples.inputs(1), "line 3 of " + scratch_.path(name) + ": \"gone\" is no file");
            VERIFY_FAILS(samples.inputs(2), "nor one for each of the 2 inputs");
        }
    }

    void aFolderIsReadInTheOrderOfItsNumbers() {
        const std::string folder = folderOf("numbered", {"2.npy", "10.npy", ".hidden.npy"});
        scratch_.write("numbered/run.py", "");
        writeNpy(folder + "/labels.npy", Array::of<std::int64_t>({2}, {1, 0}));
        const Samples samples = samplesIn(pairs_, folder);
        QCOMPARE(samples.title(1), "10.npy, labelled 0");
        QCOMPARE(samples.indexOf("10.npy"), 1);
        VERIFY_CONTAINS(notesOf(samples), "\"2.npy\" comes before \"10.npy\"");
        VERIFY_CONTAINS(notesOf(samples), "run.py");
        fs::create_directory(scratch_.path("empty"));
        VERIFY_FAILS(samplesIn(pairs_, scratch_.path("empty")), "holds no samples");
    }

    void subfoldersAreClasses() {
        const std::string pets = folderOf("pets", {"dog/1.npy", "Cat/1.npy", "dog/2.npy"});
        const Samples sorted = samplesIn(pairs_, pets);
        QCOMPARE(labelsText(sorted), "[0][1][1]");
        VERIFY_CONTAINS(notesOf(sorted), "from \"Cat\" as class 0");
        Builder b;
        const TensorId x = b.input("x", TensorType::FLOAT32, {1, 2});
        b.output(b.add(Opcode::CONCATENATION, {x, x}, {{"axis", 1}}));
        const Model wider = b.finish();
        const Samples unsure = samplesIn(wider, pets);
        QVERIFY(!unsure.labels(0));
        VERIFY_CONTAINS(notesOf(unsure), "there are 2 for 4 classes");
        QCOMPARE(labelsText(samplesIn(wider, pets,
                                      {.classes = scratch_.write("classes.txt", "ant\ndog\neel\ncat\n")})),
                 "[3][1][1]");
        VERIFY_FAILS(samplesIn(pairs_, pets, {.classes = scratch_.path("classes.txt")}),
                     "names 4 classes, but the model scores 2");
        QCOMPARE(labelsText(samplesIn(wider, folderOf("digits", {"3/a.npy", "1/b.npy"}))), "[1][3]");
    }

    void aFileOfLabelsMayBeTypedInManyWays() {
        const std::string folder = folderOf("flat", {"a.npy", "b c.npy"});
        const std::string classes = scratch_.write("names.txt", "old cat\ndog");
        const auto labelled = [&](std::string_view text) {
            return samplesIn(pairs_, folder,
                             {.labels = scratch_.write("labels.txt", text), .classes = classes});
        };
        for (const std::string_view text : std::initializer_list<std::string_view>{
                 "1\n0", "\xEF\xBB\xBF 1 \r\n\r\n0\r\n", "1\r0\r", "1.000e+00\n0.000e+00\n", "label\n1\n0",
                 "dog\nold cat",
                 std::string_view("\xFF\xFE"
                                  "1\0\n\0"
                                  "0\0",
                                  8),
                 "b c.npy 0\na.npy 1\nother.npy 1", "id,class\na,dog\n\"b c\",\"old cat\"",
                 "flat\\a.npy\t1\n./flat/b c.npy;old_cat", "Label;File\n1;a.npy\n0;b c.npy",
                 "file,label,\na.npy,1,\nb c.npy,0,", "\tfile\tlabel\n0\ta.npy\t1\n1\tb c.npy\t0",
                 "note\tfile\tlabel\tfold\nseen\ta.npy\t1\t1\n\tb c.npy\t0\t1",
                 ",note,path,label\n0,\"seen, twice\",a.npy,dog\n1,,b c.npy,0"}) {
            QCOMPARE(labelsText(labelled(text)), "[1][0]");
        }
        VERIFY_FAILS(labelled("1\n0\n1"), "has 3 lines and names none of the files, for 2 samples");
        VERIFY_FAILS(labelled("a.npy 1"), "has no label for \"b c.npy\"");
        VERIFY_FAILS(labelled("a.npy 1\na.npy 0"), "a second label");
        VERIFY_FAILS(labelled("label,note,file\n1,,a.npy\n,,b c.npy"), "line 3 of");
        VERIFY_FAILS(labelled("file,note,label\na.npy,seen 2, 0,1\nb c.npy,,0"),
                     "has 4 cells, but the heading names 3");
        VERIFY_FAILS(labelled("1\ncow"), "line 2 of");
        VERIFY_FAILS(labelled(std::string_view("1\0\n\0", 4)), "UTF-16 without a byte order mark");
    }

    void aLabelForAFileOfAnotherFolderIsNotTaken() {
        const std::string folder = folderOf("nested", {"val/a.npy"});
        VERIFY_FAILS(samplesIn(pairs_, folder, {.labels = scratch_.write("labels.txt", "train/a.npy 1")}),
                     "is not the number of a class");
    }
};

QTEST_GUILESS_MAIN(DataSetTest)
#include "data_set_test.moc"
