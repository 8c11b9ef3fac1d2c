#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/formats/zip.h"
#include "tests/formats/models.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

#include <filesystem>
#include <random>

using namespace circlet;
using namespace circlet::test;
using namespace std::string_literals;

namespace {

const std::string twoModels =
    "{\"models\": [\"a.circle\", \"b.circle\"], \"vendor\": 7, \"pkg-outputs\": [\"1:0:0\"],\n"
    "\"model-connect\": [{\"from\": \"0:0:0\", \"to\": [\"1:0:0\"]}]}";

std::string zipOf(const Scratch& scratch, const std::map<std::string, std::string>& files, bool compress) {
    ZipWriter writer;
    for (const auto& [name, content] : files) {
        writer.add(name, {bytesOf(content)}, compress);
    }
    writer.write(scratch.path("made.zip"));
    return scratch.path("made.zip");
}

std::string packageZip(const Scratch& scratch, bool compress, const std::string& manifest = twoModels) {
    const std::string model = textOf(saveToBytes(chainModel(1000)));
    return zipOf(scratch,
                 {{"pkg/metadata/MANIFEST", manifest},
                  {"pkg/a.circle", model},
                  {"pkg/b.circle", model},
                  {"pkg/custom_op/op.so", "library"}},
                 compress);
}

std::string firstName(const std::string& path, const std::string& model) {
    const Model loaded = loadModel(path, {.packageModel = model});
    return loaded.tensor(loaded.tensors(0)[0]).name;
}

Array npyOf(const std::string& type, const std::string& rest, const std::string& data) {
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + rest + ", }\n";
    return readNpy(bytesOf("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data),
                   "a.npy");
}

} // namespace

class ContainersTest : public QObject {
    Q_OBJECT

private slots:
    void storedEntriesAreRangesOfTheFile() {
        const Scratch scratch;
        const std::string content(5000, 'z');
        for (const bool compress : {false, true}) {
            const ZipArchive archive =
                ZipArchive::open(zipOf(scratch, {{"a", "first"}, {"b", content}, {"c", ""}}, compress));
            QCOMPARE(archive.read("b").file() == nullptr, compress);
            QCOMPARE(archive.content().size() < content.size(), compress);
            QCOMPARE(archive.readText("b") + archive.readText("a") + archive.readText("c"),
                     content + "first");
            VERIFY_FAILS(archive.read("d"), "has no entry \"d\"");
        }
    }

    void savingIntoAZipKeepsTheRest() {
        const Scratch scratch;
        for (const bool compress : {false, true}) {
            const std::string path = packageZip(scratch, compress);
            const Model a = loadModel(path);
            const Model b = loadModel(path, {.packageModel = "1"});
            saveModel(a, scratch.path("copy.zip"));
            QVERIFY(readFile(scratch.path("copy.zip")) == readFile(path));
            saveModel(renamedTensor(a, 0, "first"), path);
            saveModel(renamedTensor(b, 0, "second"), path);
            QCOMPARE(firstName(path, "a.circle") + firstName(path, "b.circle"), "firstsecond"s);
            const ZipArchive archive = ZipArchive::open(path);
            QCOMPARE(archive.entries().size(), std::size_t{4});
            QCOMPARE(archive.readText("pkg/custom_op/op.so"), "library"s);
            QCOMPARE(archive.readText("pkg/metadata/MANIFEST"), twoModels);
        }
    }

    void foldersAndZipsConvert() {
        const Scratch scratch;
        const std::string folder = scratch.path("folder");
        saveModel(loadModel(packageZip(scratch, true)), folder + "/");
        saveModel(renamedTensor(loadModel(folder, {.packageModel = "b.circle"}), 0, "edited"), folder);
        QCOMPARE(readFile(folder + "/metadata/MANIFEST"), twoModels);
        saveModel(loadModel(folder + "/metadata/MANIFEST"), scratch.path("again.zip"));
        QCOMPARE(firstName(scratch.path("again.zip"), "0") + firstName(scratch.path("again.zip"), "1"),
                 "xedited"s);
        QCOMPARE(ZipArchive::open(scratch.path("again.zip")).readText("custom_op/op.so"), "library"s);
        VERIFY_FAILS(saveModel(chainModel(), folder), "holds 2 models");
    }

    void aModelBecomesANewPackage() {
        const Scratch scratch;
        for (const char* name : {"new.nnpackage", "new.zip"}) {
            saveModel(chainModel(), scratch.path(name));
            saveModel(chainModel(8), scratch.path(name));
            QCOMPARE(difference(loadModel(scratch.path(name)), chainModel(8)), ""s);
        }
        VERIFY_CONTAINS(readFile(scratch.path("new.nnpackage/metadata/MANIFEST")),
                        "\"model-types\": [\"circle\"]");
        VERIFY_FAILS(saveModel(chainModel(), scratch.path()), "not an nnpackage");
    }

    void connectionsFollowReorderedOutputs() {
        const Scratch scratch;
        const std::string path = packageZip(scratch, false);
        const Model opened = loadModel(path);
        Editor editor(opened);
        editor.changeSubgraph(
            0, [&](Subgraph& main) { main.outputs.insert(main.outputs.begin(), opened.tensors(0)[1]); });
        saveModel(editor.model(), path);
        saveModel(editor.model(), path);
        const std::string manifest = ZipArchive::open(path).readText("pkg/metadata/MANIFEST");
        VERIFY_CONTAINS(manifest, "\"from\": \"0:0:1\"");
        VERIFY_CONTAINS(manifest, "\"vendor\": 7");
        QVERIFY(manifest.find("1:0:1") == std::string::npos);
        editor.changeSubgraph(0, [](Subgraph& main) { main.outputs.clear(); });
        VERIFY_CONTAINS(saveModel(editor.model(), path).notes.at(0), "no longer has");
    }

    void badPackagesAreRefused() {
        const Scratch scratch;
        VERIFY_FAILS(loadModel(packageZip(scratch, false, "{\"models\": []}")), "lists no models");
        VERIFY_FAILS(loadModel(packageZip(scratch, false, "{\"models\": [\"../a.circle\"]}")),
                     "not a path within");
        VERIFY_FAILS(loadModel(packageZip(scratch, false, "{\"models\": [\"c.circle\"]}")),
                     "no entry \"pkg/c.circle\"");
        VERIFY_FAILS(loadModel(packageZip(scratch, false), {.packageModel = "2"}),
                     "it has a.circle, b.circle");
        VERIFY_FAILS(loadModel(zipOf(scratch, {{"notes.txt", "hello"}}, false)), "not an nnpackage");
        VERIFY_FAILS(loadModel(zipOf(scratch, {{"config.json", "{}"}, {"model.weights.h5", ""}}, false)),
                     "from_keras_model");
        const Model escaping = loadModel(zipOf(scratch,
                                               {{"metadata/MANIFEST", "{\"models\": [\"m\"]}"},
                                                {"m", textOf(saveToBytes(chainModel()))},
                                                {"../outside", "x"}},
                                               false));
        VERIFY_FAILS(saveModel(escaping, scratch.path("out/")), "not a path within");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
    }

    void arraysRoundTrip() {
        const Scratch scratch;
        std::vector<NamedArray> arrays{{"text", Array::ofStrings({2}, {"", "caf\xc3\xa9"})},
                                       {"scalar", Array::filled(TensorType::BOOL, {}, 1)},
                                       {"empty", Array(TensorType::INT8, {0, 3})}};
        for (const TensorType type : {TensorType::FLOAT16, TensorType::FLOAT64, TensorType::UINT16,
                                      TensorType::INT64, TensorType::COMPLEX64}) {
            arrays.push_back({nameOf(type), Array::ofReals(type, {1, 3}, {1, 2, 100})});
        }
        writeNpz(scratch.path("a.npz"), arrays);
        const std::vector<NamedArray> read = readArrays(scratch.path("a.npz"));
        QCOMPARE(read.size(), arrays.size());
        for (std::size_t index = 0; index < read.size(); ++index) {
            QVERIFY2(read[index].name == arrays[index].name && read[index].array == arrays[index].array,
                     read[index].name.c_str());
        }
        writeNpy(scratch.path("a.npy"), Array::ofIntegers(TensorType::INT4, {3}, {-8, 0, 7}));
        QVERIFY(readNpy(scratch.path("a.npy")) == Array::ofIntegers(TensorType::INT8, {3}, {-8, 0, 7}));
        VERIFY_CONTAINS(readFile(scratch.path("a.npy")),
                        "{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }");
        writeNpz(scratch.path("none.npz"), {});
        QVERIFY(readNpz(scratch.path("none.npz")).empty());
    }

    void otherLayoutsOfNpyRead() {
        QCOMPARE(formatValues(npyOf(">i2", "False, 'shape': (2L,)", "\1\0\0\2"s)), "[256, 2]"s);
        QVERIFY(npyOf("|u1", "True, 'shape': (2, 3)", "\1\4\2\5\3\6") ==
                Array::ofIntegers(TensorType::UINT8, {2, 3}, {1, 2, 3, 4, 5, 6}));
        QVERIFY(npyOf("<U2", "False, 'shape': ()", "\xe9\0\0\0\0\0\0\0"s) ==
                Array::ofStrings({}, {"\xc3\xa9"}));
        VERIFY_FAILS(npyOf("|O", "False, 'shape': (1,)", ""), "pickled");
        VERIFY_FAILS(npyOf("<f4", "False, 'shape': (1000000000000,)", "1234"), "truncated");
        VERIFY_FAILS(npyOf("<f4", "False, 'shape': (-1,)", "1234"), "shape is not valid");
    }

    void damagedContainersNeverCrash() {
        const Scratch scratch;
        std::mt19937 random(9);
        writeNpz(scratch.path("a.npz"), {{"a", Array::filled(TensorType::FLOAT32, {2, 2}, 1)}});
        int refused = 0;
        for (const bool isPackage : {false, true}) {
            const std::string good = readFile(isPackage ? packageZip(scratch, true) : scratch.path("a.npz"));
            for (std::size_t position = 0; position < good.size(); ++position) {
                std::string damaged = good;
                damaged[position] = static_cast<char>(random());
                const std::string path = scratch.write("damaged", damaged);
                refused +=
                    errorOf([&] { isPackage ? (void)loadModel(path) : (void)readArrays(path); }).empty() ? 0
                                                                                                         : 1;
            }
        }
        QVERIFY(refused > 100);
    }
};

QTEST_GUILESS_MAIN(ContainersTest)
#include "containers_test.moc"
