// Of the model's texts only the codes of custom operators reach the source, as escaped strings. No file
// includes another of ours, so their names can be anything.
#include "core/files/firmware.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/formats/files.h"
#include "core/formats/source.h"
#include "core/memory/stored_plans.h"
#include "core/model/unique_names.h"
#include "core/targets/builtin/tflite_micro.h"
#include "core/targets/profile.h"

#include <algorithm>
#include <filesystem>

namespace circlet {
namespace {

constexpr std::string_view banner =
    "/* Written by Circlet. Export the model again instead of editing this file. */\n";

bool isLetterOrDigit(char c) {
    return (lowerAscii(c) >= 'a' && lowerAscii(c) <= 'z') || (c >= '0' && c <= '9');
}

std::string inCapitals(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](char c) { return c >= 'a' && c <= 'z' ? char(c - 'a' + 'A') : c; });
    return text;
}

/// An octal escape has three digits at most, so the next character cannot run into it.
std::string stringLiteral(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        literal += isLetterOrDigit(c) || c == '_' || c == '-' ? std::string(1, c)
                                                              : fmt::format("\\{:03o}", std::uint8_t(c));
    }
    return literal + '"';
}

std::string declarations(const std::string& symbol) {
    return fmt::format("#ifdef __cplusplus\nextern \"C\" {{\n#endif\n"
                       "extern const unsigned char {0}_data[];\nextern const unsigned int {0}_size;\n"
                       "#ifdef __cplusplus\n}}\n#endif\n",
                       symbol);
}

std::string guarded(const std::string& guard, const std::string& content) {
    return fmt::format("{0}#ifndef {1}\n#define {1}\n\n{2}\n#endif\n", banner, inCapitals(guard), content);
}

void writeArray(AtomicFile& file, const std::vector<Bytes>& pieces, const std::string& symbol) {
    constexpr std::uint64_t chunk = 1 << 20;
    constexpr std::uint64_t perLine = 16;
    constexpr std::string_view digits = "0123456789abcdef";
    const std::uint64_t size = formats::totalSize(pieces);
    file.expectSize(6 * size);
    file.write(fmt::format(
        "{0}#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\n{1}\nconst unsigned int {2}_size = {3};\n\n"
        "alignas({4}) const unsigned char {2}_data[{3}] = {{",
        banner, declarations(symbol), symbol, size, arenaAlignment));
    std::uint64_t written = 0;
    for (const Bytes& piece : pieces) {
        for (std::uint64_t done = 0; done < piece.size(); done += chunk) {
            const Block block = piece.slice(done, std::min(chunk, piece.size() - done)).load();
            std::string text;
            for (const std::uint8_t byte : block.bytes()) {
                text += written++ % perLine == 0 ? "\n    0x" : " 0x";
                text += {digits[byte / 16], digits[byte % 16], ','};
            }
            file.write(text);
        }
    }
    file.write(std::string_view("\n};\n"));
}

std::string headerOf(const Model& model, const std::string& symbol, const Progress& progress) {
    std::string text = declarations(symbol);
    if (model.format() == Format::Tflite) {
        text += fmt::format("\n/* What TFLite Micro needs for the activations. The arena must be larger, by "
                            "the kernels' scratch\n"
                            "   buffers, the variable tensors and the runtime's own records. */\n#define "
                            "{}_ACTIVATION_BYTES {}\n",
                            inCapitals(symbol), microBytesAsSaved(model, progress));
    }
    return guarded(symbol + "_MODEL_H", text);
}

std::string resolverOf(const Model& model, const std::string& symbol, std::vector<std::string>& notes) {
    // One entry serves all versions of an operator, and a code that no operator has needs none.
    std::set<std::pair<Opcode, std::string>> kinds;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            kinds.emplace(model.opcode(id), model.customCode(model.op(id)));
        }
    }
    std::vector<std::string> calls;
    std::string registrations;
    UniqueNames functions;
    for (const auto& [opcode, code] : kinds) {
        if (const std::string method = resolverMethod(opcode, code); !method.empty()) {
            calls.push_back(method + "()");
        } else if (opcode == Opcode::CUSTOM) {
            const std::string function =
                functions.make(fmt::format("{}_register_{}", symbol, symbolFrom(code)));
            registrations += fmt::format(
                "// Define this, to give the kernel of a custom operator.\nconst TFLMRegistration* {}();\n\n",
                function);
            calls.push_back(fmt::format("AddCustom({}, {}())", stringLiteral(code), function));
            notes.push_back(fmt::format("Your program must define {}(), for the custom operator {}.",
                                        function, inQuotes(code)));
        } else {
            notes.push_back(fmt::format("TFLite Micro has no {}, so the resolver lacks it.", nameOf(opcode)));
        }
    }
    std::ranges::sort(calls);
    std::string body;
    for (const std::string& call : calls) {
        body += fmt::format("    TF_LITE_ENSURE_STATUS(resolver.{});\n", call);
    }
    return guarded(
        symbol + "_RESOLVER_H",
        fmt::format(
            "#include \"tensorflow/lite/micro/micro_mutable_op_resolver.h\"\n\n{1}"
            "using {0}_resolver = tflite::MicroMutableOpResolver<{2}>;\n\n"
            "inline TfLiteStatus {0}_add_operators({0}_resolver&{3}) {{\n{4}    return kTfLiteOk;\n}}\n",
            symbol, registrations, std::max<std::size_t>(calls.size(), 1), calls.empty() ? "" : " resolver",
            body));
}

} // namespace

std::string symbolFrom(std::string_view text) {
    // Names that start with an underscore or hold two in a row belong to the compiler.
    std::string symbol;
    for (const char c : text.substr(0, 60)) {
        if (isLetterOrDigit(c) || (!symbol.empty() && symbol.back() != '_')) {
            symbol += isLetterOrDigit(c) ? c : '_';
        }
    }
    if (symbol.ends_with('_')) {
        symbol.pop_back();
    }
    return symbol.empty() ? "model" : symbol[0] <= '9' ? "model_" + symbol : symbol;
}

std::string resolverMethod(Opcode opcode, std::string_view customCode) {
    static const std::map<std::string, std::string, std::less<>> irregular{
        {"BATCH_MATMUL", "BatchMatMul"},
        {"CUMSUM", "CumSum"},
        {"PADV2", "PadV2"},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"},
        {"TFLite_Detection_PostProcess", "DetectionPostprocess"},
        {"CIRCULAR_BUFFER", "CircularBuffer"},
        {"TFLM_DECODE", "Decode"},
        {"ethos-u", "EthosU"}};
    const bool isCustom = opcode == Opcode::CUSTOM;
    if (isCustom ? std::ranges::count(targets::microCustomCodes(), customCode) == 0
                 : !recordOf(findTarget("tflite-micro")).has(opcode)) {
        return {};
    }
    const std::string name = isCustom ? std::string(customCode) : nameOf(opcode);
    if (const auto found = irregular.find(name); found != irregular.end()) {
        return "Add" + found->second;
    }
    if (isCustom) {
        return "Add" + name.substr(std::string_view("Signal").size());
    }
    std::string method = "Add";
    for (const std::string_view word : split(name, '_')) {
        method += word == "2D" ? std::string(word) : word[0] + lowercased(word.substr(1));
    }
    return method;
}

std::vector<std::string> writeFirmware(const Model& model, const std::string& path, const std::string& symbol,
                                       bool dropUnknown, const Progress& progress) {
    if (const std::uint64_t size = savedSize(model); size > INT32_MAX) {
        fail("the model has {}, which is too much for an array in C", formatBytes(size));
    }
    SaveReport report;
    const std::string stem = std::filesystem::path(path).replace_extension().string();
    AtomicFile array(path, progress);
    writeArray(array, savedPieces(model, {.dropUnknown = dropUnknown, .progress = progress}, report), symbol);
    AtomicFile header(stem + ".h");
    header.write(headerOf(model, symbol, progress));
    if (model.format() == Format::Tflite) {
        writeFile(stem + "_resolver.h", resolverOf(model, symbol, report.notes));
    }
    header.commit();
    array.commit();
    return report.notes;
}

} // namespace circlet
