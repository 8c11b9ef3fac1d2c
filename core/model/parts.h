// The parts of a model, as plain values. They hold whatever a file held, right or wrong: an id may be
// none or dangling, an enumeration may have any number, a size may be negative.
#pragma once

#include "core/base/bytes.h"
#include "core/model/ids.h"
#include "core/model/shape.h"
#include "core/model/shared.h"
#include "core/schema/record.h"

namespace [[gnu::visibility("default")]] circlet {

/// Which vectors and strings of a table are written although they are empty, by Circle's slot numbers.
/// It is a file's spelling, kept so that a save changes nothing else, and takes no part in equality.
struct EmptySlots {
    std::uint16_t bits = 0;

    bool has(int slot) const { return (bits >> slot & 1) != 0; }
    void set(int slot, bool written) {
        bits = static_cast<std::uint16_t>(written ? bits | 1 << slot : bits & ~(1 << slot));
    }
    bool operator==(const EmptySlots& /*other*/) const { return true; }
};

/// Replaces the plain scales and zero points when its kind is not None.
struct QuantizationDetails {
    enum class Kind : std::uint8_t { None, Custom, Mx, Blockwise, MultiAxis };

    Kind kind = Kind::None;
    std::vector<std::uint8_t> custom;
    std::int32_t axis = 0;
    /// Blockwise and MultiAxis.
    TensorId scales;
    TensorId zeroPoints;
    std::int32_t blockSize = 0;
    std::vector<std::int32_t> quantizedDimensions;
    EmptySlots emptySlots;

    bool operator==(const QuantizationDetails&) const = default;
};

/// Real value = scale * (stored - zero point); several pairs run along `quantizedDimension`.
struct Quantization {
    std::vector<float> scale;
    std::vector<std::int64_t> zeroPoint;
    std::int32_t quantizedDimension = 0;
    std::vector<float> min;
    std::vector<float> max;
    QuantizationDetails details;
    EmptySlots emptySlots;

    /// Floats are compared by their bits.
    bool operator==(const Quantization& other) const;
};

struct SparseIndices {
    /// The union's tag, which gives the width of the stored numbers.
    enum class Width : std::uint8_t { None, Int32, Uint16, Uint8 };

    Width width = Width::None;
    std::vector<std::int32_t> values;
    EmptySlots emptySlots;

    bool operator==(const SparseIndices&) const = default;
};

struct SparseLevel {
    DimensionType format = DimensionType::DENSE;
    std::int32_t denseSize = 0;
    SparseIndices segments;
    SparseIndices indices;

    bool operator==(const SparseLevel&) const = default;
};

struct Sparsity {
    std::vector<std::int32_t> traversalOrder;
    std::vector<std::int32_t> blockMap;
    std::vector<SparseLevel> levels;
    EmptySlots emptySlots;

    bool operator==(const Sparsity&) const = default;
};

struct Tensor {
    std::string name;
    TensorType type = TensorType::FLOAT32;
    /// As stored: 1 where a dimension is dynamic. Most code wants `dims`.
    Shape shape;
    /// Empty, or `shape` with -1 for the dynamic dimensions.
    Shape shapeSignature;
    /// False when the file has no shape at all, which is not the same as a scalar's empty one.
    bool hasShape = true;
    bool hasRank = false;
    bool isVariable = false;
    CompressionType compression = CompressionType::NONE;
    /// Left as none, `Editor::addTensor` points it at the empty buffer.
    BufferId buffer;
    Shared<Quantization> quantization;
    Shared<Sparsity> sparsity;
    /// VariantSubType records.
    std::vector<Record> variantTensors;
    /// TFLite only: the id of an entry of `ModelInfo::externalBuffers`, or 0.
    std::uint32_t externalBuffer = 0;
    EmptySlots emptySlots{1 << 3};

    /// `shape`, with `dynamicDim` where the signature says so.
    Shape dims() const;
    /// Sets shape and signature together. A tensor without a signature gets one only if it needs one.
    void setDims(const Shape& dims);
    /// Whether it has a scale. Converters write empty tables on float tensors.
    bool isQuantized() const { return quantization && !quantization->scale.empty(); }

    bool operator==(const Tensor& other) const;
};

/// Where a file keeps some bytes.
enum class Placement : std::uint8_t { Absent, Inline, AfterFlatBuffer };

struct Buffer {
    Bytes data;
    /// Absent only while `data` is empty.
    Placement placement = Placement::Inline;
    /// The offset and size fields when they locate no data: a placeholder, or a range outside the file.
    std::uint64_t strayOffset = 0;
    std::uint64_t straySize = 0;

    bool operator==(const Buffer&) const = default;
};

/// The opcode of an operator whose code reference dangles.
inline constexpr Opcode noOpcode = static_cast<Opcode>(INT32_MIN);

struct OperatorCode {
    /// The two stored fields. `resolve` tells which one counts.
    std::int8_t byteCode = 0;
    Opcode wideCode = Opcode::ADD;
    std::string customCode;
    std::int32_t version = 1;
    EmptySlots emptySlots;

    static OperatorCode of(Opcode opcode, std::string customCode = {});
    Opcode resolve(Format format) const;

    bool operator==(const OperatorCode&) const = default;
};

/// A node of the model that an operator was made from.
struct Origin {
    std::string node;
    /// The source operator, such as "aten.conv2d.default".
    std::string kind;
    /// Such as "layers.3.mlp".
    std::string modulePath;
    /// Such as "nets.py:31", and the text of that line.
    std::string location;
    std::string sourceLine;
    /// Set when it comes from ONE's source table rather than from our own lowering.
    std::optional<std::uint32_t> oneSourceId;

    bool operator==(const Origin&) const = default;
};

/// The fields that few operators have.
struct OperatorExtras {
    std::vector<TensorId> intermediates;
    std::vector<bool> mutatingVariableInputs;
    /// Usually a FlexBuffers map.
    Buffer customOptions{.placement = Placement::Absent};
    CustomOptionsFormat customOptionsFormat = CustomOptionsFormat::FLEXBUFFERS;
    /// The table of the second union, when the first holds one too.
    Options secondOptions;
    /// The tag of each options union when it comes with no table, or with one that the schema lacks.
    std::uint8_t strayOptionsTag = 0;
    std::uint8_t strayOptions2Tag = 0;
    std::int32_t debugMetadataIndex = -1;

    bool operator==(const OperatorExtras&) const = default;
};

struct Operator {
    CodeId code;
    /// None is an omitted operand, which is not the same as a shorter list.
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    /// Of either union. It may be missing, or belong to another operator.
    Options options;
    std::vector<Shared<Origin>> origins;
    /// Deprecated: use `extras` and `editExtras`.
    Shared<OperatorExtras> rare;
    EmptySlots emptySlots{1 << 1 | 1 << 2};

    /// None past the end of the list.
    TensorId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : TensorId(); }
    TensorId output(std::size_t slot = 0) const { return slot < outputs.size() ? outputs[slot] : TensorId(); }
    bool hasExtras() const { return static_cast<bool>(rare); }
    const OperatorExtras& extras() const;
    OperatorExtras& editExtras() { return rare.edit(); }

    bool operator==(const Operator& other) const;
};

/// Its operators and tensors are listed by `Model`.
struct Subgraph {
    std::string name;
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    DataFormat dataFormat = DataFormat::CHANNELS_LAST;
    std::int32_t debugMetadataIndex = -1;
    EmptySlots emptySlots{0b1111};

    bool operator==(const Subgraph&) const = default;
};

struct Metadata {
    std::string name;
    BufferId buffer;
    EmptySlots emptySlots{1};

    bool operator==(const Metadata&) const = default;
};

struct SignatureEntry {
    std::string alias;
    TensorId tensor;
    EmptySlots emptySlots{1};

    bool operator==(const SignatureEntry&) const = default;
};

struct Signature {
    std::string key;
    /// May be out of range.
    std::int64_t subgraph = 0;
    std::vector<SignatureEntry> inputs;
    std::vector<SignatureEntry> outputs;
    std::string deprecatedTag;
    EmptySlots emptySlots{0b111};

    bool operator==(const Signature&) const = default;
};

/// TFLite only: tensor data kept in another file.
struct ExternalBuffer {
    std::uint32_t id = 0;
    std::uint32_t group = 0;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    std::optional<std::string> packing;

    bool operator==(const ExternalBuffer&) const = default;
};

/// What belongs to the model as a whole.
struct ModelInfo {
    Format format = Format::Circle;
    std::uint32_t version = 0;
    std::string description;
    std::vector<Metadata> metadata;
    /// The older, nameless form of metadata.
    std::vector<BufferId> metadataBuffers;
    std::vector<Signature> signatures;
    std::vector<std::optional<std::string>> externalBufferGroups;
    std::vector<ExternalBuffer> externalBuffers;
    EmptySlots emptySlots{1 << 1 | 1 << 2 | 1 << 4};

    bool operator==(const ModelInfo&) const = default;
};

} // namespace circlet
