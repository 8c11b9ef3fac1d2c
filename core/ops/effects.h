// Must this operator run? Pruning, passes and verification all ask here.
#pragma once

#include "core/model/model.h"

namespace circlet {

/// Whether the operator itself does more than compute its outputs: it uses a variable or a hash table, keeps
/// state in a tensor, or has rules that we do not know. It does not look into the subgraphs that it calls.
bool hasOwnEffects(const Model& model, OpId id);

/// Whether its outputs follow from its inputs and nothing else happens, so that one run of it can stand for
/// another. False for any operator that calls a subgraph.
bool isPureFunction(const Model& model, OpId id);

/// By the operator's slot: whether an output of its subgraph or an effect depends on it. An effect inside a
/// called subgraph counts for the caller. An operator so broken that its readers are unknown must run too.
std::vector<bool> operatorsThatMustRun(const Model& model);

} // namespace circlet
