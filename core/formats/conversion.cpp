#include "core/formats/conversion.h"

#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/editor.h"
#include "core/model/object.h"

#include <map>

namespace circlet {
namespace formats {
namespace {

constexpr std::uint8_t firstCircleOptionsTag = 247;
constexpr std::int64_t circleShuffledWeights = 127;

/// A number that neither format knows may be from a newer schema, and is carried over.
template <class Value>
bool onlyInOtherFormat(Format format, Value value) {
    return !existsIn(format, value) && (existsIn(Format::Circle, value) || existsIn(Format::Tflite, value));
}

class ObstacleFinder {
public:
    ObstacleFinder(const Model& model, Format format) : model_(model), format_(format) {}

    std::vector<Obstacle> find() {
        const ModelInfo& info = model_.info();
        if (!toTflite() && !(info.externalBuffers.empty() && info.externalBufferGroups.empty())) {
            add("a list of external buffers", {}, true);
        }
        for (int index = 0; index < model_.subgraphCount(); ++index) {
            if (toTflite() && model_.subgraph(index).dataFormat != DataFormat::CHANNELS_LAST) {
                add("the data format CHANNELS_FIRST", Object::ofSubgraph(index), true);
            }
            for (const TensorId id : model_.tensors(index)) {
                checkTensor(model_.tensor(id), Object::of(id));
            }
            for (const OpId id : model_.operators(index)) {
                checkOperator(model_.op(id), Object::of(id));
            }
        }
        std::vector<Obstacle> obstacles;
        for (const auto& [what, found] : found_) {
            const std::string more = found.count > 1 ? fmt::format(" and {} more", found.count - 1) : "";
            obstacles.push_back(
                {fmt::format("{} ({}{})", what, objectName(model_, found.first), more), found.hard});
        }
        return obstacles;
    }

private:
    struct Found {
        Object first;
        bool hard = false;
        std::int64_t count = 0;
    };

    bool toTflite() const { return format_ == Format::Tflite; }

    void add(const std::string& what, const Object& where, bool hard = false) {
        ++found_.try_emplace(what, Found{where, hard}).first->second.count;
    }

    void checkTensor(const Tensor& tensor, const Object& where) {
        using Kind = QuantizationDetails::Kind;
        const Kind details = tensor.quantization ? tensor.quantization->details.kind : Kind::None;
        if (onlyInOtherFormat(format_, tensor.type)) {
            add("the element type " + nameOf(tensor.type), where);
        }
        if (toTflite() && tensor.compression != CompressionType::NONE) {
            add("compressed tensor data", where, true);
        }
        if (!toTflite() && tensor.externalBuffer != 0) {
            add("tensor data in another file", where, true);
        }
        if (details == (toTflite() ? Kind::Mx : Kind::MultiAxis)) {
            add(toTflite() ? "MX quantisation" : "multi-axis quantisation", where, true);
        }
    }

    void checkOperator(const Operator& op, const Object& where) {
        if (const Opcode opcode = model_.opcode(op); onlyInOtherFormat(format_, opcode)) {
            add("the operator " + nameOf(opcode), where);
        } else if (toTflite() && op.options) {
            const schema::Table& table = *op.options.table();
            if (table.optionsUnion == 1 && table.optionsTag >= firstCircleOptionsTag) {
                add("the options table " + table.name, where);
            } else if (op.options.has("weights_format") &&
                       op.options.integer("weights_format") == circleShuffledWeights) {
                add("the weights format SHUFFLED16x1FLOAT32", where);
            }
        }
    }

    const Model& model_;
    Format format_;
    std::map<std::string, Found> found_;
};

/// The formats disagree on which of a code's two fields counts, so both get the operator's number.
void convertCodes(Editor& editor, Format from, Format to) {
    for (const CodeId id : editor.model().codes()) {
        OperatorCode code = editor.model().code(id);
        const Opcode opcode = code.resolve(from);
        if (onlyInOtherFormat(to, opcode)) {
            editor.removeCode(id); // It is unused, or it would have been an obstacle.
            continue;
        }
        code.byteCode = OperatorCode::of(opcode).byteCode;
        code.wideCode = opcode;
        editor.setCode(id, std::move(code));
    }
}

} // namespace

std::vector<Obstacle> findObstacles(const Model& model, Format format) {
    return ObstacleFinder(model, format).find();
}

void failWithObstacles(Format format, const std::vector<std::string>& obstacles) {
    fail("a {} file cannot hold:\n  {}", nameOf(format), joined(obstacles, "\n  "));
}

} // namespace formats

std::vector<std::string> conversionObstacles(const Model& model, Format format) {
    std::vector<std::string> lines;
    for (formats::Obstacle& obstacle : formats::findObstacles(model, format)) {
        lines.push_back(std::move(obstacle.text));
    }
    return lines;
}

Model convertModel(const Model& model, Format format) {
    constexpr std::uint32_t tfliteVersion = 3;
    if (format == model.format()) {
        return model;
    }
    if (const auto obstacles = conversionObstacles(model, format); !obstacles.empty()) {
        formats::failWithObstacles(format, obstacles);
    }
    Editor editor(model);
    formats::convertCodes(editor, model.format(), format);
    editor.changeInfo([&](ModelInfo& info) {
        info.format = format;
        info.version = format == Format::Tflite ? tfliteVersion : 0;
    });
    return editor.model();
}

} // namespace circlet
