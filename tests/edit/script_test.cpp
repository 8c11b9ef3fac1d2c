// The language, `set`, and searches.
#include "core/base/encoding.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/builder/samples.h"
#include "core/edit/call.h"
#include "core/edit/custom_options.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/search/query.h"
#include "tests/edit/small_models.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"

using namespace circlet;
using namespace circlet::test;

namespace {

const Operator& operatorAt(const Model& model, std::size_t index) {
    return model.op(model.operators(0)[index]);
}

std::string found(const Model& model, const std::string& query) {
    return objectNames(model, Query(query).find(model));
}

/// A value other than the default that the field can take.
std::string otherValue(const schema::Field& field) {
    if (field.kind == schema::Kind::String) {
        return "\"a b\"";
    }
    const std::string element = field.kind == schema::Kind::Bool
                                    ? (field.defaultInteger != 0 ? "false" : "true")
                                : field.kind == schema::Kind::Enum ? field.enumeration->members.back().name
                                                                   : "7";
    return field.isVector ? "[" + element + "]" : element;
}

} // namespace

class ScriptTest : public QObject {
    Q_OBJECT

    const Model model_ = twoConvolutions();

private slots:
    void shapesFollowAndNothingElseChanges() {
        const EditResult result = applyScript(model_, "set op:1.stride_w 2");
        QCOMPARE(shapeAt(result.model, "b"), "[1, 8, 4, 4]");
        QCOMPARE(shapeAt(result.model, "y"), "[1, 128]");
        QCOMPARE(result.changes.operators.changed.size(), 1U);
        QCOMPARE(result.changes.tensors.changed.size(), 3U);
        QVERIFY(result.changes.buffers.empty() && !result.changes.structure);
        QCOMPARE(result.label, "Set stride_w of op:1 to 2");
        QCOMPARE(result.script, std::vector<std::string>{"set op:\"b\".stride_w 2"});
    }

    void keptShapesStayKeptInTheReplay() {
        const EditResult result = applyScript(model_, "set op:1.stride_w 2", {.followShapes = false});
        QCOMPARE(shapeAt(result.model, "b"), "[1, 8, 8, 4]");
        QVERIFY(equalModels(applyLines(model_, result.script).model, result.model));
    }

    void aShapeThatWasWrongIsNotTouched() {
        const Model wrong = edited(model_, "set tensor:\"b\".shape 1x8x8x5 keep-shapes");
        QVERIFY(applyScript(wrong, "set op:1.fused_activation_function relu6").changes.tensors.empty());
    }

    void aCycleEnds() {
        Editor editor(edited(model_, "replace op:3 CONCATENATION axis=1"));
        editor.setInput(editor.model().operators(0)[3], 1, tensorAt(model_, "y"));
        QCOMPARE(shapeAt(edited(editor.model(), "set op:0.stride_w 2"), "flat"), "[1, 128]");
    }

    void settingTheSameValueChangesNothing() {
        for (const char* line :
             {"set op:0.stride_w 1", "set op:0.filter.values[0] 0.5", "set op:0.bias [1,2,3,4]"}) {
            QVERIFY2(applyScript(model_, line).changes.empty(), line);
        }
    }

    void everyOptionFieldCanBeSet() {
        int count = 0;
        for (const schema::Table& table : schema::tables()) {
            for (const schema::Field& field : table.fields) {
                if (table.optionsUnion == 0 || field.deprecated) {
                    continue;
                }
                const std::string value = otherValue(field);
                const Model model = edited(model_, fmt::format("set op:3.options {}\nset op:3.{} {}",
                                                               table.name, field.name, value));
                QCOMPARE(formatField(field, operatorAt(model, 3).options.value(field)), value);
                ++count;
            }
        }
        QVERIFY(count > 200);
    }

    void aMissingOrWrongTableIsReplaced() {
        const Model model = edited(
            model_, "set op:0.options Pool2DOptions\nset op:0.stride_h 2\nset op:0.dilation_w_factor 3");
        QCOMPARE(operatorAt(model, 0).options.table()->name, "Conv2DOptions");
        QCOMPARE(operatorAt(model, 0).options.integer("stride_h"), 2);
    }

    void aConstantBecomesTheOperatorsOwn() {
        const EditResult own = applyScript(model_, "set op:0.filter.values[0,0,0,1] 9");
        VERIFY_CONTAINS(valuesAt(own.model, "op:0.filter"), "[0.5, 9, 0.5");
        VERIFY_CONTAINS(valuesAt(own.model, "op:1.filter"), "[0.5, 0.5, 0.5");
        QCOMPARE(own.notes.size(), 1U);
        VERIFY_CONTAINS(valuesAt(edited(model_, "set op:0.filter.values[1] 9 all-readers"), "op:1.filter"),
                        "[0.5, 9,");
    }

    void aSharedBufferIsLeftToTheOthers() {
        QCOMPARE(valuesAt(edited(model_, "fill op:0.bias 7"), "bias_b"), "[1, 2, 3, 4]");
        const EditResult all = applyScript(model_, "fill op:0.bias 7 all-readers");
        QCOMPARE(valuesAt(all.model, "bias_b"), "[7, 7, 7, 7]");
        QVERIFY(all.changes.buffers.added.empty());
    }

    void reshapeKeepsItsTwoShapesTogether() {
        for (const char* line :
             {"set op:2.new_shape [4, -1, 2]", "set tensor:\"sizes\".values 4, -1, 2",
              "set op:2.new_shape 4x?x2", "remove-input op:2.shape\nset op:2.new_shape [4, -1, 2]"}) {
            const Model model = edited(model_, line);
            QCOMPARE(valuesAt(model, "op:2.shape"), "[4, -1, 2]");
            QCOMPARE(formatList(operatorAt(model, 2).options.integers("new_shape")), "[4, -1, 2]");
            QCOMPARE(shapeAt(model, "y"), "[4, 32, 2]");
        }
    }

    void typeAndQuantisationKeepValuesOrBytes() {
        QCOMPARE(valuesAt(edited(model_, "set tensor:\"bias_a\".type int32"), "bias_a"), "[1, 2, 3, 4]");
        VERIFY_CONTAINS(valuesAt(edited(model_, "set tensor:\"bias_a\".type INT32 keep-bytes"), "bias_a"),
                        "[1065353216,");
        const Model scaled = edited(model_, "cast tensor:\"bias_a\" i8\nset tensor:\"bias_a\".scale 1");
        QCOMPARE(valuesAt(edited(scaled, "set tensor:\"bias_a\".scale 0.5"), "bias_a"), "[1, 2, 3, 4]");
        const Model finer =
            edited(scaled, "set tensor:\"bias_a\".quantization {scale: [0.5], zero_point: [-9]} keep-values");
        QCOMPARE(valuesAt(finer, "bias_a"), "[-7, -5, -3, -1]");
        QCOMPARE(
            valuesAt(edited(finer, "cast tensor:\"bias_a\" UINT8\ncast tensor:\"bias_a\" FLOAT32"), "bias_a"),
            "[1, 2, 3, 4]");
        VERIFY_FAILS(edited(scaled, "set tensor:\"bias_a\".values[0] 300"), "300");
    }

    void customOptionsAreEditedByPath() {
        const Model model =
            edited(model_, "replace op:3 \"Mine\" rate=0.5 sizes=[1,2]\nset op:3.custom_options.rate 2\n"
                           "set op:3.custom_options.sizes[2] 3\nset op:3.custom_options[\"a b\"].c \"x#y\"\n"
                           "unset op:3.custom_options.sizes[0]");
        const std::string text = formatOption(readCustomOptions(operatorAt(model, 3)).value_or(OptionNode()));
        QCOMPARE(text, "{\"a b\": {c: \"x#y\"}, rate: 2.0, sizes: [2, 3]}");
        QCOMPARE(formatOption(parseOption(text)), text);
        VERIFY_FAILS(edited(model, "set op:3.custom_options hex:ffffff\nset op:3.custom_options.a 1"),
                     "not a FlexBuffer");
        VERIFY_FAILS(parseOption(std::string(500, '[') + std::string(500, ']')), "nested");
    }

    void modelFieldsSignaturesAndMetadata() {
        const Model model =
            edited(model_, "set model.description \"mine\"\nset sg:0.name main\nadd-signature \"go\"\n"
                           "set model.signatures[\"go\"].inputs[0].name image\nmark-output tensor:\"a\"\n"
                           "set model.metadata[\"note\"] \"hello\"\nset sg:0.outputs [tensor:\"a\", op:3]");
        QCOMPARE(model.info().description, "mine");
        QCOMPARE(model.info().signatures.at(0).inputs.at(0).alias, "image");
        QCOMPARE(model.info().signatures.at(0).outputs.size(), 2U);
        QCOMPARE(model.subgraph(0).outputs.at(0), tensorAt(model, "a"));
        QCOMPARE(asText(model.buffer(model.info().metadata.at(0).buffer).data.load().bytes()), "hello");
        const Model bare = edited(model, "unset model.metadata[0]\nunset model.signatures[\"go\"]");
        QVERIFY(bare.info().metadata.empty() && bare.info().signatures.empty());
        QCOMPARE(bare.buffers().size(), model_.buffers().size());
    }

    void scriptsAreReadAsPeopleSaveThem() {
        const Model wanted = edited(model_, "set op:0.padding VALID\nresize tensor:0 2x4x4x4");
        for (const char* script : {"\xef\xbb\xbf# note\r\n\r\nSET op:0(conv_2d).Padding valid # "
                                   "why\r\n\tresize tensor:0 2,4,4,4\r\n",
                                   "set\xc2\xa0op:\"a\".padding  Valid\rresize tensor:\"x\" [2, 4, 4, 4]",
                                   "set op:0.padding valid\nresize tensor:0 2, 4, 4, 4"}) {
            QVERIFY2(equalModels(edited(model_, script), wanted), script);
        }
    }

    void windowsShellsSaveUtf16() {
        const std::u16string text = u"\ufeffset tensor:0.name \u00e9\U0001f600\r\n";
        const Model model =
            edited(model_, std::string(reinterpret_cast<const char*>(text.data()), text.size() * 2));
        QCOMPARE(model.tensor(model.tensors(0)[0]).name, "\u00e9\U0001f600");
        using namespace std::string_view_literals;
        QCOMPARE(asUtf8("\xfe\xff\0z\xd8\x3d\xde\0\n"sv), "z\U0001f600");
        QCOMPARE(asUtf8("\xff\xfe\x3d\xd8z\0\x3d\xd8"sv), "\xed\xa0\xbdz\xed\xa0\xbd");
    }

    /// Stored scripts refer to these names.
    void newNamesTakeTheLowestFreeNumber() {
        const std::string insert = "insert ABS op:0.outputs[0]";
        const std::vector<std::string> lines{
            insert, insert, insert, insert, "bypass op:\"abs_1\"", "set op:\"abs\".name abs_4",
            insert, insert, insert};
        const Model together = applyLines(model_, lines).model;
        std::vector<std::string> names;
        for (std::size_t index = 1; index <= 6; ++index) {
            names.emplace_back(together.name(together.operators(0)[index]));
        }
        QCOMPARE(joined(names, " "), "abs_5 abs_1 abs abs_3 abs_2 abs_4");
        Model oneByOne = model_;
        for (const std::string& line : lines) {
            oneByOne = edited(oneByOne, line);
        }
        QVERIFY(equalModels(oneByOne, together));
    }

    /// These are the names that release 0.1.0 gave.
    void decomposingKeepsItsNames() {
        const Model model = edited(
            model_, "insert INSTANCE_NORM op:0.outputs[0] name=n\ninsert HARD_SWISH op:1.outputs[0] name=h\n"
                    "decompose op:\"n\"\ndecompose op:\"h\"");
        std::vector<std::string> names;
        for (std::size_t index = 1; index <= 12; ++index) {
            names.emplace_back(model.name(model.operators(0)[index]));
        }
        QCOMPARE(joined(names, " "), "n/mean_16 n/sub_17 n/mul_18 n/mean_19 n/add_21 n/rsqrt_22 n/mul_23 "
                                     "n/mul_24 n h/add_26 h/mul_27 h");
    }

    void errorsGiveLineColumnAndCause() {
        VERIFY_FAILS(edited(model_, "\nset op:0.stride_w two"), "script:2:19: ");
        VERIFY_FAILS(edited(model_, "set op:0.stride_x 2"), "did you mean stride_w?");
        VERIFY_FAILS(edited(model_, "bypas op:0"), "1:1: \"bypas\" is not a command; did you mean bypass?");
        VERIFY_FAILS(edited(model_, "bypass op:9"), "1:8: there is no op:9: sg:0 has 4 operators");
        VERIFY_FAILS(edited(model_, "bypass op:3(ADD)"), "op:3 is RELU \"y\", not ADD");
        VERIFY_FAILS(edited(model_, "bypass ops(type:ADD)"), "no operator matches");
        VERIFY_FAILS(edited(model_, "set tensor:0.name \"open"), "1:19: the closing quote is missing");
        VERIFY_FAILS(edited(model_, "set op:0.stride_w"), "expected a value");
        VERIFY_FAILS(edited(model_, "sort sg:0 now"), "unexpected \"now\"");
        VERIFY_FAILS(edited(model_, "set tensor:\"a\".values [1]"), "nest the list");
        VERIFY_FAILS(edited(model_, "# circlet edit script 2"), "newer");
    }

    void anyNameReadsBackAndAnAmbiguousOneIsAGuardedIndex() {
        const std::string odd = "a \"b\"\\#(,\n\xff]";
        const Model model =
            edited(model_, "set tensor:\"a\",tensor:\"b\".name same\nset tensor:0.name " + inQuotes(odd));
        QCOMPARE(referenceTo(model, Object::of(model.operators(0)[1])), "op:1(CONV_2D)");
        VERIFY_FAILS(edited(model, "bypass op:\"same\""), "2 operators are named");
        for (const TensorId id : model.tensors(0)) {
            QCOMPARE(resolveObjects(model, referenceTo(model, Object::of(id))).at(0).tensor, id);
        }
    }

    void aPlainWordInAScriptIsNoTypeOrShape() {
        QVERIFY(!found(model_, "float32").empty());
        VERIFY_FAILS(edited(model_, "bypass ops(float32)"), "no operator matches");
        QVERIFY(!found(model_, "1x*x8x4").empty());
        VERIFY_FAILS(edited(model_, "bypass ops(1x*x8x4)"), "no operator matches");
    }

    void searches() {
        const Model model = edited(
            model_, "set ops(type:CONV_2D stride_w=1).fused_activation_function RELU6\nset op:1.stride_w 2");
        QCOMPARE(found(model, "conv2d"), "op:0,op:1");
        QCOMPARE(found(model, "type:conv* stride_w>1 fused_activation_function=relu6"), "op:1");
        QCOMPARE(found(model, "type:RELU,RESHAPE -flat"), "op:3");
        QCOMPARE(found(model, "shape:1x*x8x4"), "op:0,tensor:0");
        QCOMPARE(found(model, "BIAS is:constant"), "tensor:2,tensor:3");
        QCOMPARE(found(model, "name:/^[ab]$/ or dtype:i32"), "op:0,op:1,tensor:6");
        QCOMPARE(found(model, "sg:0/op:1-2"), "op:1,op:2");
        QCOMPARE(found(model, "3"), "op:3,tensor:3");
        QCOMPARE(found(model, "is:constant bytes>=64"), "tensor:1");
        QCOMPARE(found(model, "family:activation"), "op:3");
        QCOMPARE(found(model, "Linear[fc"), "");
        VERIFY_FAILS(Query("/(/"), "bad regular expression");
        VERIFY_FAILS(Query("strid_w=2"), "did you mean stride_w?");
        VERIFY_FAILS(Query("padding=ODD"), "SAME");
    }

    /// Long enough for names to be looked up in a table, which must follow every line.
    void aLongScriptSeesTheNamesOfTheMoment() {
        std::vector<std::string> lines{"set op:0.name \"n0\""};
        for (int step = 0; step < 40; ++step) {
            lines.push_back(fmt::format(R"(insert NEG tensor:"n{}" name="added")", step));
            lines.push_back(fmt::format(R"(set op:"added".name "n{}")", step + 1));
        }
        lines.emplace_back(R"(bypass op:"n7")");
        const auto with = [&](const std::vector<std::string>& more) {
            std::vector<std::string> all = lines;
            all.insert(all.end(), more.begin(), more.end());
            return applyLines(sampleTransformer(1), all);
        };
        QCOMPARE(with({}).model.operatorCount(), sampleTransformer(1).operatorCount() + 39);
        VERIFY_FAILS(with({R"(bypass op:"n7")"}), "no operator of sg:0 is named");
        VERIFY_FAILS(with({R"(bypass op:"added")"}), "no operator of sg:0 is named");
        VERIFY_FAILS(with({R"(set op:"n3".name "n4")", R"(bypass op:"n4")"}), "2 operators are named");
    }

    void aHugeNameNeitherHangsNorOverflows() {
        const Model model = edited(model_, "set tensor:0.name " + std::string(100'000, 'a'));
        QCOMPARE(found(model, "name:/(a+)+b/ is:input"), "");
        QCOMPARE(found(model, "/^(a|aa){3,}$/"), "tensor:0");
    }

    void everyCommandIsInTheManual() {
        const std::string page = readFile(sourcePath("docs/editing.md"));
        for (const EditCommand& command : editCommands()) {
            QVERIFY2(page.find("`" + std::string(command.name)) != std::string::npos,
                     std::string(command.name).c_str());
        }
    }
};

QTEST_GUILESS_MAIN(ScriptTest)
#include "script_test.moc"
