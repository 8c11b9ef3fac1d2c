// The importer's rules for IF and WHILE.
#pragma once

#include "core/verify/importer/node.h"

namespace circlet::verifier::importer {

void testIf(Node& node);
void compareBranches(Node& node);
void ifShapes(Node& node);
void ifTypes(Node& node);

void testWhile(Node& node);
void compareLoop(Node& node);
void whileShapes(Node& node);
void whileTypes(Node& node);

} // namespace circlet::verifier::importer
