// What is said about a model, as data: the command line prints it and the window jumps to it.
#pragma once

#include "core/model/object.h"
#include "core/model/target.h"

namespace [[gnu::visibility("default")]] circlet {

enum class Severity : std::uint8_t { Note, Warning, Error };

/// "error"
std::string nameOf(Severity severity);

/// Members that do not apply keep their defaults; with all at their defaults it is the model itself.
struct Place {
    int subgraph = -1;
    OpId op;
    TensorId tensor;
    /// Slots of `op`.
    int input = -1;
    int output = -1;
    /// Of the options, or of the tensor, by the schema's name.
    std::string field;

    /// What to select: the operator, else the tensor, else the subgraph.
    Object object() const;

    bool operator==(const Place&) const = default;
};

/// What would be right at the place, where one answer is clear. Fixes are derived from it.
struct Remedy {
    std::optional<TensorType> type;
    /// May hold `dynamicDim`.
    std::optional<Shape> shape;
    /// For the option `Place::field`.
    std::optional<FieldValue> value;
    /// Only its scales and zero points count.
    std::optional<Quantization> quantization = {};

    bool operator==(const Remedy&) const = default;
};

struct Fix {
    /// "Convert the constant to INT32"
    std::string title;
    /// It cannot change what the model computes.
    bool safe = false;
    /// Lines of an edit script.
    std::vector<std::string> commands;
    /// What it does, as a stable name made of words: "decompose". Programs choose fixes by it.
    std::string kind = {};

    bool operator==(const Fix&) const = default;
};

struct Diagnostic {
    /// Stable, and made of words: "input-type".
    std::string code;
    Severity severity = Severity::Error;
    Target target = Target::None;
    Place place;
    /// One line, complete without the other members. Names from the model are `printable` in it.
    std::string message;
    /// The two values on their own, for tables and JSON. Either may be empty.
    std::string found;
    std::string expected;
    Remedy remedy;
    std::vector<std::string> notes;
    /// Other objects that take part, such as the operand that this one disagrees with.
    std::vector<Object> related;
    std::vector<Fix> fixes;
    /// What follows from this problem and goes away with it.
    std::vector<Diagnostic> consequences;

    /// Only these block an edit, a run or a pass.
    bool isWrongForEverybody() const { return severity == Severity::Error && target == Target::None; }

    bool operator==(const Diagnostic&) const = default;
};

} // namespace circlet
