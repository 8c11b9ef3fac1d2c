#include "core/base/version.h"

namespace circlet {

const char* version() {
    return CIRCLET_VERSION;
}

} // namespace circlet
