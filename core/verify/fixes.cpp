#include "core/verify/fixes.h"

namespace circlet::verifier {

std::vector<Fix> fixesFor(const Model& /*model*/, Target /*target*/, const Diagnostic& /*diagnostic*/) {
    return {};
}

} // namespace circlet::verifier
