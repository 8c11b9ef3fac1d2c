#include "core/base/text.h"
#include "core/importer/rules.h"

namespace circlet::verifier::importer {

using enum TensorType;

Step takes(int slot, TypeSet types) {
    // Some lists name types that the importer has refused before it gets this far.
    return [slot, types, need = (types & knownTypes).text()](LuciNode& node) {
        const TensorType type = node.stored(slot).type;
        const bool isIndex = types == TypeSet{INT32} && type == INT64;
        node.validate(types.contains(type), slot, need,
                      isIndex ? Code::TARGET_INDEX_TYPE : Code::TARGET_TYPE);
    };
}

Step gives(TensorType type) {
    return [type, need = "an output of type " + nameOf(type)](LuciNode& node) {
        node.validate(node.storedOutput().type == type, {}, need, Code::TARGET_TYPE);
    };
}

Step alike(int first, int second) {
    return [=](LuciNode& node) {
        node.validate(node.stored(first).type == node.stored(second).type, second,
                      "the type of the other operand", Code::TARGET_TYPE);
    };
}

void keepsType(LuciNode& node) {
    node.validate(node.stored(0).type == node.storedOutput().type, 0, "the type of the output",
                  Code::TARGET_TYPE);
}

Step hasRank(int slot, std::size_t least, std::size_t most) {
    const std::string need =
        least == most ? fmt::format("rank {}", least) : fmt::format("rank {} or {}", least, most);
    return [=](LuciNode& node) {
        const std::size_t rank = node.stored(slot).shape.size();
        node.validate(rank >= least && rank <= most, slot, need);
    };
}

Step optionAtLeast(const char* field, int least) {
    return [field, least, need = fmt::format("{} or more", least)](LuciNode& node) {
        node.validate(node.option(field) >= least, field, need, Code::TARGET_OPTION);
    };
}

void assumesOneOutput(LuciNode& node) {
    node.assume(node.outputCount() == 1, "outputs.size() == 1", {}, "1 output");
    if (node.outputCount() == 0) {
        node.abandon(Failure::Crash, "SIGSEGV", {}, "1 output");
    }
}

void likeInput(LuciNode& node) {
    node.setShape(node.shape(0));
}

Shape sizesFrom(std::vector<std::int64_t> numbers) {
    std::ranges::transform(numbers, numbers.begin(), sizeFrom);
    return numbers;
}

std::int64_t clusteredRows(LuciNode& node, int slot) {
    const Words clusters = node.constant(slot);
    node.assume(node.type(slot) == TensorType::INT32, "dtype() == DT", slot, "INT32");
    const std::size_t count = std::min<std::size_t>(valueOf(node.dim(slot, 0)), clusters.count() / 2 + 1);
    std::int64_t rows = 0;
    for (std::size_t cluster = 0; cluster < count; ++cluster) {
        rows += clusters.at(cluster * 2 + 1);
    }
    return sizeFrom(rows);
}

void insertAxis(LuciNode& node, std::int64_t axis, std::int64_t size, Subject subject,
                std::string_view complaint) {
    if (axis < 0 || axis > node.rank(0)) {
        node.assumeLogged(false, complaint, subject, "an axis of the output");
        node.dim(0, node.rank(0));
    }
    Shape& shape = node.output().shape = node.shape(0);
    shape.insert(shape.begin() + axis, size);
}

Step typeOf(int slot) {
    return [=](LuciNode& node) { node.setType(node.type(slot)); };
}

Step typed(std::vector<TensorType> types) {
    return [types = std::move(types)](LuciNode& node) {
        for (std::size_t slot = 0; slot < types.size(); ++slot) {
            node.output(int(slot)).type = types[slot];
        }
    };
}

void declaredType(LuciNode& /*node*/) {}

Step typeFromOption(const char* field) {
    return [=](LuciNode& node) {
        node.setType(node.type(0));
        node.output(node.outputCount() - 1).type = typeFrom(node.options().choice<TensorType>(field));
    };
}

Step sharedType(Failure failure, const char* text, int first) {
    return [=](LuciNode& node) {
        for (int slot = first + 1; slot < node.inputCount(); ++slot) {
            const bool same = node.type(slot) == node.type(first);
            if (failure == Failure::Assertion) {
                node.assume(same, text, slot, "one type for all its operands");
            } else {
                node.demand(same, text, slot, "one type for all its operands");
            }
        }
        node.setType(node.type(first));
    };
}

bool readsWideOperands(Opcode opcode) {
    using enum BuiltinOperator;
    return std::ranges::count(std::array{PAD, PADV2, MIRROR_PAD, SLICE, SCATTER_ND, SPARSE_TO_DENSE},
                              opcode) != 0;
}

const Rule* ruleFor(Opcode opcode) {
    static const std::unordered_map<Opcode, Rule> rules = [] {
        std::unordered_map<Opcode, Rule> byOpcode;
        for (const auto group : {elementWiseRules, layerRules, layoutRules, indexRules, callRules}) {
            for (const Rule& rule : group()) {
                for (const Opcode opcode : rule.opcodes) {
                    byOpcode.emplace(opcode, rule);
                }
            }
        }
        return byOpcode;
    }();
    const auto found = rules.find(opcode);
    return found == rules.end() ? nullptr : &found->second;
}

} // namespace circlet::verifier::importer
