#include "core/formats/codec/dialect.h"

#include <algorithm>

namespace circlet::formats {
namespace {

using schema::Field;
using schema::Kind;
using schema::Table;

constexpr std::int64_t tfliteUint4 = 20;

Field unsignedField(std::string name, int slot, int width = 4) {
    return {.name = std::move(name), .slot = slot, .width = width, .isSigned = false};
}

Field listField(std::string name, int slot, const Table& table) {
    return {.name = std::move(name), .slot = slot, .kind = Kind::Table, .isVector = true, .table = &table};
}

/// Its tables point at each other, so it stays where it is made.
class TfliteTables {
public:
    TfliteTables() {
        adaptQuantization();
        adaptTensor();
        adaptSubgraph();
        adaptModel();
    }
    TfliteTables(const TfliteTables&) = delete;
    TfliteTables& operator=(const TfliteTables&) = delete;

    const Table& model() const { return model_; }

private:
    void adaptQuantization() {
        multiAxis_.name = "MultiAxisQuantization";
        multiAxis_.fields.push_back(
            {.name = "quantized_dimensions", .slot = slots::details::dimensions, .isVector = true});
        details_.members = {{"NONE", 0},
                            {"CustomQuantization", 1, &schema::table("CustomQuantization")},
                            {"BlockwiseQuantization", 2, &schema::table("BlockwiseQuantization")},
                            {multiAxis_.name, 3, &multiAxis_}};
        quantization_.fields[slots::quantization::details - 1].enumeration = &details_;
        quantization_.fields[slots::quantization::details].enumeration = &details_;
    }

    void adaptTensor() {
        for (schema::Member& member : types_.members) {
            member.value = translateTensorType(Format::Tflite, member.value);
        }
        std::ranges::sort(types_.members, {}, &schema::Member::value);
        variant_.fields[slots::variant::type].enumeration = &types_;
        tensor_.fields[slots::tensor::type].enumeration = &types_;
        tensor_.fields[slots::tensor::variants].table = &variant_;
        tensor_.fields[slots::tensor::quantization].table = &quantization_;
        tensor_.fields[slots::tensor::externalBuffer] =
            unsignedField("external_buffer", slots::tensor::externalBuffer);
    }

    void adaptSubgraph() {
        subgraph_.fields[slots::subgraph::tensors].table = &tensor_;
        subgraph_.fields.erase(subgraph_.fields.begin() + slots::subgraph::dataFormat);
        subgraph_.fields.back().slot = slots::subgraph::debugIndex(Format::Tflite);
    }

    void adaptModel() {
        group_.fields = {{.name = "name", .kind = Kind::String}};
        external_.fields = {unsignedField("id", slots::external::id),
                            unsignedField("group", slots::external::group),
                            unsignedField("offset", slots::external::offset, 8),
                            unsignedField("length", slots::external::length, 8),
                            {.name = "packing", .slot = slots::external::packing, .kind = Kind::String}};
        model_.fields[slots::model::subgraphs].table = &subgraph_;
        model_.fields.push_back(listField("external_buffer_groups", slots::model::externalGroups, group_));
        model_.fields.push_back(listField("external_buffers", slots::model::externalBuffers, external_));
    }

    schema::Enum types_ = schema::enumeration("TensorType");
    schema::Enum details_{.name = "QuantizationDetails"};
    Table multiAxis_ = schema::table("BlockwiseQuantization");
    Table quantization_ = schema::table("QuantizationParameters");
    Table variant_ = schema::table("VariantSubType");
    Table tensor_ = schema::table("Tensor");
    Table subgraph_ = schema::table("SubGraph");
    Table group_{.name = "ExternalBufferGroup"};
    Table external_{.name = "ExternalBuffer"};
    Table model_ = schema::table("Model");
};

} // namespace

const Table& modelTable(Format format) {
    if (format == Format::Circle) {
        return schema::table("Model");
    }
    static const TfliteTables tflite;
    return tflite.model();
}

std::string_view identifierOf(Format format) {
    return format == Format::Circle ? "CIR0" : "TFL3";
}

std::int64_t translateTensorType(Format format, std::int64_t type) {
    constexpr auto circleUint4 = static_cast<std::int64_t>(TensorType::UINT4);
    if (format == Format::Circle || (type != circleUint4 && type != tfliteUint4)) {
        return type;
    }
    return type == circleUint4 ? tfliteUint4 : circleUint4;
}

} // namespace circlet::formats
