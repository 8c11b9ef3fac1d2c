// What the importer's rules are made of. Its shape rules cannot borrow the true ones: each treats dynamic
// dimensions in its own way, and carries on past a failed assertion with whatever its arithmetic then gives.
// The texts are what it prints.
#pragma once

#include "core/importer/table.h"

namespace circlet::verifier::importer {

inline constexpr TypeSet indexTypes{TensorType::INT32, TensorType::INT64};
inline constexpr Scalars inferred = Scalars::Inferred;
inline constexpr Failure asserted = Failure::Assertion;
inline constexpr Failure thrown = Failure::Exception;

// Tests on reading the file.
Step takes(int slot, TypeSet types);
Step gives(TensorType type);
Step alike(int first, int second);
void keepsType(LuciNode& node);
Step hasRank(int slot, std::size_t least, std::size_t most);
Step optionAtLeast(const char* field, int least);
/// For the operators whose outputs nothing counts before the first is read.
void assumesOneOutput(LuciNode& node);

// Shapes.
void likeInput(LuciNode& node);
/// The sizes that a list of numbers stands for.
Shape sizesFrom(std::vector<std::int64_t> numbers);
/// The rows of a table that BCQ clusters describe.
std::int64_t clusteredRows(LuciNode& node, int slot);
/// The shape of input 0 with one more dimension. `complaint` is logged if the axis is out of range.
void insertAxis(LuciNode& node, std::int64_t axis, std::int64_t size, Subject subject,
                std::string_view complaint = "Axis is out of range");

// Types.
Step typeOf(int slot);
Step typed(std::vector<TensorType> types);
void declaredType(LuciNode& node);
/// The last output takes its type from an option, and any other from the input.
Step typeFromOption(const char* field);
/// From the input `first` on, all must have one type, which the output takes.
Step sharedType(Failure failure, const char* text, int first = 0);

std::vector<Rule> elementWiseRules();
std::vector<Rule> layerRules();
std::vector<Rule> layoutRules();
std::vector<Rule> indexRules();
std::vector<Rule> callRules();

} // namespace circlet::verifier::importer
