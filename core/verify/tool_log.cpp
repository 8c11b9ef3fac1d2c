// The messages of each tool, as patterns. None is tied to the start or end of a line, because time stamps,
// tool names and Python's exceptions stand in front, and Python joins TFLite's lines with nothing between.
#include "core/verify/tool_log.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/verify/verify.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>

namespace circlet {
namespace {

constexpr Tool importer{"ONE's importer", "luci"};
constexpr Tool converter{"tflite2circle", "luci"};
constexpr Tool exporter{"ONE's exporter", "luci"};
constexpr Tool checker{"ONE's validation", "luci"};
constexpr Tool quantizer{"circle-quantizer", "circle-quantizer"};
constexpr Tool recorder{"record-minmax", "luci-interpreter"};
constexpr Tool interpreter{"luci-interpreter", "luci-interpreter"};
constexpr Tool onert{"onert", "onert"};
constexpr Tool onertMicro{"onert-micro", "onert-micro"};
constexpr Tool tflite{"TFLite", "tflite"};
constexpr Tool gpuDelegate{"TFLite's GPU delegate", "tflite"};
constexpr Tool tfliteMicro{"TFLite Micro", "tflite-micro"};

/// In a pattern, `{MEMBER}` stands for what fills that member of `LogClue`.
struct Form {
    const Tool* tool;
    const char* pattern;
    LogTopic topic = LogTopic::Named;
    std::optional<Code> code = {};
    /// It counts only after these words.
    std::string_view after = {};
};

using enum LogTopic;

/// Indices, then names, then types, then what names nothing.
constexpr auto forms = std::to_array<Form>({
    {&tfliteMicro, R"(Node {type} \(number {node}f?\) failed to)"},
    {&tfliteMicro, R"(Op#{node} \({type}\) of subgraph {subgraph} has dynamic tensor)"},
    {&tflite, R"(Node number {node} \((?P<type>[^)\n]*)\) failed to)"},
    {&tflite, R"(Tensor {tensor} (?:is invalidly|has invalid|is a variable|is both input|specifies out of))"},
    {&tflite, "Input tensor {tensor} lacks data"},
    {&tflite, "tensor#{tensor} is a dynamic-sized tensor"},
    {&importer, "(?:Shape|Type) for output #{output} not same"},

    {&quantizer, "Wrong (?:data type|granularity|bias scale) detected in {operatorName}"},
    {&quantizer, "Unsupported Op for const inputs: {operatorName}"},
    {&quantizer, "Unsupported op for fake quantization in {operatorName}"},
    {&quantizer, R"(Unsupported Op for mixed-precision quantization\. Layer name: {operatorName})"},
    {&quantizer, "(?:Unsupported non const input|Failed to find channel index in) {tensorName}"},
    {&quantizer, R"(Quantization of scalar bias is not yet supported \({tensorName})"},
    {&quantizer, R"({beforeName} (?:includes -?inf\b|\(bias\) should have the shape))"},
    {&recorder, R"(Tensor's data type is not float\. {tensorName})"},
    {&recorder, "{beforeName} has unknown dimension"},
    {&interpreter, R"(Unsupported (?:operator:|Custom operator\.) {type} in {operatorName})"},
    {&importer, R"(Input has incompatible shape\.?: {operatorName})"},

    {&tflite, R"(Didn\\?'t find op for builtin opcode \\?'{type}\\?' version \\?'{version})"},
    {&tflite, "Op builtin_code out of range: {opcode}"},
    {&tflite, R"(Encountered unresolved custom op: (?P<type>[^\s\\]*[^\s\\.]))"},
    {&gpuDelegate, "{type}: ", Named, {}, "not supported by GPU delegate"},
    {&tfliteMicro, R"(Didn\\?'t find op for builtin opcode \\?'{type})"},
    {&tfliteMicro, "Failed to get registration from op code {type}"},
    {&tfliteMicro, "Couldn't register builtin op #{opcode}"},
    {&tfliteMicro, R"(Type {elementType} \(\d+\) not supported)"},
    {&tfliteMicro, R"(lite/micro/kernels/(?:\w+/)?{type}\.cc\b)"},
    {&tflite, R"(lite/kernels/{type}\.cc\b)"},
    {&interpreter, R"(luci-intp {type}(?: ?\(\d\))? Unsupported)"},
    {&onertMicro, R"(\[ERROR\] \S*?{type}\.cpp:\d+)"},
    {&onertMicro, R"(onert-micro/\S*/{type}\.cpp:\d+)"},
    {&interpreter, R"({type}\.cpp:\d+ ?\(.*\) was not true)"},
    {&interpreter, R"(luci-interpreter/src/kernels/{type}\.cpp:\d+)"},
    {&onert, "(?:Unsupported operation:|support optional input tensor yet for) {type}"},
    {&onert, "Failed to load model ?: Unsupported tensor type: {elementType}"},
    {&onert, "NYI for operation '{type}"},
    {&onert, "Fail to find backend for {type} operation"},
    {&onert, "{type} ?: ?(?i:unsupported)", Named, {}, "Error during "},
    {&onert, "{type} ?: ?unsupported data ?type"},
    {&converter, "tflite2circle: Unsupported op {type}"},
    {&importer, "(?:Invalid operator|Not supported): {type}"},
    {&importer, "Unsupported tensor type: {elementType}"},

    {&tflite, R"(Invalid tensor index -?\d+ in )", AnyError, Code::DANGLING_TENSOR},
    {&tflite, R"(Select TensorFlow op\(s\), included in)", AnyError, Code::TARGET_OPERATOR},
    {&tflite, "Model provided (?:is|has) schema version", WholeModel},
    {&tflite, "Restored original execution plan after delegate|only supports static-sized tensors", AnyError},
    {&tfliteMicro, "Hybrid models are not supported on TFLite Micro", AnyError, Code::TARGET_TYPE},
    {&tfliteMicro, R"(Failed to (?:resize buffer|allocate (?:tail|temp) memory)\. Requested)", WholeModel},
    {&onert, "int16 should be symmetric", AnyError, Code::TARGET_QUANTIZATION},
    {&onert, "(?:Operation|Shape)Validator failed at line|Failed to load model ?: ", AnyError},
    {&onert, R"(Error during \w*[sS]ession::)", AnyError},
    {&onertMicro, "(?:Unsupported type|Unknown error) encountered", AnyError},
    {&quantizer, "Non-channel dimension of const node must be 1", AnyError, Code::TARGET_SHAPE},
    {&quantizer, "Quantized graph is invalid", AnyError},
    {&quantizer, "No such layer named |Tensor does not exist: |Layer-wise quantization only supports",
     WholeModel},
    {&recorder, R"(Wrong input type\.|Input (?:rank|shape) mismatch\.|Wrong number of inputs\.)", Inputs},
    {&recorder, "Buffer size does not match with the size of tensor data", Inputs},
    {&converter, "tflite2circle: (?:wrong|Unsupported) ", AnyError},
    {&exporter, "Unsupported datatype.*CircleTensorExporter", AnyError, Code::TARGET_TYPE},
    {&checker, "circle model has duplicate names", AnyError, Code::DUPLICATE_NAME},
    {&checker, "Invalid circle model|circle model has empty name|Invalid shape detected after", AnyError},
    {&checker, "Invalid input file '|Failed to verify tflite '", WholeModel},
    {&exporter, "Failed to export '", WholeModel},
    {&tflite, R"(Replacing \d+ (?:out of \d+ )?node\(s\) with delegate)", WholeModel},
});

struct NumberMember {
    std::string_view name;
    std::int64_t LogClue::*member;
};
constexpr auto numberMembers = std::to_array<NumberMember>({{"subgraph", &LogClue::subgraph},
                                                            {"node", &LogClue::node},
                                                            {"tensor", &LogClue::tensor},
                                                            {"output", &LogClue::output},
                                                            {"opcode", &LogClue::opcode},
                                                            {"version", &LogClue::version}});

struct TextMember {
    std::string_view name;
    std::string LogClue::*member;
    std::string_view pattern;
};
constexpr auto textMembers = std::to_array<TextMember>({{"type", &LogClue::type, R"([\w.-]+)"},
                                                        {"elementType", &LogClue::elementType, R"(\w+)"},
                                                        {"operatorName", &LogClue::operatorName, ".+"},
                                                        {"tensorName", &LogClue::tensorName, ".+"},
                                                        {"beforeName", &LogClue::beforeName, ".+"}});

std::string expanded(std::string pattern) {
    const auto expand = [&](std::string_view name, std::string_view content) {
        const std::string mark = fmt::format("{{{}}}", name);
        if (const std::size_t at = pattern.find(mark); at != std::string::npos) {
            pattern.replace(at, mark.size(), fmt::format("(?P<{}>{})", name, content));
        }
    };
    for (const NumberMember& number : numberMembers) {
        expand(number.name, R"(\d+)");
    }
    for (const TextMember& text : textMembers) {
        expand(text.name, text.pattern);
    }
    return pattern;
}

const std::deque<RE2>& compiledForms() {
    static const std::deque<RE2> compiled = [] {
        std::deque<RE2> all;
        for (const Form& form : forms) {
            // Latin-1, so that a pattern takes any byte.
            all.emplace_back(expanded(form.pattern), RE2::Latin1);
        }
        return all;
    }();
    return compiled;
}

std::string lineAround(std::string_view text, std::size_t begin, std::size_t end) {
    constexpr std::size_t reach = 200;
    const std::string_view before = text.substr(begin - std::min(begin, reach), std::min(begin, reach));
    const std::string_view after = text.substr(end, reach);
    std::string line(before.substr(before.rfind('\n') + 1));
    line.append(text.substr(begin, std::min(end - begin, reach))).append(after.substr(0, after.find('\n')));
    return std::string(trimmed(line));
}

void fill(LogClue& clue, std::string_view name, std::string_view value) {
    for (const NumberMember& number : numberMembers) {
        if (number.name == name) {
            clue.*number.member = parseInteger(value).value_or(INT64_MAX);
        }
    }
    for (const TextMember& text : textMembers) {
        if (text.name == name) {
            clue.*text.member = value;
        }
    }
}

std::vector<LogClue> cluesOf(const Form& form, const RE2& regex, std::string_view text) {
    constexpr std::size_t mostClues = 200;
    std::vector<LogClue> clues;
    std::vector<re2::StringPiece> groups(std::size_t(regex.NumberOfCapturingGroups() + 1));
    std::size_t from = text.find(form.after);
    while (from != std::string_view::npos && clues.size() < mostClues &&
           regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size()))) {
        const auto begin = std::size_t(groups[0].data() - text.data());
        from = begin + groups[0].size();
        LogClue& clue = clues.emplace_back(LogClue{.line = lineAround(text, begin, from)});
        for (const auto& [name, index] : regex.NamedCapturingGroups()) {
            const re2::StringPiece& group = groups[std::size_t(index)];
            fill(clue, name, {group.data(), group.size()});
        }
    }
    return clues;
}

} // namespace

const Tool& ToolLog::tool() const {
    return messages.empty() ? importer : *messages.front().tool;
}

bool ToolLog::isOfImporter() const {
    return &tool() == &importer;
}

std::string plainLog(std::string_view text) {
    // Also as Python and terminals spell the escape character out.
    static const RE2 colourCode(R"((?:\x1b|\^\[|\\x1b|\\033|\\u001b)\[[0-9;?]*[A-Za-z])", RE2::Latin1);
    std::string plain = asUtf8(text);
    // What is left of UTF-16 without a byte order mark.
    std::erase(plain, '\0');
    std::ranges::replace(plain, '\r', '\n');
    RE2::GlobalReplace(&plain, colourCode, "");
    return plain;
}

ToolLog readToolLog(std::string_view text) {
    ToolLog log{.text = plainLog(text)};
    for (std::size_t index = 0; index < forms.size(); ++index) {
        const Form& form = forms[index];
        if (std::vector<LogClue> clues = cluesOf(form, compiledForms()[index], log.text); !clues.empty()) {
            log.messages.push_back({form.tool, form.topic, form.code, std::move(clues)});
        }
    }
    return log;
}

bool looksLikeToolLog(std::string_view text) {
    return looksLikeImporterLog(text) || !readToolLog(text).messages.empty();
}

} // namespace circlet
