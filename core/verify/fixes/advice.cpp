// Advice for the errors that no script line mends. The table of codes has some for each code; here is what
// can be said more exactly about a target's refusal.
#include "core/base/text.h"
#include "core/edit/legalize.h"
#include "core/ops/codes.h"
#include "core/verify/fixes/fixes.h"

namespace circlet::verifier {
namespace {

constexpr std::string_view aboutState =
    "this target cannot keep state in variables. Export the model without them: pass each state in as an "
    "input, and return its new value as an output";
constexpr std::string_view aboutSpectra =
    "this target has no Fourier transform or complex numbers. Compute the spectrum outside the model and cut "
    "the model behind it with `extract --from`, or write the transform in the source as products with tables "
    "of sines and cosines";
constexpr std::string_view aboutText = "this target has no strings or hash tables. Look the words up outside "
                                       "the model, and cut the model behind "
                                       "the lookup with `extract --from`";

std::string adviceOnOperator(const Model& model, OpId id) {
    using enum BuiltinOperator;
    switch (model.opcode(id)) {
    case VAR_HANDLE:
    case READ_VARIABLE:
    case ASSIGN_VARIABLE:
    case CALL_ONCE: return std::string(aboutState);
    case RFFT2D:
    case COMPLEX_ABS:
    case REAL:
    case IMAG: return std::string(aboutSpectra);
    case HASHTABLE:
    case HASHTABLE_FIND:
    case HASHTABLE_IMPORT:
    case HASHTABLE_SIZE: return std::string(aboutText);
    case LSTM:
    case RNN:
    case UNIDIRECTIONAL_SEQUENCE_LSTM:
    case UNIDIRECTIONAL_SEQUENCE_RNN:
    case BIDIRECTIONAL_SEQUENCE_LSTM:
    case BIDIRECTIONAL_SEQUENCE_RNN:
        return "this target cannot run the fused cell. Export the layer step by step, with unroll=True in "
               "Keras, so that it becomes FULLY_CONNECTED and element-wise operators";
    case RANDOM_UNIFORM:
    case RANDOM_STANDARD_NORMAL:
    case MULTINOMIAL: return "this target cannot draw random numbers. Pass them in as an input of the model";
    case CUSTOM:
        return "register a kernel for it on the target, or write this step in the source with functions that "
               "convert to built-in operators";
    default: break;
    }
    const std::optional<std::string> obstacle = whyNotDecomposable(model, id);
    return fmt::format("write {} in the source with operators that the target has, or run it outside the "
                       "model and cut the model there with `extract`{}",
                       printable(model.typeName(id)),
                       obstacle ? fmt::format("; `decompose` cannot help, as {}", *obstacle) : "");
}

std::string adviceOn(const Model& model, const Diagnostic& error) {
    const Tensor* tensor = model.findTensor(error.place.tensor);
    if (error.code == Code::TARGET_OPERATOR && model.contains(error.place.op)) {
        return adviceOnOperator(model, error.place.op);
    }
    if (error.code == Code::TARGET_TYPE && tensor != nullptr) {
        switch (tensor->type) {
        case TensorType::RESOURCE: return std::string(aboutState);
        case TensorType::COMPLEX64:
        case TensorType::COMPLEX128: return std::string(aboutSpectra);
        default: break;
        }
    }
    const std::string& repair = findCode(error.code)->repair;
    return lowercased(repair.substr(0, 1)) + repair.substr(1, repair.size() - 2);
}

} // namespace

void advise(const Model& model, std::vector<Diagnostic>& diagnostics) {
    for (Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.severity == Severity::Error && diagnostic.fixes.empty()) {
            diagnostic.notes.push_back(std::string(advicePrefix) + adviceOn(model, diagnostic));
        }
    }
}

} // namespace circlet::verifier
