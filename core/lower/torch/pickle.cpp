#include "core/lower/torch/pickle.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/limits.h"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <unordered_map>

namespace circlet::lower::torch {
namespace {

/// Objects refer to each other by index, so that no depth or cycle can make anything recurse.
using Ref = std::size_t;

struct PickledObject {
    enum class Kind : std::uint8_t { Opaque, Integer, Text, Global, Sequence, Dict, Storage, Tensor };

    Kind kind = Kind::Opaque;
    std::int64_t integer = 0;
    std::string text;
    /// A dict's keys and values alternate. A storage or a tensor holds the tuple that describes it.
    std::vector<Ref> items;
};
using ObjectKind = PickledObject::Kind;

enum class Instruction : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    BinFloat = 'G',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    BinPersistentId = 'Q',
    Reduce = 'R',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Appends = 'e',
    BinGet = 'h',
    LongBinGet = 'j',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Protocol = 0x80,
    NewObject = 0x81,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    True = 0x88,
    False = 0x89,
    Long1 = 0x8a,
};

/// Far beyond any state dict, and low enough that a file of one-byte objects cannot exhaust memory.
constexpr std::size_t maxPickledObjects = 4'000'000;

std::int64_t dtypeOfStorage(std::string_view global) {
    static const std::map<std::string_view, std::int64_t> codes = {
        {"torch ByteStorage", 1},     {"torch CharStorage", 2},   {"torch ShortStorage", 3},
        {"torch IntStorage", 4},      {"torch LongStorage", 5},   {"torch HalfStorage", 6},
        {"torch FloatStorage", 7},    {"torch DoubleStorage", 8}, {"torch BoolStorage", 12},
        {"torch BFloat16Storage", 13}};
    const auto found = codes.find(global);
    return found == codes.end() ? 0 : found->second;
}

class Unpickler {
public:
    explicit Unpickler(ByteSpan bytes) : input_(asText(bytes)) {}

    std::vector<RawTensorEntry> readTensors() {
        for (auto next = instruction(); next != Instruction::Stop; next = instruction()) {
            execute(next);
        }
        const std::vector<Ref>& items = expect(pop(), ObjectKind::Dict).items;
        std::vector<RawTensorEntry> entries;
        for (std::size_t at = 0; at + 1 < items.size(); at += 2) {
            if (objects_[items[at + 1]].kind == ObjectKind::Tensor) {
                entries.push_back(describe(expect(items[at], ObjectKind::Text).text, items[at + 1]));
            }
        }
        return entries;
    }

private:
    [[noreturn]] void damaged(std::string_view cause) const {
        fail<FileError>("the pickle is damaged at byte {}: {}", position_, cause);
    }

    std::string_view take(std::size_t count) {
        if (count > input_.size() - position_) {
            damaged("it ends early");
        }
        position_ += count;
        return input_.substr(position_ - count, count);
    }

    std::uint64_t takeUnsigned(std::size_t width) {
        if (width > sizeof(std::uint64_t)) {
            damaged("an integer has more than 64 bits");
        }
        std::uint64_t value = 0;
        std::memcpy(&value, take(width).data(), width);
        return value;
    }

    std::int64_t takeSigned(std::size_t width) {
        const std::uint64_t bits = takeUnsigned(width);
        const std::size_t unused = (sizeof(bits) - width) * 8;
        return width == 0 ? 0 : static_cast<std::int64_t>(bits << unused) >> unused;
    }

    std::string takeLine() {
        std::string line(take(input_.find('\n', position_) - position_));
        take(1);
        return line;
    }

    Instruction instruction() { return static_cast<Instruction>(takeUnsigned(1)); }

    void push(PickledObject object) {
        if (objects_.size() >= maxPickledObjects) {
            damaged("it holds too many objects");
        }
        stack_.push_back(objects_.size());
        objects_.push_back(std::move(object));
    }

    void pushInteger(std::int64_t value) { push({.kind = ObjectKind::Integer, .integer = value}); }
    void pushSequence(std::vector<Ref> items) {
        push({.kind = ObjectKind::Sequence, .items = std::move(items)});
    }

    std::vector<Ref> pop(std::size_t count) {
        if (count > stack_.size()) {
            damaged("the stack is empty");
        }
        std::vector<Ref> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }

    Ref pop() { return pop(1).front(); }

    Ref top() const {
        if (stack_.empty()) {
            damaged("the stack is empty");
        }
        return stack_.back();
    }

    std::vector<Ref> popToMark() {
        if (marks_.empty()) {
            damaged("a mark is missing");
        }
        const std::size_t mark = marks_.back();
        marks_.pop_back();
        return pop(stack_.size() - mark);
    }

    void appendToTop(const std::vector<Ref>& items) {
        PickledObject& container = objects_[top()];
        if (container.kind == ObjectKind::Sequence || container.kind == ObjectKind::Dict) {
            container.items.insert(container.items.end(), items.begin(), items.end());
        }
    }

    void recall(std::uint64_t key) {
        const auto found = memo_.find(key);
        if (found == memo_.end()) {
            damaged("it recalls an object that it never stored");
        }
        stack_.push_back(found->second);
    }

    void pushGlobal() {
        const std::string module = takeLine();
        push({.kind = ObjectKind::Global, .text = module + " " + takeLine()});
    }

    /// Stands for a call. Only the few functions that rebuild tensors have a meaning.
    void reduce() {
        const Ref arguments = pop();
        const PickledObject& callee = objects_[pop()];
        const std::string_view function =
            callee.kind == ObjectKind::Global ? std::string_view(callee.text) : "";
        if (function == "torch._utils _rebuild_tensor_v2") {
            push({.kind = ObjectKind::Tensor, .items = {arguments}});
        } else if (function.starts_with("torch._utils _rebuild_parameter")) {
            stack_.push_back(itemOf(arguments, 0));
        } else {
            push({.kind = function == "collections OrderedDict" ? ObjectKind::Dict : ObjectKind::Opaque});
        }
    }

    void execute(Instruction next) {
        using enum Instruction;
        switch (next) {
        case Protocol: take(1); break;
        case Mark: marks_.push_back(stack_.size()); break;
        case None: push({}); break;
        case True: pushInteger(1); break;
        case False: pushInteger(0); break;
        case BinInt: pushInteger(takeSigned(4)); break;
        case BinInt1: pushInteger(static_cast<std::int64_t>(takeUnsigned(1))); break;
        case BinInt2: pushInteger(static_cast<std::int64_t>(takeUnsigned(2))); break;
        case Long1: pushInteger(takeSigned(takeUnsigned(1))); break;
        case BinFloat: push({.text = std::string(take(sizeof(double)))}); break;
        case BinUnicode: push({.kind = ObjectKind::Text, .text = std::string(take(takeUnsigned(4)))}); break;
        case Global: pushGlobal(); break;
        case EmptyDict: push({.kind = ObjectKind::Dict}); break;
        case EmptyList:
        case EmptyTuple: pushSequence({}); break;
        case Tuple: pushSequence(popToMark()); break;
        case Tuple1: pushSequence(pop(1)); break;
        case Tuple2: pushSequence(pop(2)); break;
        case Tuple3: pushSequence(pop(3)); break;
        case Append: appendToTop(pop(1)); break;
        case SetItem: appendToTop(pop(2)); break;
        case Appends:
        case SetItems: appendToTop(popToMark()); break;
        case BinPut: memo_[takeUnsigned(1)] = top(); break;
        case LongBinPut: memo_[takeUnsigned(4)] = top(); break;
        case BinGet: recall(takeUnsigned(1)); break;
        case LongBinGet: recall(takeUnsigned(4)); break;
        case BinPersistentId: push({.kind = ObjectKind::Storage, .items = {pop()}}); break;
        case NewObject:
        case Reduce: reduce(); break;
        case Build: pop(); break;
        default:
            damaged(fmt::format("instruction 0x{:02x} has no place in a state dict", static_cast<int>(next)));
        }
    }

    const PickledObject& expect(Ref ref, ObjectKind kind) const {
        if (objects_[ref].kind != kind) {
            damaged("it is not a dict of tensors as PyTorch writes one");
        }
        return objects_[ref];
    }

    Ref itemOf(Ref tuple, std::size_t index) const {
        const std::vector<Ref>& items = expect(tuple, ObjectKind::Sequence).items;
        if (index >= items.size()) {
            damaged("a tensor's description is too short");
        }
        return items[index];
    }

    Shape integersOf(Ref tuple) const {
        Shape values;
        for (const Ref item : expect(tuple, ObjectKind::Sequence).items) {
            values.push_back(expect(item, ObjectKind::Integer).integer);
            if (values.back() < 0 || values.size() > limits::rank) {
                damaged("a tensor has impossible sizes or strides");
            }
        }
        return values;
    }

    RawTensorEntry describe(const std::string& name, Ref tensor) const {
        const Ref arguments = objects_[tensor].items.front();
        const Ref storage = expect(itemOf(arguments, 0), ObjectKind::Storage).items.front();
        TensorMeta meta;
        meta.dtype = dtypeOfStorage(expect(itemOf(storage, 1), ObjectKind::Global).text);
        meta.storageOffset = expect(itemOf(arguments, 1), ObjectKind::Integer).integer;
        meta.dims = meta.exampleSizes = integersOf(itemOf(arguments, 2));
        meta.symbols.resize(meta.dims.size());
        meta.strides = integersOf(itemOf(arguments, 3));
        if (meta.strides.size() != meta.dims.size()) {
            damaged(fmt::format("sizes and strides of {} differ in length", inQuotes(name)));
        }
        return {name, expect(itemOf(storage, 2), ObjectKind::Text).text, std::move(meta)};
    }

    std::string_view input_;
    std::size_t position_ = 0;
    std::vector<PickledObject> objects_;
    std::vector<Ref> stack_;
    std::vector<std::size_t> marks_;
    std::unordered_map<std::uint64_t, Ref> memo_;
};

} // namespace

std::vector<RawTensorEntry> readPickledTensors(ByteSpan pickle) {
    return Unpickler(pickle).readTensors();
}

} // namespace circlet::lower::torch
