// Files from a newer schema, made by giving chosen tables a text and a number in slots that we do not know.
#include "core/base/text.h"
#include "core/formats/codec/blank_vector.h"
#include "core/formats/codec/flat_reader.h"
#include "core/formats/codec/tree.h"
#include "core/model/constants.h"
#include "tests/formats/models.h"
#include "tests/support/checks.h"

#include <flatbuffers/flatbuffer_builder.h>

#include <set>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::formats;

namespace {

using Names = std::set<std::string>;
using Kind = TreeField::Kind;
constexpr int textSlot = 20;
constexpr int numberSlot = 21;
constexpr std::int64_t number = 0x123456789;

flatbuffers::voffset_t entryOf(int slot) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
}

flatbuffers::Offset<void> addTable(flatbuffers::FlatBufferBuilder& builder, const TreeTable& table,
                                   const Names& newer) {
    std::map<int, flatbuffers::Offset<void>> offsets;
    if (newer.contains(table.type->name)) {
        offsets[textSlot] = builder.CreateString(table.type->name).Union();
    }
    for (const TreeField& field : table.fields) {
        std::vector<flatbuffers::Offset<void>> children;
        children.reserve(field.tables.size());
        for (const TreeTable& child : field.tables) {
            children.push_back(addTable(builder, child, newer));
        }
        if (field.kind == Kind::Table || field.kind == Kind::List) {
            offsets[field.slot] =
                field.kind == Kind::Table ? children.front() : builder.CreateVector(children).Union();
        } else if (field.kind != Kind::Scalar) {
            const std::string bytes = field.kind == Kind::Data ? textOf(field.blob.buffer.data) : field.bytes;
            const auto width = static_cast<std::size_t>(field.width);
            std::uint8_t* elements = nullptr;
            builder.PushElement<std::uint8_t>(0);
            offsets[field.slot] = addBlankVector(builder, bytes.size() / width, width, &elements);
            std::ranges::copy(asBytes(bytes), elements);
        }
    }
    const auto start = builder.StartTable();
    for (const auto& [slot, offset] : offsets) {
        builder.AddOffset(entryOf(slot), offset);
    }
    for (const TreeField& field : table.fields) {
        if (field.kind == Kind::Scalar) {
            builder.Align(field.bytes.size());
            builder.PushBytes(asBytes(field.bytes).data(), field.bytes.size());
            builder.TrackField(entryOf(field.slot), builder.GetSize());
        }
    }
    builder.AddElement<std::int64_t>(entryOf(numberSlot), newer.contains(table.type->name) ? number : 0, 0);
    return builder.EndTable(start);
}

/// `chainModel`, with a table of each kind that the tests name.
Model newerModel(const Names& newer, Format format = Format::Circle) {
    Editor editor(withMetadata(convertModel(chainModel(), format), "note", bytesOf("a secret")));
    editor.changeTensor(editor.model().tensors(0)[0],
                        [](Tensor& x) { x.quantization = Quantization{.min = {0}}; });
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(addTable(builder, treeOf(editor.model(), {}), newer),
                   std::string(identifierOf(format)).c_str());
    return loadModel(Bytes::copyOf({builder.GetBufferPointer(), builder.GetSize()}), "newer");
}

int countIntact(FlatReader& file, const FlatReader::Table& table, const TreeTable& known) {
    int count = file.text(table, textSlot) == known.type->name &&
                file.scalar<std::int64_t>(table, numberSlot) == number;
    for (const TreeField& field : known.fields) {
        for (std::size_t index = 0; index < field.tables.size(); ++index) {
            count +=
                countIntact(file,
                            field.kind == Kind::List ? file.element(file.vector(table, field.slot, 4), index)
                                                     : file.table(table, field.slot).value_or(table),
                            field.tables[index]);
        }
    }
    return count;
}

/// How many tables of the model's file have both newer fields, with the right values.
int intactTables(const Model& model) {
    FlatReader file(sourceBytes(model), "saved");
    return countIntact(file, file.root(), treeOf(model, {}));
}

struct Edit {
    /// The table whose own fields it changes.
    std::string table;
    void (*apply)(Editor&);
};

std::vector<Edit> edits() {
    return {
        {"Tensor",
         [](Editor& e) { e.restore(renamedTensor(e.model(), 0, e.model().tensor(TensorId(0)).name + "+")); }},
        {"Buffer",
         [](Editor& e) { writeConstant(e, TensorId(3), Array::filled(TensorType::FLOAT32, {4}, 7)); }},
        {"QuantizationParameters",
         [](Editor& e) { e.changeTensor(TensorId(0), [](Tensor& x) { x.quantization.edit().max = {6}; }); }},
        {"AddOptions",
         [](Editor& e) {
             e.changeOperator(OpId(2), [](Operator& op) {
                 op.options.set("fused_activation_function", Activation::RELU);
             });
         }},
        {"Operator", [](Editor& e) { e.setInput(OpId(2), 0, TensorId(1)); }},
        {"SubGraph",
         [](Editor& e) { e.changeSubgraph(0, [](Subgraph& graph) { graph.outputs = {TensorId(2)}; }); }},
        {"Model", [](Editor& e) { e.changeInfo([](ModelInfo& info) { info.description += "+"; }); }},
        {"Buffer",
         [](Editor& e) {
             e.setBuffer(e.model().tensor(TensorId(3)).buffer,
                         {e.model().data(TensorId(3)), Placement::AfterFlatBuffer});
         }},
    };
}

} // namespace

class UnknownFieldsTest : public QObject {
    Q_OBJECT

private slots:
    void theySurviveEveryEditThatLeavesTheirTableAlone() {
        const std::vector<std::string> kinds{"Model",    "SubGraph",   "Tensor", "QuantizationParameters",
                                             "Operator", "AddOptions", "Buffer", "OperatorCode"};
        int kept = 0;
        int refused = 0;
        for (unsigned mask = 1; mask < 1U << kinds.size(); ++mask) {
            Names newer;
            for (std::size_t index = 0; index < kinds.size(); ++index) {
                if ((mask >> index & 1) != 0) {
                    newer.insert(kinds[index]);
                }
            }
            Model model = newerModel(newer, mask % 3 == 0 ? Format::Tflite : Format::Circle);
            const int tables = intactTables(model);
            QVERIFY(std::cmp_greater_equal(tables, newer.size()));
            // Twice over, so that each edit also meets what the others have saved.
            for (int round = 0; round < 2; ++round) {
                for (const Edit& edit : edits()) {
                    Editor editor(model);
                    edit.apply(editor);
                    if (newer.contains(edit.table)) {
                        VERIFY_FAILS(saveToBytes(editor.model()), "the edit changes the " + edit.table);
                        ++refused;
                        continue;
                    }
                    model = reopened(editor.model());
                    QCOMPARE(difference(model, editor.model()), "");
                    QCOMPARE(intactTables(model), tables);
                    ++kept;
                }
            }
        }
        QVERIFY(kept > 1500 && refused > 1500);
    }

    void partsMayBeAddedAtTheEnd() {
        const Model model = newerModel({"Tensor", "Operator", "Buffer"});
        Editor editor(withMetadata(model, "more", bytesOf("text")));
        editor.addOperator(0, {.code = editor.codeFor(Opcode::SIN),
                               .inputs = {TensorId(4)},
                               .outputs = {editor.addTensor(0, {.name = "sine", .shape = {4}})}});
        const Model saved = reopened(editor.model());
        QCOMPARE(difference(saved, editor.model()), "");
        QCOMPARE(intactTables(saved), intactTables(model));
    }

    void renumberingAndOtherFormatsAreRefused() {
        const Model model = newerModel({"OperatorCode"});
        QVERIFY_THROWS_EXCEPTION(UnknownFieldsError, saveToBytes(bypassed(model, 0)));
        VERIFY_FAILS(saveToBytes(bypassed(model, 0)), "renumbered");
        VERIFY_FAILS(saveToBytes(model, {.kind = FileKind::Tflite}), "only in a Circle file");
        QCOMPARE(intactTables(reopened(bypassed(model, 0), {.dropUnknown = true})), 0);
    }

    void aRemovedTableIsNotLostInSilence() {
        Editor editor(newerModel({"QuantizationParameters"}));
        editor.changeTensor(TensorId(0), [](Tensor& x) { x.quantization = {}; });
        VERIFY_FAILS(saveToBytes(editor.model()), "removes or replaces the QuantizationParameters");
    }

    void replacedDataIsWiped() {
        Editor editor(newerModel({"Tensor"}));
        editor.setBuffer(editor.model().info().metadata[0].buffer, {.data = bytesOf("public")});
        QCOMPARE(textOf(saveToBytes(editor.model())).find("a secret"), std::string::npos);
    }
};

QTEST_GUILESS_MAIN(UnknownFieldsTest)
#include "unknown_fields_test.moc"
