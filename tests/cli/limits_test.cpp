// The limits of docs/formats.md. Each refusal is made with too little memory to read what the file claims.
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/command.h"
#include "core/formats/model_file.h"
#include "core/formats/zip.h"
#include "core/model/limits.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <flatbuffers/flatbuffers.h>

#include <cstring>

using namespace circlet;
using namespace circlet::test;

namespace {

Outcome runInLittleMemory(const std::string& command, const std::string& path) {
    return runProgram(
        "bash", {"-c", R"(ulimit -v 262144; exec "$@")", "bash", programPath("circlet-cli"), command, path});
}

/// A Circle file whose `list` holds one empty table `count` times.
std::string fileWithMany(const std::string& list, std::size_t count) {
    flatbuffers::FlatBufferBuilder out;
    const auto many = [&](flatbuffers::uoffset_t table, std::size_t times) {
        return out.CreateVector(std::vector<flatbuffers::Offset<void>>(times, table));
    };
    const auto holding = [&](const char* table, const std::string& field, auto content) {
        const flatbuffers::uoffset_t start = out.StartTable();
        const auto slot = static_cast<flatbuffers::voffset_t>(schema::table(table).find(field)->slot);
        out.AddOffset(flatbuffers::FieldIndexToOffset(slot), content);
        return out.EndTable(start);
    };
    const auto items = many(out.EndTable(out.StartTable()), count);
    const bool inSubgraph = list == "operators" || list == "tensors";
    out.Finish(flatbuffers::Offset<void>(
                   inSubgraph ? holding("Model", "subgraphs", many(holding("SubGraph", list, items), 1))
                              : holding("Model", list, items)),
               "CIR0");
    return {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()};
}

std::string jsonWithTensor(const std::string& name, std::size_t rank) {
    return fmt::format(R"({{"subgraphs": [{{"tensors": [{{"name": "{}", "shape": {}}}]}}]}})", name,
                       formatList(Shape(rank, 1)));
}

Model passThrough(const Shape& shape) {
    Builder b;
    b.output(b.add(Opcode::NEG, {b.input("x", TensorType::FLOAT32, shape)}));
    return b.finish();
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

    Scratch folder_;

    void checkRefused(const std::string& path, const std::string& reason) {
        const Outcome outcome = runInLittleMemory("info", path);
        VERIFY_CONTAINS(outcome.messages, path);
        VERIFY_CONTAINS(outcome.messages, reason);
        QCOMPARE(outcome.status, 2);
    }

private slots:
    void tooManyPartsAreRefusedBeforeTheyAreRead() {
        for (const limits::Count& limit :
             {limits::operators, limits::tensors, limits::buffers, limits::subgraphs}) {
            const auto most = static_cast<std::int64_t>(limit.most);
            checkRefused(folder_.write("many", fileWithMany(limit.noun, limit.most + 1)),
                         fmt::format("{} {}; Circlet's limit is {}", formatCount(most + 1), limit.noun,
                                     formatCount(most)));
            VERIFY_CONTAINS(readFile(sourcePath("docs/formats.md")), formatCount(most));
        }
    }

    void aModelWithinTheLimitsMayStillLackMemory() {
        const Outcome outcome = runInLittleMemory(
            "info", folder_.write("many", fileWithMany("operators", limits::operators.most)));
        VERIFY_CONTAINS(outcome.messages, "not enough memory to open " + folder_.path("many"));
        QCOMPARE(outcome.status, 1);
    }

    void rankAndNameLengthHoldForFiles() {
        const std::string longest(limits::nameBytes, 'n');
        QCOMPARE(runInLittleMemory("info", folder_.write("largest", jsonWithTensor(longest, 64))).status, 0);
        checkRefused(folder_.write("rank", jsonWithTensor("t", 65)),
                     "the tensor \"t\" has rank 65; Circlet's limit is 64");
        checkRefused(folder_.write("name", jsonWithTensor(longest + "n", 1)),
                     "has 1,048,577 bytes; Circlet's limit is 1,048,576");
        const Shape ones(65, 1);
        TorchArchive archive;
        archive.input("x", ones).node("aten.relu.default", {{"self", TorchArchive::tensor("x")}}, "y", ones);
        checkRefused(archive.save(folder_.path("rank.pt2")), "rank 65; Circlet's limit is 64");
    }

    void noEditMakesAModelThatCannotBeOpened() {
        const Model model = passThrough(Shape(64, 1));
        QCOMPARE(firstDifference(model, loadModel(saveToBytes(model), "saved")).value_or(""), "");
        VERIFY_FAILS(passThrough(Shape(65, 1)), "rank 65");
        VERIFY_FAILS(applyScript(model, "set tensor:0.shape " + formatList(Shape(65, 1))), "rank 65");
        const std::string name = inQuotes(std::string(limits::nameBytes + 1, 'n'));
        for (const std::string& line :
             {"set tensor:0.name " + name, "set sg:0.name " + name, "add-signature " + name,
              "replace op:0 " + name, "set model.metadata[" + name + "] \"x\""}) {
            VERIFY_FAILS(applyScript(model, line), "1,048,577 bytes");
        }
    }

    void deepNestingIsRefused() {
        checkRefused(folder_.write("deep", "{\"a\": " + std::string(1'000'000, '[')),
                     "nested more than 64 deep");
    }

    void aZipThatUnpacksToTooMuchIsRefused() {
        ZipWriter zip;
        zip.add("metadata/MANIFEST", {Bytes::copyOf(asBytes(R"({"models": ["m.circle"]})"))});
        zip.add("m.circle", {Bytes::copyOf(asBytes(std::string(100'000, 'x')))}, true);
        zip.write(folder_.path("package.zip"));
        std::string bytes = readFile(folder_.path("package.zip"));
        constexpr std::size_t sizeInDirectoryEntry = 24;
        const std::uint32_t claimed = 4'000'000'000;
        std::memcpy(&bytes[bytes.rfind("PK\1\2") + sizeInDirectoryEntry], &claimed, sizeof claimed);
        checkRefused(folder_.write("package.zip", bytes), "its stated size is impossible");

        std::memcpy(&bytes[bytes.find("PK\1\2") + sizeInDirectoryEntry], &claimed, sizeof claimed);
        checkRefused(folder_.write("package.zip", bytes), "it holds 3.7 GiB; Circlet's limit is 16.0 MiB");
    }

    void aRunThatNeedsTooMuchIsRefusedBeforeItStarts() {
        Builder b;
        b.output(
            b.add(Opcode::FILL, {b.integers({100'000, 100'000, 1000}), b.scalar(TensorType::FLOAT32, 1)}));
        saveModel(b.finish(), folder_.path("fill.circle"));
        const Outcome outcome = runInLittleMemory("run", folder_.path("fill.circle"));
        VERIFY_CONTAINS(outcome.messages, "36.4 TiB");
        VERIFY_CONTAINS(outcome.messages, "its memory limit is");
        QCOMPARE(outcome.status, 1);
    }
};

QTEST_GUILESS_MAIN(LimitsTest)
#include "limits_test.moc"
