#include "core/schema/record.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

using namespace circlet;

namespace {

/// As ../shared/format/circle-fields.tsv spells it.
std::string spelledType(const schema::Field& field) {
    const std::string prefix = field.isVector ? "vector:" : "";
    switch (field.kind) {
    case schema::Kind::Bool: return prefix + "bool";
    case schema::Kind::Float: return prefix + "f32";
    case schema::Kind::String: return "string";
    case schema::Kind::Integer:
        return prefix + (field.isSigned ? "i" : "u") + std::to_string(8 * field.width);
    case schema::Kind::Enum: return prefix + "enum:" + field.enumeration->name;
    case schema::Kind::Table: return prefix + "table:" + field.table->name;
    case schema::Kind::UnionTag: return "union-tag:" + field.enumeration->name;
    default: return "union:" + field.enumeration->name;
    }
}

} // namespace

class SchemaTest : public QObject {
    Q_OBJECT
private slots:
    void matchesTheFormatTables() {
        REQUIRE_CORPUS();
        for (test::Row row : test::readIndex(test::sharedPath("format/circle-fields.tsv"))) {
            const schema::Table& table = schema::table(row["table"]);
            if (row["field"].empty()) {
                QVERIFY(table.fields.empty());
                continue;
            }
            const schema::Field& field = table.fields.at(std::stoi(row["slot"]));
            QCOMPARE(field.name, row["field"]);
            QCOMPARE(spelledType(field), row["type"]);
            QCOMPARE(field.defaultInteger, row["default"].empty() ? 0 : std::stoll(row["default"]));
            QCOMPARE(field.deprecated, row["deprecated"] == "yes");
        }
        for (test::Row row : test::readIndex(test::sharedPath("format/circle-enums.tsv"))) {
            QCOMPARE(schema::enumeration(row["enum"]).nameOf(std::stoll(row["value"])), row["member"]);
        }
    }

    void recordsCheckWhatTheyAreGiven() {
        Record options("Conv2DOptions", {{"stride_w", 2}, {"padding", Padding::VALID}});
        QCOMPARE(options.integer("stride_w"), 2);
        QCOMPARE(options.integer("dilation_w_factor"), 1);
        QVERIFY(options.table() == schema::optionsTable(1, 1));
        VERIFY_FAILS(options.set("stride_w", std::int64_t{1} << 31), "to 2147483647");
        VERIFY_FAILS(options.set("stride_w", 1.5), "cannot hold");
        VERIFY_FAILS(options.integer("stride"), "Conv2DOptions has no field stride");
        QVERIFY(Record("SoftmaxOptions", {{"beta", NAN}}) == Record("SoftmaxOptions", {{"beta", NAN}}));
        QVERIFY(Record("ReshapeOptions") !=
                Record("ReshapeOptions", {{"new_shape", FieldValue::Integers()}}));
    }

    void fieldsReadAsPeopleTypeThem() {
        const auto normalized = [](const char* table, const char* name, const char* text) {
            const schema::Field& field = *schema::table(table).find(name);
            return formatField(field, parseField(field, text));
        };
        QCOMPARE(normalized("AddOptions", "fused_activation_function", " relu6"), "RELU6");
        QCOMPARE(normalized("AddOptions", "fused_activation_function", "77"), "77");
        QCOMPARE(normalized("BatchMatMulOptions", "adj_x", "True"), "true");
        QCOMPARE(normalized("ReshapeOptions", "new_shape", "(1,-1,)"), "[1, -1]");
        QCOMPARE(normalized("ReshapeOptions", "new_shape", "[]"), "[]");
        QCOMPARE(normalized("ReshapeOptions", "new_shape", "none"), "none");
        VERIFY_FAILS(normalized("ReshapeOptions", "new_shape", "1,,2"), "whole number");
        VERIFY_FAILS(normalized("Pool2DOptions", "padding", "FULL"), "one of SAME, VALID");
    }

    void knowsWhatEachFormatHas() {
        QVERIFY(existsIn(Format::Tflite, TensorType::UINT4) && existsIn(Format::Circle, TensorType::UINT4));
        QVERIFY(!existsIn(Format::Tflite, TensorType::GGML_Q4_0) &&
                !existsIn(Format::Circle, TensorType::INT2));
        QVERIFY(!existsIn(Format::Tflite, Opcode::RMS_NORM));
        QVERIFY(!existsIn(Format::Circle, Opcode::PLACEHOLDER_FOR_GREATER_OP_CODES));
    }
};

QTEST_GUILESS_MAIN(SchemaTest)
#include "schema_test.moc"
