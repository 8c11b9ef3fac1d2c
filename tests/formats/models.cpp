#include "tests/formats/models.h"

#include "core/builder/builder.h"
#include "core/model/constants.h"

#include <bit>

namespace circlet::test {
namespace {

FieldValue unusualValue(const schema::Field& field) {
    if (field.kind == schema::Kind::String) {
        return std::string("a\0\xff\"\\u0000", 10);
    }
    if (field.kind == schema::Kind::Float) {
        return field.isVector ? FieldValue(FieldValue::Floats{-0.0F, INFINITY}) : FieldValue(7.038531e-26F);
    }
    const std::int64_t number = field.kind == schema::Kind::Bool ? 1 - field.defaultInteger : field.maximum();
    return field.isVector ? FieldValue(FieldValue::Integers{number, 0}) : FieldValue(number);
}

Tensor everyFieldTensor(Format format, TensorId scales) {
    const bool isCircle = format == Format::Circle;
    Tensor tensor{.name = "caf\xc3\xa9 \xf0\x9f\x98\x80 \x80",
                  .type = TensorType::UINT4,
                  .shape = {2, 1},
                  .shapeSignature = {2, -1},
                  .hasRank = true,
                  .isVariable = true};
    tensor.compression = isCircle ? CompressionType::HUFFMAN : CompressionType::NONE;
    tensor.externalBuffer = isCircle ? 0 : 0x80000001;
    tensor.variantTensors = {
        Record("VariantSubType", {{"shape", FieldValue::Integers{3}}, {"type", TensorType::UINT4}})};
    tensor.quantization = Quantization{
        .scale = {1e-45F, std::bit_cast<float>(0xffc00123U)},
        .zeroPoint = {INT64_MIN, 3},
        .quantizedDimension = 1,
        .min = {-0.0F},
        .max = {NAN},
        .details = {.kind = QuantizationDetails::Kind::Blockwise, .scales = scales, .blockSize = 32}};
    using Width = SparseIndices::Width;
    tensor.sparsity =
        Sparsity{{0, 1},
                 {1},
                 {{DimensionType::DENSE, 2},
                  {DimensionType::SPARSE_CSR, 0, {Width::Uint8, {0, 255}}, {Width::Uint16, {65535}}},
                  {DimensionType::SPARSE_CSR, 0, {Width::Int32, {-1}}, {Width::Int32, {}}}}};
    return tensor;
}

void addEveryDetail(Editor& editor, Format format, TensorId scales) {
    using Kind = QuantizationDetails::Kind;
    const QuantizationDetails own = format == Format::Circle
                                        ? QuantizationDetails{.kind = Kind::Mx, .axis = -1}
                                        : QuantizationDetails{.kind = Kind::MultiAxis,
                                                              .scales = scales,
                                                              .zeroPoints = scales,
                                                              .blockSize = 2,
                                                              .quantizedDimensions = {0, 1}};
    for (const QuantizationDetails& details :
         {own, QuantizationDetails{.kind = Kind::Custom, .custom = {1, 255}}}) {
        editor.addTensor(0, {.hasShape = false, .quantization = Quantization{.details = details}});
    }
}

void addEveryOptionsTable(Editor& editor, TensorId tensor) {
    for (const schema::Table& table : schema::tables()) {
        if (table.optionsUnion != 0) {
            Record options(table);
            for (const schema::Field& field : table.fields) {
                options.set(field, unusualValue(field));
            }
            editor.addOperator(
                0, {.code = editor.codeFor(Opcode::STABLEHLO_ADD), .inputs = {tensor}, .options = options});
        }
    }
}

} // namespace

Model chainModel(std::int64_t weights) {
    Builder builder;
    const auto named = [&](const char* name) { return builder.tensor(name, TensorType::FLOAT32, {weights}); };
    const TensorId x = builder.input("x", TensorType::FLOAT32, {weights});
    const TensorId a = builder.add(Opcode::ABS, {x}, {}, named("a"));
    const TensorId n = builder.add(Opcode::NEG, {a}, {}, named("n"));
    const TensorId c = builder.weights("c", Array::filled(TensorType::FLOAT32, {weights}, 1.5));
    builder.output(builder.add(Opcode::ADD, {n, c}, {}, named("y")));
    return builder.finish();
}

Model everyFieldModel(Format format) {
    Editor editor(convertModel(chainModel(), format));
    const TensorId first = editor.model().tensors(0)[0];
    const TensorId odd = editor.addTensor(0, everyFieldTensor(format, first));
    addEveryDetail(editor, format, odd);
    addEveryOptionsTable(editor, odd);
    const BufferId after =
        editor.addBuffer({.data = bytesOf("after"), .placement = Placement::AfterFlatBuffer});
    editor.addBuffer({.placement = Placement::Absent, .strayOffset = UINT64_MAX, .straySize = 9});
    editor.addOperator(
        0, {.code = editor.codeFor(Opcode::CUSTOM, "Mine"),
            .inputs = {TensorId::none(), TensorId::dangling(999)},
            .outputs = {odd},
            .rare = OperatorExtras{.intermediates = {first},
                                   .mutatingVariableInputs = {true, false},
                                   .customOptions = {bytesOf("options"), Placement::AfterFlatBuffer},
                                   .strayOptionsTag = 200,
                                   .debugMetadataIndex = 4}});
    editor.addSubgraph(
        {.name = "second",
         .dataFormat = format == Format::Circle ? DataFormat::CHANNELS_FIRST : DataFormat::CHANNELS_LAST,
         .debugMetadataIndex = 2});
    ModelInfo info = editor.model().info();
    info.metadata = {{"note", after}};
    info.metadataBuffers = {after};
    info.signatures = {
        {.key = "serve", .inputs = {{"in", first}}, .outputs = {{"out", odd}}, .deprecatedTag = "tag"}};
    if (format == Format::Tflite) {
        info.externalBufferGroups = {"weights.bin", std::nullopt};
        info.externalBuffers = {{0x80000001, 1, std::uint64_t{1} << 40, 16, "packed"}};
    }
    editor.setInfo(info);
    return editor.model();
}

Model renamedTensor(const Model& model, std::size_t index, const std::string& name) {
    Editor editor(model);
    editor.changeTensor(model.tensors(0)[index], [&](Tensor& tensor) { tensor.name = name; });
    return editor.model();
}

Model bypassed(const Model& model, std::size_t index) {
    Editor editor(model);
    const OpId id = model.operators(0)[index];
    editor.replaceConsumers(model.op(id).output(), model.op(id).input(0));
    editor.removeOperator(id);
    editor.removeTensor(model.op(id).output());
    return editor.model();
}

Model withMetadata(const Model& model, const std::string& name, const Bytes& content) {
    Editor editor(model);
    const BufferId buffer = editor.addBuffer({.data = content});
    editor.changeInfo([&](ModelInfo& info) { info.metadata.push_back({name, buffer}); });
    return editor.model();
}

Model reopened(const Model& model, const SaveOptions& options) {
    return loadModel(saveToBytes(model, options), "saved");
}

std::string difference(const Model& a, const Model& b) {
    return firstDifference(a, b).value_or("");
}

std::string textOf(const Bytes& bytes) {
    return std::string(asText(bytes.load().bytes()));
}

Bytes bytesOf(std::string_view text) {
    return Bytes::copyOf(asBytes(text));
}

} // namespace circlet::test
