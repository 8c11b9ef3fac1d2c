// Changes each field of the schema in turn, in a model's JSON form, and holds diff to seeing it.
#include "core/analysis/diff.h"
#include "core/formats/codec/dialect.h"
#include "core/formats/model_file.h"
#include "core/formats/model_json.h"
#include "core/model/constants.h"
#include "tests/support/checks.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <set>

using namespace circlet;

namespace {

/// It has each table of the format at least once.
Model modelWithEveryTable(Format format) {
    Editor editor;
    editor.changeInfo([&](ModelInfo& info) { info.format = format; });
    editor.addSubgraph({.name = "main"});
    editor.addSubgraph({.name = "other"});
    const TensorId x = editor.addTensor(0, {.name = "x", .shape = {2}});
    const TensorId y = editor.addTensor(0, {.name = "y", .shape = {2}});
    const TensorId c = addConstant(editor, 0, "c", Array::of<float>({2}, {1, 2}));
    using Kind = QuantizationDetails::Kind;
    for (const Kind kind :
         {Kind::Custom, Kind::Blockwise, format == Format::Circle ? Kind::Mx : Kind::MultiAxis}) {
        const TensorId scales = kind == Kind::Blockwise || kind == Kind::MultiAxis ? c : TensorId();
        editor.addTensor(0, {.quantization = Quantization{
                                 .details = {.kind = kind, .scales = scales, .zeroPoints = scales}}});
    }
    using Width = SparseIndices::Width;
    editor.addTensor(
        0,
        {.sparsity = Sparsity{.levels = {{.segments = {Width::Uint8, {1}}, .indices = {Width::Uint16, {1}}},
                                         {.segments = {Width::Int32, {1}}}}},
         .variantTensors = {Record("VariantSubType")}});
    editor.addOperator(0, {.code = editor.codeFor(Opcode::ADD), .inputs = {x, c}, .outputs = {y}});
    editor.changeSubgraph(0, [&](Subgraph& main) { main = {"main", {x}, {y}}; });
    const BufferId note = editor.addBuffer({.data = Bytes::copyOf(asBytes("note"))});
    editor.changeInfo([&](ModelInfo& info) {
        info.metadata = {{"note", note}};
        info.signatures = {{"serve", 0, {{"in", x}}, {{"out", y}}}};
        if (format == Format::Tflite) {
            info.externalBufferGroups = {"weights.bin"};
            info.externalBuffers = {{.id = 1}};
        }
    });
    return editor.model();
}

Model withOptions(const Model& model, const Options& options) {
    Editor editor(model);
    editor.changeOperator(model.operators(0).front(), [&](Operator& op) { op.options = options; });
    return editor.model();
}

QJsonValue anotherElement(const schema::Field& field, const QJsonValue& now) {
    if (field.kind == schema::Kind::String) {
        return now.toString() + "!";
    }
    if (field.kind == schema::Kind::Bool) {
        return !now.toBool(field.defaultInteger != 0);
    }
    if (field.enumeration != nullptr) {
        const schema::Member* member = field.enumeration->find(now.toString().toStdString());
        const std::int64_t value = member != nullptr ? member->value : field.defaultInteger;
        return value == 0 ? 1 : 0;
    }
    const double usual =
        field.kind == schema::Kind::Float ? field.defaultFloat : static_cast<double>(field.defaultInteger);
    return now.toDouble(usual) + 1;
}

QJsonValue anotherValue(const schema::Field& field, const QJsonValue& now) {
    if (field.name == "data" || field.name == "custom_options") {
        return "AAAAAAAAAAA="; // Eight bytes, in Base64.
    }
    if (!field.isVector) {
        return anotherElement(field, now);
    }
    QJsonArray list = now.toArray();
    list.append(anotherElement(field, QJsonValue::Undefined));
    return list;
}

class FieldWalk {
public:
    /// "Tensor.name"
    std::set<std::string> changed;
    std::string unseen;

    void run(const Model& model, const schema::Table* only = nullptr) {
        std::string text;
        printJson(model, [&](std::string_view piece) { text += piece; });
        const QJsonObject root = QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
        base_ = loaded(root);
        only_ = only;
        walk(formats::modelTable(model.format()), root, [](const QJsonObject& whole) { return whole; });
    }

private:
    /// Gives the whole model with this object in place of the one that is being walked.
    using Rebuild = std::function<QJsonObject(const QJsonObject&)>;

    static Model loaded(const QJsonObject& root) {
        return loadModel(Bytes::copyOf(asBytes(QJsonDocument(root).toJson().toStdString())), "changed");
    }

    void check(const std::string& name, const QJsonObject& whole) {
        Model other;
        if (!test::errorOf([&] { other = loaded(whole); }).empty() || equalModels(base_, other)) {
            return;
        }
        if (!diffModels(base_, other).empty()) {
            changed.insert(name);
        } else {
            unseen += name + " at " + firstDifference(base_, other).value_or("") + "\n";
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion): the schema has no cycle.
    void walk(const schema::Table& table, const QJsonObject& object, const Rebuild& rebuild) {
        for (const schema::Field& field : table.fields) {
            const QString key = QString::fromStdString(field.name);
            const auto with = [&](const QJsonValue& value) {
                QJsonObject copy = object;
                copy[key] = value;
                return rebuild(copy);
            };
            if (field.kind == schema::Kind::Union) {
                const schema::Member* member =
                    field.enumeration->find(object[key + "_type"].toString().toStdString());
                if (member != nullptr && member->table != nullptr) {
                    walk(*member->table, object[key].toObject(), with);
                }
            } else if (field.kind == schema::Kind::Table && field.isVector) {
                const QJsonArray list = object[key].toArray();
                for (qsizetype index = 0; index < list.size(); ++index) {
                    walk(*field.table, list[index].toObject(), [&](const QJsonObject& item) {
                        QJsonArray copy = list;
                        copy[index] = item;
                        return with(copy);
                    });
                }
            } else if (field.kind == schema::Kind::Table && object.contains(key)) {
                walk(*field.table, object[key].toObject(), with);
            } else if (isPlain(field) && (only_ == nullptr || only_ == &table)) {
                check(table.name + "." + field.name, with(anotherValue(field, object[key])));
            }
        }
    }

public:
    static bool isPlain(const schema::Field& field) {
        return field.kind != schema::Kind::Table && field.kind != schema::Kind::Union &&
               field.kind != schema::Kind::UnionTag;
    }

private:
    Model base_;
    const schema::Table* only_ = nullptr;
};

} // namespace

class EveryFieldTest : public QObject {
    Q_OBJECT

private slots:
    void eachChangedFieldIsADifference() {
        FieldWalk walk;
        walk.run(modelWithEveryTable(Format::Tflite));
        const Model model = modelWithEveryTable(Format::Circle);
        walk.run(model);
        for (const schema::Table& table : schema::tables()) {
            if (table.optionsUnion != 0) {
                const Model other = withOptions(model, Options(table));
                QVERIFY2(!diffModels(model, other).empty(), table.name.c_str());
                walk.run(other, &table);
            }
        }
        QVERIFY2(walk.unseen.empty(), walk.unseen.c_str());
        std::string untried;
        for (const schema::Table& table : schema::tables()) {
            for (const schema::Field& field : table.fields) {
                const std::string name = table.name + "." + field.name;
                untried += FieldWalk::isPlain(field) && !walk.changed.contains(name) ? name + " " : "";
            }
        }
        QVERIFY2(untried.empty(), untried.c_str());
    }
};

QTEST_GUILESS_MAIN(EveryFieldTest)
#include "every_field_test.moc"
