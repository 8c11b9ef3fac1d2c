// The importer's rules for IF and WHILE.
#pragma once

#include "core/importer/node.h"

namespace circlet::verifier::importer {

void testIf(LuciNode& node);
void compareBranches(LuciNode& node);
void ifShapes(LuciNode& node);
void ifTypes(LuciNode& node);

void testWhile(LuciNode& node);
void compareLoop(LuciNode& node);
void whileShapes(LuciNode& node);
void whileTypes(LuciNode& node);

} // namespace circlet::verifier::importer
