// One operator as ONE's importer sees it, and the ways in which that can fail.
#pragma once

#include "core/importer/simulation.h"
#include "core/ops/codes.h"
#include "core/ops/definition.h"

namespace circlet::verifier::importer {

// The importer's sizes are unsigned 32-bit numbers that wrap, and a dynamic one reads as 0.
inline std::int64_t sizeFrom(std::int64_t number) {
    return static_cast<std::uint32_t>(number);
}
inline std::uint32_t valueOf(std::int64_t size) {
    return size == dynamicDim ? 0 : static_cast<std::uint32_t>(size);
}
/// Its equality: a dynamic dimension equals nothing.
inline bool sameSize(std::int64_t a, std::int64_t b) {
    return a != dynamicDim && a == b;
}
bool sameSizes(const Shape& a, const Shape& b);
void readShape(const Tensor& tensor, Shape& into);
Shape shapeOf(const Tensor& tensor);
/// Whether it makes a constant of the tensor.
bool hasImportedData(const Model& model, TensorId id);

/// What all the types that the importer lacks become.
inline constexpr TensorType lostType = static_cast<TensorType>(100);
inline constexpr TypeSet knownTypes = [] {
    using enum TensorType;
    return TypeSet{FLOAT32, FLOAT16, INT4, UINT4,  INT8,  UINT8, INT16,
                   INT32,   INT64,   BOOL, STRING, MXFP4, MXINT8};
}();
inline TensorType typeFrom(TensorType stored) {
    return knownTypes.contains(stored) ? stored : lostType;
}

inline constexpr std::string_view outOfRangeMessage = "Access to prohibited vector element";
std::string assertionMessage(std::string_view expression);
/// `message` is what it prints, and `reason` what we say.
Stop stopAt(Phase phase, Failure failure, std::string_view message, Code code, Place place,
            std::string reason);

/// What a requirement is about: an input, an option, or the operator.
struct Subject {
    Subject() = default;
    // Implicit, so that rules stay short.
    Subject(int slot) : input(slot) {}
    Subject(const char* option) : field(option) {}

    int input = -1;
    std::string_view field;
};

/// Ends the walk of one operator.
struct Abandoned {};

class LuciNode;

/// The bytes of a constant, read as whichever type a rule takes them for. Past the end come zeros.
class Words {
public:
    Words(LuciNode& node, int slot, Block bytes, std::size_t size);

    std::size_t count(std::size_t width = 4) const { return size_ / width; }
    std::int32_t at(std::size_t index) const { return read<std::int32_t>(index); }
    std::int64_t wideAt(std::size_t index) const { return read<std::int64_t>(index); }
    float realAt(std::size_t index) const { return read<float>(index); }
    std::vector<std::int64_t> all(bool wide = false) const;

private:
    template <class T>
    T read(std::size_t index) const;

    LuciNode& node_;
    int slot_;
    Block bytes_;
    std::size_t size_;
};

/// Each `need` completes "ONE's importer needs ...".
class LuciNode {
public:
    struct Value {
        Shape shape;
        TensorType type = TensorType::FLOAT32;
    };

    LuciNode(const Model& model, const Divergences& divergences) : model_(model), divergences_(divergences) {}
    /// A node is used for one operator after another, to keep its memory.
    void begin(OpId id, std::vector<Stop>& into);
    void enter(Phase phase) { phase_ = phase; }
    /// Looks up the inputs, and starts the outputs off with their declared types and static shapes.
    void prepareInference();

    const Model& model() const { return model_; }
    OpId id() const { return id_; }
    const Operator& op() const { return *op_; }
    Opcode opcode() const { return opcode_; }
    int inputCount() const { return static_cast<int>(op_->inputs.size()); }
    int outputCount() const { return static_cast<int>(op_->outputs.size()); }

    /// As in the file. These two fail as the importer does on -1 or an index out of range.
    const Tensor& stored(int slot);
    const Tensor& storedOutput(int slot = 0);
    bool hasOptions() const;
    /// These two crash as the importer does when the table is missing or wrong.
    const Options& options();
    std::int32_t option(std::string_view field) {
        return static_cast<std::int32_t>(options().integer(field));
    }

    /// Whether nothing has given the input a value by the time that the operator is read.
    bool isUndefined(int slot) const;
    bool isConstant(int slot) const;
    /// As inferred so far. An omitted input is a FLOAT32 scalar.
    const Shape& shape(int slot) const { return inputs_[std::size_t(slot)].shape; }
    int rank(int slot) const { return static_cast<int>(shape(slot).size()); }
    TensorType type(int slot) const { return inputs_[std::size_t(slot)].type; }
    /// Fails on an axis out of range, as the importer's vectors do.
    std::int64_t& at(Shape& shape, std::int64_t axis);
    std::int64_t dim(int slot, std::int64_t axis) { return at(inputs_[std::size_t(slot)].shape, axis); }
    /// Fails unless the input is a constant.
    Words constant(int slot);
    /// The same, and an assertion that logs `text` unless it is INT32.
    Words int32Constant(int slot, std::string_view text);

    Value& output(int slot = 0) { return outputs_[std::size_t(slot)]; }
    /// These two set every output.
    void setShape(const Shape& shape);
    void setType(TensorType type);
    /// The input whose divergence best explains a surprise here; null if all are as stored.
    const Divergence* suspect() const { return suspect_; }

    /// A test on reading the file, which prints "Invalid operator".
    void validate(bool holds, Subject subject, std::string_view need, Code code = Code::TARGET_SHAPE);
    /// An assertion, which prints its expression.
    void assume(bool holds, std::string_view expression, Subject subject, std::string_view need);
    /// An assertion that logs a text first.
    void assumeLogged(bool holds, std::string_view text, Subject subject, std::string_view need);
    /// An exception with this text.
    void demand(bool holds, std::string_view text, Subject subject, std::string_view need);
    /// The divisor, after a crash if it is 0.
    std::int64_t divisor(std::int64_t number, Subject subject);
    /// Says that the input is not INT32, in place of the words of the requirement that just failed.
    void blameIndexType(int slot);

    Stop& note(Failure failure, std::string message, Subject subject, std::string_view need,
               std::optional<Code> code = {});
    [[noreturn]] void abandon(Failure failure, std::string message, Subject subject, std::string_view need,
                              std::optional<Code> code = {});

private:
    std::string describe(Subject subject) const;

    const Model& model_;
    const Divergences& divergences_;
    OpId id_;
    const Operator* op_ = nullptr;
    Opcode opcode_ = noOpcode;
    const schema::Table* table_ = nullptr;
    Phase phase_ = Phase::Operators;
    std::vector<Stop>* stops_ = nullptr;
    std::vector<Value> inputs_;
    std::vector<Value> outputs_;
    const Divergence* suspect_ = nullptr;
};

} // namespace circlet::verifier::importer
