// Cuts the text of a profile into sections, keys and lists. It knows nothing of what they mean.
#pragma once

#include "core/base/error.h"

#include <string>
#include <vector>

namespace circlet::profile {

/// Text from one line.
struct Piece {
    std::string text;
    int line = 0;
};

struct Entry {
    /// In small letters, with `_` for `-`.
    Piece key;
    /// One for each line that the value runs over.
    std::vector<Piece> value;
};

struct Section {
    /// What stands between the brackets. The first section has none.
    Piece heading;
    std::vector<Entry> entries;
};

/// A mistake at a line.
class LineError : public Error {
public:
    LineError(int line, const std::string& cause) : Error(cause), line_(line) {}
    int line() const { return line_; }

private:
    int line_;
};

/// Gives an `Error` of `read` the piece's line.
template <class Read>
auto reading(const Piece& piece, const Read& read) {
    try {
        return read(piece.text);
    } catch (const LineError&) {
        throw;
    } catch (const Error& error) {
        throw LineError(piece.line, error.what());
    }
}

/// These throw `LineError`s.
std::vector<Section> sectionsOf(std::string_view content);
std::vector<Piece> itemsOf(const std::vector<Piece>& list, std::string_view separators);

} // namespace circlet::profile
