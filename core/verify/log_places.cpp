#include "core/verify/log_places.h"

#include "core/base/text.h"
#include "core/findings/findings.h"
#include "core/findings/problems.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace circlet::verifier {
namespace {

/// "CONV_2D", "Conv2D" and "conv_2d" are one name.
std::string lettersOf(std::string_view name) {
    std::string letters = lowercased(name);
    std::erase(letters, '_');
    return letters;
}

/// The operators that a kernel serves, where its name is not theirs.
std::vector<std::string_view> typesOfKernel(std::string_view kernel) {
    constexpr std::string_view pools = "averagepool2d maxpool2d l2pool2d";
    constexpr std::string_view comparisons = "equal notequal greater greaterequal less lessequal";
    constexpr std::string_view reductions = "mean sum reducemax reducemin reduceprod reduceany reduceall";
    constexpr std::string_view activations = "relu relu6 relun1to1 relu0to1 leakyrelu elu logistic tanh gelu";
    static const std::map<std::string_view, std::string_view> kernels{
        {"activations", activations},
        {"arg", "argmax argmin"},
        {"argminmax", "argmax argmin"},
        {"binaryarithmetic", "add sub mul div"},
        {"comparison", comparisons},
        {"comparisons", comparisons},
        {"concat", "concatenation"},
        {"conv", "conv2d"},
        {"convolution", "conv2d depthwiseconv2d transposeconv"},
        {"depthwiseconv", "depthwiseconv2d"},
        {"detectionpostprocess", "tflitedetectionpostprocess"},
        {"elementwiseactivation", activations},
        {"elementwisebinary", "floordiv floormod logicaland logicalor maximum minimum"},
        {"elementwiseunary", "abs cast cos dequantize exp floor log logicalnot neg quantize round rsqrt sin "
                             "sqrt square zeroslike"},
        {"l2normalize", "l2normalization"},
        {"lstm", "unidirectionalsequencelstm"},
        {"maximumminimum", "maximum minimum"},
        {"pad", "padv2"},
        {"pool", pools},
        {"pool2d", pools},
        {"pooling", pools},
        {"reduce", reductions},
        {"reverse", "reversev2"},
        {"spacesbatchesnd", "spacetobatchnd batchtospacend"},
    };
    constexpr std::string_view shared = "common";
    kernel.remove_suffix(kernel.ends_with(shared) ? shared.size() : 0);
    const auto found = kernels.find(kernel);
    std::vector<std::string_view> types;
    if (found != kernels.end()) {
        types = split(found->second, ' ');
    }
    types.insert(types.begin(), kernel);
    return types;
}

bool isInName(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '/';
}

class PlaceFinder {
public:
    explicit PlaceFinder(const Model& model) : model_(model), all_(Scope::whole(model)) {}

    std::vector<NamedPlace> find(const LogMessage& message) {
        const std::vector<LogClue>& clues = message.clues;
        for (std::size_t index = 0; index < clues.size(); ++index) {
            clue_ = &clues[index];
            if (message.topic == LogTopic::WholeModel) {
                add({});
            } else if (message.topic == LogTopic::Inputs && model_.hasSubgraph(0)) {
                std::ranges::for_each(model_.subgraph(0).inputs, [&](TensorId id) { addTensor(id); });
            } else if (clue_->node >= 0) {
                index += addNode(std::span(clues).subspan(index));
            } else {
                follow(*clue_);
            }
        }
        return std::move(places_);
    }

private:
    void add(Place place) {
        if (seen_.insert(place.object()).second) {
            places_.push_back({std::move(place), clue_});
        }
    }

    void addTensor(TensorId id) {
        if (model_.contains(id)) {
            add({.subgraph = model_.subgraphOf(id), .tensor = id});
        }
    }

    template <class Test>
    void addOperators(const Test& fits) {
        for (const OpId id : all_.operators) {
            if (fits(model_.op(id))) {
                add(placeOf(model_, id));
            }
        }
    }

    void follow(const LogClue& clue) {
        if (clue.tensor >= 0 || clue.output >= 0) {
            addByIndex(clue);
        } else if (const TensorId id = named(clue.operatorName, false); model_.producer(id).valid()) {
            add(placeOf(model_, model_.producer(id)));
        } else if (!clue.tensorName.empty() || !clue.beforeName.empty()) {
            addTensor(clue.beforeName.empty() ? named(clue.tensorName, false) : named(clue.beforeName, true));
        } else if (!clue.elementType.empty()) {
            const auto hasType = [&](TensorId operand) {
                return model_.contains(operand) &&
                       equalsIgnoringCase(nameOf(model_.tensor(operand).type), clue.elementType);
            };
            addOperators([&](const Operator& op) {
                return std::ranges::any_of(op.inputs, hasType) || std::ranges::any_of(op.outputs, hasType);
            });
        } else if (clue.opcode >= 0) {
            addOperators([&](const Operator& op) { return std::int64_t(model_.opcode(op)) == clue.opcode; });
        } else if (!clue.type.empty()) {
            addByType(clue);
        }
    }

    void addByIndex(const LogClue& clue) {
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            const std::vector<TensorId>& outputs = model_.subgraph(subgraph).outputs;
            if (clue.output >= 0 && clue.output < std::ssize(outputs)) {
                addTensor(outputs[std::size_t(clue.output)]);
            } else if (clue.tensor >= 0 && clue.tensor < std::ssize(model_.tensors(subgraph))) {
                addTensor(model_.tensors(subgraph)[std::size_t(clue.tensor)]);
            }
        }
    }

    bool isOfType(CodeId id, std::span<const std::string_view> types) const {
        if (!model_.contains(id)) {
            return false;
        }
        const OperatorCode& code = model_.code(id);
        const Opcode opcode = code.resolve(model_.format());
        return std::ranges::count(types, lettersOf(nameOf(opcode))) != 0 ||
               (opcode == Opcode::CUSTOM && std::ranges::count(types, lettersOf(code.customCode)) != 0);
    }

    void addByType(const LogClue& clue) {
        const std::string kernel = lettersOf(clue.type);
        const std::vector<std::string_view> types = typesOfKernel(kernel);
        std::set<CodeId> codes;
        for (const CodeId id : model_.codes()) {
            if (isOfType(id, types) && (clue.version < 0 || model_.code(id).version == clue.version)) {
                codes.insert(id);
            }
        }
        if (!codes.empty()) {
            addOperators([&](const Operator& op) { return codes.contains(op.code); });
        }
        // TFLite also refuses a code that no operator uses.
        if (clue.version >= 0 && places_.empty() && !codes.empty()) {
            add({.field = "operator_codes"});
        }
    }

    std::vector<OpId> nodesAt(const LogClue& clue) const {
        const std::string type = lettersOf(clue.type);
        std::vector<OpId> nodes;
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            const IdList<OpId> operators = model_.operators(subgraph);
            if ((clue.subgraph < 0 || clue.subgraph == subgraph) && clue.node < std::ssize(operators)) {
                const OpId id = operators[std::size_t(clue.node)];
                if (isOfType(model_.op(id).code, std::array{std::string_view(type)})) {
                    nodes.push_back(id);
                }
            }
        }
        return nodes;
    }

    /// Those of `nodes` that lie in a subgraph which one of `callers` calls.
    std::vector<OpId> calledBy(std::vector<OpId> nodes, const std::vector<OpId>& callers) const {
        std::set<std::int64_t> called;
        for (const OpId caller : callers) {
            std::ranges::copy(calledSubgraphs(model_.op(caller)), std::inserter(called, called.end()));
        }
        std::erase_if(nodes, [&](OpId id) { return !called.contains(model_.subgraphOf(id)); });
        return nodes;
    }

    /// A node is numbered within its subgraph, and the lines of its callers follow. Returns how many do.
    std::size_t addNode(std::span<const LogClue> clues) {
        std::vector<std::vector<OpId>> chain{nodesAt(clues[0])};
        while (chain.size() < clues.size()) {
            std::vector<OpId> callers = nodesAt(clues[chain.size()]);
            if (calledBy(chain.back(), callers).empty()) {
                break;
            }
            chain.push_back(std::move(callers));
        }
        for (std::size_t level = chain.size() - 1; level > 0; --level) {
            chain[level - 1] = calledBy(chain[level - 1], chain[level]);
        }
        for (const OpId id : chain.front()) {
            add(placeOf(model_, id));
        }
        return chain.size() - 1;
    }

    /// The tensor with the longest name with which the text starts, or ends.
    TensorId named(std::string_view text, bool atEnd) const {
        TensorId best;
        std::size_t longest = 0;
        for (std::size_t index = 0; index < all_.tensors.size() && !text.empty(); ++index) {
            const std::string& name = model_.tensor(all_.tensors[index]).name;
            if (name.size() > longest && (atEnd ? text.ends_with(name) : text.starts_with(name)) &&
                (name.size() == text.size() ||
                 !isInName(text[atEnd ? text.size() - name.size() - 1 : name.size()]))) {
                best = all_.tensors[index];
                longest = name.size();
            }
        }
        return best;
    }

    const Model& model_;
    const Scope all_;
    const LogClue* clue_ = nullptr;
    std::set<Object> seen_;
    std::vector<NamedPlace> places_;
};

} // namespace

std::vector<NamedPlace> placesNamedBy(const Model& model, const LogMessage& message) {
    return PlaceFinder(model).find(message);
}

} // namespace circlet::verifier
