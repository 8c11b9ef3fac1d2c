// Results go to standard output and messages to standard error. Pass text from a model through
// `printable` or `inQuotes` first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace circlet::cli {

void print(std::string_view text);
void printLine(std::string_view text = {});
void printMessage(std::string_view text);

/// Whether standard output is a terminal and NO_COLOR is unset.
bool useColor();

/// Columns as wide as their widest cell, each line starting with `indent`.
void printTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent = {});

} // namespace circlet::cli
