#include "tests/recipes/random_edits.h"

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/object.h"
#include "core/model/references.h"

#include <algorithm>
#include <map>

namespace circlet::test {
namespace {

constexpr std::string_view paddingName = "(renumbering)";

template <class List>
auto pickFrom(const List& list, std::mt19937& random) {
    return list[random() % list.size()];
}

template <class IdType>
std::vector<IdType> shuffled(const IdList<IdType>& ids, std::size_t kept, std::mt19937& random) {
    std::vector<IdType> order(ids.begin(), ids.end());
    std::shuffle(order.begin() + static_cast<std::ptrdiff_t>(std::min(kept, order.size())), order.end(),
                 random);
    return order;
}

std::string namesOf(const Model& model, const std::vector<TensorId>& ids) {
    std::string text;
    for (const TensorId id : ids) {
        text += (id.valid() ? inQuotes(model.tensor(id).name) : "none") + " ";
    }
    return text;
}

std::string describeOperator(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    std::string text =
        fmt::format("{} {}-> {}", model.typeName(id), namesOf(model, op.inputs), namesOf(model, op.outputs));
    if (op.options) {
        for (const schema::Field& field : op.options.table()->fields) {
            text += formatField(field, op.options.value(field)) + " ";
        }
    }
    return text;
}

} // namespace

std::string randomEdit(const Model& model, std::mt19937& random) {
    static const std::vector<std::string> forms{"set {op}.fused_activation_function RELU6",
                                                "set {op}.stride_w {n}",
                                                "set {op}.padding VALID",
                                                "set {op}.new_shape [{n}, -1]",
                                                "set {tensor}.name \"name {unique}\"",
                                                "set {tensor}.shape {n}x4",
                                                "set {tensor}.scale 0.{n} keep-values",
                                                "set {tensor}.type INT32",
                                                "set {input}.values[0] {n}",
                                                "set {input}.values[0] {n} all-readers",
                                                "set {op}.version {n}",
                                                "set model.metadata[\"m{n}\"] \"{unique}\"",
                                                "insert {type} {tensor}",
                                                "insert {type} {input}",
                                                "add {type} {tensor}",
                                                "delete {op}",
                                                "bypass {op}",
                                                "replace {op} {type}",
                                                "duplicate {op}",
                                                "connect {input} {tensor}",
                                                "remove-input {input}",
                                                "add-input {op}",
                                                "mark-output {tensor}",
                                                "mark-input {tensor}",
                                                "unmark-output {tensor}",
                                                "to-input {input}",
                                                "to-constant {tensor} {n}",
                                                "fill {input} {n}",
                                                "cast {input} FLOAT16",
                                                "float {op}",
                                                "rename {op} /$/ \"_{unique}\"",
                                                "add-signature \"s{n}\"",
                                                "resize sg:0.inputs[0] {resized}"};
    static const std::vector<std::string> types{"RELU",    "ADD",  "CONV_2D", "TRANSPOSE",
                                                "RESHAPE", "MEAN", "SPLIT",   "PAD"};
    if (model.subgraphCount() == 0) {
        return "sort";
    }
    const auto subgraph = static_cast<int>(random() % static_cast<unsigned>(model.subgraphCount()));
    if (model.operators(subgraph).empty() || model.tensors(subgraph).empty()) {
        return "sort";
    }
    const std::string op = objectName(model, Object::of(pickFrom(model.operators(subgraph), random)));
    const std::string tensor = objectName(model, Object::of(pickFrom(model.tensors(subgraph), random)));
    const std::string input = fmt::format("{}.inputs[{}]", op, random() % 3);
    const std::string type = pickFrom(types, random);
    const auto number = 1 + random() % 3;
    const auto unique = random();
    const std::vector<TensorId>& inputs = model.subgraph(0).inputs;
    Shape resized = !inputs.empty() && inputs[0].valid() ? model.tensor(inputs[0]).shape : Shape();
    resized.resize(std::max<std::size_t>(resized.size(), 1));
    resized[0] = 2;
    return fmt::format(fmt::runtime(pickFrom(forms, random)), fmt::arg("op", op), fmt::arg("tensor", tensor),
                       fmt::arg("input", input), fmt::arg("type", type), fmt::arg("n", number),
                       fmt::arg("unique", unique), fmt::arg("resized", formatList(resized)));
}

Model renumbered(const Model& model, std::mt19937& random) {
    Editor editor;
    std::map<TensorId, TensorId> tensors{{{}, {}}};
    std::map<BufferId, BufferId> buffers;
    std::map<CodeId, CodeId> codes;
    const ReferenceMap map{.tensor = [&](TensorId id) { return tensors.at(id); },
                           .buffer = [&](BufferId id) { return buffers.at(id); },
                           .code = [&](CodeId id) { return codes.at(id); }};
    for (const BufferId id : shuffled(model.buffers(), 1, random)) {
        buffers[id] = editor.addBuffer(model.buffer(id));
    }
    for (const CodeId id : shuffled(model.codes(), 0, random)) {
        codes[id] = editor.addCode(model.code(id));
    }
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        editor.addSubgraph();
        const TensorId padding = editor.addTensor(subgraph, {.name = std::string(paddingName)});
        editor.addOperator(subgraph,
                           {.code = editor.codeFor(Opcode::CUSTOM, "Padding"), .outputs = {padding}});
        for (const TensorId id : shuffled(model.tensors(subgraph), 0, random)) {
            tensors[id] = editor.addTensor(subgraph, mapReferences(model.tensor(id), map));
        }
        for (const OpId id : model.operators(subgraph)) {
            editor.addOperator(subgraph, mapReferences(model.op(id), map));
        }
        editor.setSubgraph(subgraph, mapReferences(model.subgraph(subgraph), map));
    }
    editor.setInfo(mapReferences(model.info(), map));
    return editor.model();
}

std::vector<std::string> describedByNames(const Model& model) {
    std::vector<std::string> lines;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        const auto start = std::ssize(lines);
        for (const TensorId id : model.tensors(subgraph)) {
            const Tensor& tensor = model.tensor(id);
            lines.push_back(fmt::format(
                "{} {} {} {} {}", inQuotes(tensor.name), nameOf(tensor.type), formatShape(tensor.dims()),
                tensor.isQuantized() ? tensor.quantization->scale[0] : 0, model.data(id).hash()));
        }
        std::sort(lines.begin() + start, lines.end());
        for (const OpId id : model.operators(subgraph)) {
            lines.push_back(describeOperator(model, id));
        }
        lines.push_back(namesOf(model, model.subgraph(subgraph).inputs) + "=> " +
                        namesOf(model, model.subgraph(subgraph).outputs));
    }
    std::erase_if(lines, [](const std::string& line) { return line.find(paddingName) != std::string::npos; });
    return lines;
}

} // namespace circlet::test
