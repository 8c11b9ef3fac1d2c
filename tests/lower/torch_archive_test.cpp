// Archives that are damaged, foreign or hostile.
#include "core/base/input_file.h"
#include "core/lower/torch/pickle.h"
#include "core/lower/torch/torch.h"
#include "core/lower/traceback.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <array>
#include <random>

using namespace circlet;
using namespace circlet::lower;
using namespace circlet::test;
using namespace std::string_literals;

namespace {

using Archive = TorchArchive;

Archive::Entries scalingArchive() {
    return Archive()
        .weight("w", {2, 3}, Bytes(Block::zeroed(24)))
        .input("x", {2, 3})
        .node("aten.mul.Tensor", {{"self", Archive::tensor("x")}, {"other", Archive::tensor("w")}}, "y",
              {2, 3})
        .entries();
}

std::string textOf(const Bytes& bytes) {
    return std::string(asText(bytes.load().bytes()));
}

/// The message of the `FileError`.
std::string damageIn(const Archive::Entries& entries) {
    const Scratch scratch;
    try {
        lowerTorch(Archive::save(entries, scratch.path("net.pt2")));
    } catch (const FileError& error) {
        return error.what();
    }
    return {};
}

std::string damageAfter(const char* entry, const std::string& from, const std::string& to) {
    Archive::Entries entries = scalingArchive();
    std::string text = textOf(entries.at(entry));
    entries[entry] = Bytes::copyOf(asBytes(text.replace(text.find(from), from.size(), to)));
    return damageIn(entries);
}

std::string pickledText(const std::string& text) {
    return "X"s + static_cast<char>(text.size()) + "\0\0\0"s + text;
}

/// {"w": a tensor of sizes (2, 3) and strides (1, 2) at offset 4 of storage "7", "hook": os.system("exit")}
std::string stateDict() {
    const std::string storage = "(" + pickledText("storage") + "ctorch\nHalfStorage\n" + pickledText("7") +
                                pickledText("cpu") + "K\x0atQ";
    const std::string tensor =
        "ctorch._utils\n_rebuild_tensor_v2\n(" + storage + "K\x04K\x02K\x03\x86K\x01K\x02\x86\x89NtR";
    return "\x80\x02}q\x01(" + pickledText("w") + tensor + pickledText("hook") + "cos\nsystem\n" +
           pickledText("exit") + "\x85Ru.";
}

/// Puts other numbers in the place of some that follow `key`.
void scramble(std::string& json, const std::string& key, std::mt19937& random) {
    const std::array numbers = {
        "0", "1", "2", "7", "-1", "-2", "-9", "40", "-9223372036854775808", "9223372036854775807"};
    for (std::size_t at = json.find(key); at != std::string::npos; at = json.find(key, at + 1)) {
        const std::size_t start = at + key.size();
        if (const std::size_t length = json.find_first_not_of("-0123456789", start) - start;
            length > 0 && random() % 4 == 0) {
            json.replace(start, length, numbers.at(random() % numbers.size()));
        }
    }
}

} // namespace

class TorchArchiveTest : public QObject {
    Q_OBJECT

private slots:
    void damageIsNamedWithItsPlace() {
        const char* program = Archive::programEntry;
        QCOMPARE(damageIn(scalingArchive()), "");
        VERIFY_CONTAINS(damageAfter(program, "{", "{{"), "net/models/model.json: it is not JSON");
        VERIFY_CONTAINS(damageAfter(program, "\"target\"", "\"aim\""),
                        "node 0: the field \"target\" is missing");
        VERIFY_CONTAINS(damageAfter(program, "\"dtype\": 7", "\"dtype\": []"),
                        "tensor \"w\": array stands where an integer belongs");
        VERIFY_CONTAINS(damageAfter(program, "\"as_int\": 2", "\"as_int\": -5"), "a tensor has the size -5");
        VERIFY_CONTAINS(damageAfter(program, "\"major\": 8", "\"major\": 9"), "its schema has version 9");
        VERIFY_CONTAINS(damageAfter(program, "\"name\": \"x\"", "\"name\": \"w\""),
                        "nothing before it defines: \"x\"");
        VERIFY_CONTAINS(damageAfter(program, "{\"user_output\": {}}", ""),
                        "the signature lists 2 inputs and 0 outputs");
    }

    void weightsMustFitTheirStorage() {
        const char* list = Archive::weightListEntry;
        VERIFY_CONTAINS(damageAfter(list, "offset\": {\"as_int\": 0", "offset\": {\"as_int\": 1"),
                        "does not fit its 6 elements");
        VERIFY_CONTAINS(damageAfter(list, "offset\": {\"as_int\": 0", "offset\": {\"as_int\": -1"),
                        "does not fit");
        VERIFY_CONTAINS(damageAfter(list, "\"as_int\": 1", "\"as_int\": 9223372036854775807"),
                        "does not fit");
        VERIFY_CONTAINS(damageAfter(list, "\"as_int\": 2", "\"as_int\": 2000000000"),
                        "but the graph states 2×3");
        VERIFY_CONTAINS(damageAfter(list, "\"path_name\": \"w\"", "\"path_name\": \"../w\""), "../w");
        VERIFY_CONTAINS(damageAfter(list, "\"path_name\"", "\"use_pickle\": true, \"path_name\""),
                        "no plain tensor for \"w\"");
    }

    void foreignArchivesAreRefused() {
        Archive::Entries entries = scalingArchive();
        entries["net/byteorder"] = Bytes::copyOf(asBytes("big"));
        VERIFY_CONTAINS(damageIn(entries), "big-endian");
        entries.erase("net/byteorder");
        entries.erase(Archive::programEntry);
        VERIFY_CONTAINS(damageIn(entries), "holds no exported program");
        entries.erase("net/archive_format");
        VERIFY_CONTAINS(damageIn(entries), "is not an archive of torch.export.save");
    }

    void nestingIsBounded() {
        constexpr int depth = 100'000;
        std::string nested;
        for (int level = 0; level < depth; ++level) {
            nested += "{\"as_sym_int\": ";
        }
        nested += Archive::integer(1) + std::string(depth, '}');
        VERIFY_CONTAINS(damageAfter(Archive::programEntry, Archive::tensor("w"), nested),
                        "nested more than 32 deep");
    }

    void picklesAreReadAsData() {
        const std::vector<torch::RawTensorEntry> tensors = torch::readPickledTensors(asBytes(stateDict()));
        QCOMPARE(tensors.size(), 1U);
        QCOMPARE(tensors[0].name, "w");
        QCOMPARE(tensors[0].path, "7");
        QCOMPARE(torch::typeOfCode(tensors[0].meta.dtype), TensorType::FLOAT16);
        QCOMPARE(tensors[0].meta.dims, (Shape{2, 3}));
        QCOMPARE(tensors[0].meta.strides, (Shape{1, 2}));
        QCOMPARE(tensors[0].meta.storageOffset, 4);
        VERIFY_FAILS(torch::readPickledTensors(asBytes("(ios\nsystem\n.")), "instruction 0x69 has no place");
        VERIFY_FAILS(torch::readPickledTensors(asBytes("h\x05.")), "never stored");
        VERIFY_FAILS(torch::readPickledTensors(asBytes(std::string(5'000'000, 'N'))), "too many objects");
    }

    void everyCutOrChangedPickleFailsCleanlyOrReads() {
        const std::string whole = stateDict();
        for (std::size_t at = 0; at < whole.size(); ++at) {
            VERIFY_FAILS(torch::readPickledTensors(asBytes(whole.substr(0, at))), "the pickle is damaged");
            for (const char other : "(tRuQah\x8a\xff"s) {
                std::string changed = whole;
                changed[at] = other;
                const std::string error = errorOf([&] { torch::readPickledTensors(asBytes(changed)); });
                QVERIFY2(error.empty() || error.starts_with("the pickle is damaged"), error.c_str());
            }
        }
    }

    /// The recorded archives use nearly every lowering.
    void wrongArgumentsAreRefusedWithoutACrash() {
        const Scratch scratch;
        std::mt19937 random(qEnvironmentVariableIntValue("CIRCLET_SEED"));
        std::size_t refusals = 0;
        for (const char* name :
             {"arithmetic", "dynamic", "indexing", "layers", "reductions", "shapes", "shapes_core"}) {
            const ZipArchive zip = ZipArchive::open(sourcePath(fmt::format("tests/lower/aten/{}.pt2", name)));
            for (int round = 0; round < 5; ++round) {
                Archive::Entries entries;
                for (const std::string& entry : zip.entries()) {
                    std::string content = zip.readText(entry);
                    if (entry.ends_with("model.json")) {
                        scramble(content, "\"arg\": {\"as_int\": ", random);
                        scramble(content, "\"as_ints\": [", random);
                    }
                    entries[entry] = Bytes::copyOf(asBytes(content));
                }
                refusals +=
                    lowerTorch(Archive::save(entries, scratch.path("net.pt2"))).report.unsupported.size();
            }
        }
        QVERIFY(refusals > 100);
    }

    void theUsersLineIsTheLastOutsidePyTorch() {
        const SourceFrame frame =
            userFrameOf("File \"a.py\", line 3, in forward\n    outer()\n"
                        "  File \"/src/torch/b.py\", line 9, in forward\n    inner()\n"
                        "  File \"/env/site-packages/torch/nn/c.py\", line 1, in f\n    x\n");
        QCOMPARE(frame.location, "/src/torch/b.py:9");
        QCOMPARE(frame.line, "inner()");
        QCOMPARE(userFrameOf("File \", line ").location, "");
        QCOMPARE(torch::modulePathOf("L,,Net;Lab,a.b,Conv"), "a.b");
        QCOMPARE(torch::modulePathOf("L,,Net;Ls(1, 2).0,s(1, 2).0,Conv"), "s(1, 2).0");
        QCOMPARE(torch::modulePathOf(""), "");
    }
};

QTEST_GUILESS_MAIN(TorchArchiveTest)
#include "torch_archive_test.moc"
