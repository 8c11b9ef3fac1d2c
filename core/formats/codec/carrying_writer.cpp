// Saves an edit of a file that has fields from a newer schema. Such a field may be a number or an offset to
// anything behind it, so its table cannot be rewritten; but offsets are relative, so it stays right as long
// as the old file is kept in one piece. The new file is the old one, with the tables that changed in front of
// it, from where they point at the unchanged ones, and with new vectors behind it.
//
// Offsets only point forward. So below a table that must stay, a changed table cannot go in front: it goes
// behind the old file with all that is below it, or, if something there must stay too, is patched where it
// lies.
#include "core/base/checked.h"
#include "core/formats/codec/file_overlay.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/codec/tree.h"
#include "core/formats/source.h"
#include "core/formats/zip.h"

#include <algorithm>
#include <unordered_map>

namespace circlet::formats {
namespace {

using Kind = TreeField::Kind;
using Zone = FileOverlay::Zone;
using Position = FileOverlay::Position;

template <class IdType>
void requireSameIndices(const IdList<IdType>& before, const IdList<IdType>& now, std::string_view parts) {
    if (now.size() < before.size() || !std::equal(before.begin(), before.end(), now.begin())) {
        fail<UnknownFieldsError>("they may hold indices, and {} were removed or renumbered", parts);
    }
}

void requireSameIndices(const Model& before, const Model& now) {
    if (now.subgraphCount() < before.subgraphCount()) {
        fail<UnknownFieldsError>("they may hold indices, and a subgraph was removed");
    }
    for (int index = 0; index < before.subgraphCount(); ++index) {
        requireSameIndices(before.operators(index), now.operators(index), "operators");
        requireSameIndices(before.tensors(index), now.tensors(index), "tensors");
    }
    requireSameIndices(before.buffers(), now.buffers(), "buffers");
    requireSameIndices(before.codes(), now.codes(), "operator codes");
    const auto keepsPlaces = [](const auto& old, const auto& items, auto name, auto content) {
        return items.size() >= old.size() &&
               std::equal(old.begin(), old.end(), items.begin(), [&](const auto& a, const auto& b) {
                   return a.*name == b.*name || a.*content == b.*content;
               });
    };
    if (!keepsPlaces(before.info().metadata, now.info().metadata, &Metadata::name, &Metadata::buffer) ||
        !keepsPlaces(before.info().signatures, now.info().signatures, &Signature::key,
                     &Signature::subgraph)) {
        fail<UnknownFieldsError>("they may hold indices, and a metadata entry or a signature was removed");
    }
}

/// Where a table of the loaded model lies in its file.
struct Located {
    FlatReader::Table table;
    bool hasUnknown = false;
    /// Itself or below it.
    bool holdsUnknown = false;
    /// Data after the FlatBuffer moves, so the tables that lead to it change even if the model does not.
    bool holdsDataAfter = false;
};

class CarryingWriter {
public:
    CarryingWriter(const ModelSource& source, const Progress& progress)
        : source_(source), file_(source.content, source.facts.path),
          loaded_(treeOf(source.pristine.model, progress)), kept_(survey()), overlay_(kept_, alignment_) {}

    std::vector<Bytes> write(const TreeTable& root, Format format) {
        const Position header =
            overlay_.append(Zone::Front, std::string(4, '\0') + std::string(identifierOf(format)));
        overlay_.link(header, placeTable(root, &loaded_, Zone::Front));
        if (overlay_.startOf(Zone::After) >= FlatReader::maxSize) {
            fail<UnknownFieldsError>("the FlatBuffer would be over 2 GiB with them");
        }
        const std::uint64_t end = overlay_.startOf(Zone::After) + overlay_.append(Zone::After, Bytes()).at;
        overlay_.append(Zone::After, movedTrailer(source_.pristine, end));
        return overlay_.pieces();
    }

private:
    /// Locates every table, and returns the part of the file that is kept.
    Bytes survey() {
        const Decoded& decoded = source_.pristine;
        // Other bytes behind the known tables may be what the unknown fields point at.
        const bool endsInZip = decoded.trailer.size() >= 4 &&
                               ZipArchive::startsLikeZip(decoded.trailer.slice(0, 4).load().bytes());
        std::uint64_t size = endsInZip ? decoded.trailerOffset : source_.content.size();
        locate(loaded_, file_.root());
        if (firstDataAfter_ >= file_.extent()) {
            size = std::min(size, firstDataAfter_);
        }
        return source_.content.slice(0, size);
    }

    bool isUnknown(const TreeTable& known, const FlatReader::Table& table, int slot) {
        if (file_.fieldAt(table, slot) == 0 || known.find(slot) != nullptr) {
            return false;
        }
        if (std::cmp_greater_equal(slot, known.type->fields.size())) {
            return true;
        }
        const schema::Field& field = known.type->fields[slot];
        return field.kind == schema::Kind::Union ||
               (field.kind == schema::Kind::UnionTag && file_.scalar<std::uint8_t>(table, slot) != 0) ||
               (field.isVector && file_.vector(table, slot, 1).size != 0);
    }

    Located locate(const TreeTable& known, const FlatReader::Table& table) {
        Located found{table};
        ++references_[table.at];
        for (int slot = 0; slot < table.slotCount; ++slot) {
            found.hasUnknown = found.hasUnknown || isUnknown(known, table, slot);
        }
        found.holdsUnknown = found.hasUnknown;
        for (const TreeField& field : known.fields) {
            alignment_ = std::max<std::uint64_t>(alignment_, field.blob.alignment);
            if (field.blob.buffer.strayOffset > 1 || file_.fieldAt(table, field.slot) == 0) {
                fail<UnknownFieldsError>("the file is truncated, or lacks a part that every model has");
            }
            if (field.kind == Kind::DataAfter) {
                found.holdsDataAfter = true;
                firstDataAfter_ = std::min(firstDataAfter_, file_.scalar<std::uint64_t>(table, field.slot));
            } else if (field.kind != Kind::Scalar && field.kind != Kind::Table) {
                ++references_[targetOf(table, field.slot)];
            }
            for (std::size_t index = 0; index < field.tables.size(); ++index) {
                const Located child =
                    locate(field.tables[index], field.kind == Kind::List
                                                    ? file_.element(file_.vector(table, field.slot, 4), index)
                                                    : file_.table(table, field.slot).value_or(table));
                found.holdsUnknown = found.holdsUnknown || child.holdsUnknown;
                found.holdsDataAfter = found.holdsDataAfter || child.holdsDataAfter;
            }
        }
        return located_[&known] = found;
    }

    /// What an offset field of the old file points at; 0 if it is absent.
    std::uint64_t targetOf(const FlatReader::Table& table, int slot) {
        const std::uint64_t field = file_.fieldAt(table, slot);
        return field == 0 ? 0 : field + file_.at<std::uint32_t>(field);
    }

    bool holds(const TreeField& field, bool Located::*what) const {
        return std::ranges::any_of(field.tables,
                                   [&](const TreeTable& table) { return located_.at(&table).*what; });
    }

    void requireOneReference(std::uint64_t position) const {
        if (references_.at(position) > 1) {
            fail<UnknownFieldsError>("the edit changes one use of a table that the file shares");
        }
    }

    void requireNothingLost(const TreeTable& old) const {
        if (located_.at(&old).holdsUnknown) {
            fail<UnknownFieldsError>("the edit removes or replaces the {} that holds some", old.type->name);
        }
    }

    /// `old` is what it was in the file, if anything, and `from` is the zone that points at it.
    Position placeTable(const TreeTable& table, const TreeTable* old, Zone from) {
        if (old != nullptr && old->type != table.type) {
            requireNothingLost(*old);
            old = nullptr;
        }
        if (old == nullptr) {
            return writeTable(table, nullptr, from == Zone::Front ? Zone::Front : Zone::Back);
        }
        const Located& place = located_.at(old);
        if (from != Zone::Back && !place.holdsDataAfter && table == *old) {
            return {Zone::Old, place.table.at};
        }
        for (const TreeField& field : old->fields) {
            const TreeField* now = table.find(field.slot);
            for (std::size_t index = now != nullptr ? now->tables.size() : 0; index < field.tables.size();
                 ++index) {
                requireNothingLost(field.tables[index]);
            }
            if (field.kind == Kind::Data && (now == nullptr || *now != field)) {
                wipe(targetOf(place.table, field.slot), field.blob.buffer.data.size());
            }
        }
        if (place.hasUnknown || (from == Zone::Old && place.holdsUnknown)) {
            return patchTable(table, *old);
        }
        return writeTable(table, old, from == Zone::Front ? Zone::Front : Zone::Back);
    }

    /// Weights and metadata that were replaced must not stay readable.
    void wipe(std::uint64_t vector, std::uint64_t size) {
        if (size > 0 && references_.at(vector) == 1) {
            overlay_.patch({Zone::Old, vector + 4}, Bytes(Block::zeroed(size)));
        }
    }

    Position patchTable(const TreeTable& table, const TreeTable& old) {
        const Located& place = located_.at(&old);
        const auto isSameField = [&](const TreeField& a, const TreeField& b) {
            const bool leadsOn = a.kind == Kind::Table || a.kind == Kind::List;
            return a.slot == b.slot && (leadsOn || !place.hasUnknown || a == b);
        };
        if (!std::ranges::equal(table.fields, old.fields, isSameField)) {
            fail<UnknownFieldsError>("the edit changes the {} that holds some", old.type->name);
        }
        requireOneReference(place.table.at);
        for (const TreeField& field : table.fields) {
            const Position at{Zone::Old, file_.fieldAt(place.table, field.slot)};
            if (field.kind != Kind::Scalar) {
                fill(at, field, &old);
            } else if (field != *old.find(field.slot)) {
                overlay_.patch(at, Bytes::copyOf(asBytes(field.bytes)));
            }
        }
        return {Zone::Old, place.table.at};
    }

    Position writeTable(const TreeTable& table, const TreeTable* old, Zone zone) {
        std::vector<std::uint16_t> vtable(2 + table.type->fields.size());
        std::string body(4, '\0');
        for (const TreeField& field : table.fields) {
            const bool isNumber = field.kind == Kind::Scalar || field.kind == Kind::DataAfter;
            const auto width = static_cast<std::size_t>(isNumber ? field.width : 4);
            body.resize(roundUp(body.size(), width));
            vtable[2 + field.slot] = static_cast<std::uint16_t>(body.size());
            body += field.kind == Kind::Scalar ? field.bytes : std::string(width, '\0');
        }
        vtable[0] = static_cast<std::uint16_t>(2 * vtable.size());
        vtable[1] = static_cast<std::uint16_t>(body.size());
        body.replace(0, 4, bytesOfNumber(vtable[0], 4));
        overlay_.align(zone, 8, vtable[0]);
        const std::string head(reinterpret_cast<const char*>(vtable.data()), vtable[0]);
        const Position start = overlay_.append(zone, head + body) + head.size();
        for (const TreeField& field : table.fields) {
            if (field.kind != Kind::Scalar) {
                fill(start + vtable[2 + field.slot], field, old);
            }
        }
        return start;
    }

    /// Places what the field at `at` points to. `oldOwner` is what its table was in the file, if anything.
    void fill(Position at, const TreeField& field, const TreeTable* oldOwner) {
        const TreeField* old = oldOwner != nullptr ? oldOwner->find(field.slot) : nullptr;
        const std::uint64_t oldTarget = old != nullptr && old->kind != Kind::DataAfter
                                            ? targetOf(located_.at(oldOwner).table, field.slot)
                                            : 0;
        if (field.kind == Kind::DataAfter) {
            overlay_.align(Zone::After, field.blob.alignment);
            overlay_.locate(at, overlay_.append(Zone::After, field.blob.buffer.data));
        } else if (oldTarget != 0 && at.zone != Zone::Back && !holds(*old, &Located::holdsDataAfter) &&
                   field == *old) {
            overlay_.link(at, {Zone::Old, oldTarget});
        } else if (field.kind == Kind::Table) {
            overlay_.link(
                at, placeTable(field.tables.front(), old != nullptr ? old->tables.data() : nullptr, at.zone));
        } else if (field.kind == Kind::List) {
            overlay_.link(at, placeList(field, old, oldTarget, at.zone));
        } else {
            overlay_.link(at, writeVector(field));
        }
    }

    Position placeList(const TreeField& list, const TreeField* old, std::uint64_t oldTarget, Zone from) {
        const std::size_t count = list.tables.size();
        const std::size_t oldCount = old != nullptr ? old->tables.size() : 0;
        Position start{Zone::Old, oldTarget};
        if (from == Zone::Old && oldTarget != 0 && count == oldCount) {
            requireOneReference(oldTarget);
        } else if (from == Zone::Old && old != nullptr && holds(*old, &Located::holdsUnknown)) {
            fail<UnknownFieldsError>(
                "the edit changes the length of a list that has some in it and above it");
        } else {
            const Zone zone = from == Zone::Front ? Zone::Front : Zone::Back;
            overlay_.align(zone, 4);
            start = overlay_.append(zone, bytesOfNumber(count, 4) + std::string(4 * count, '\0'));
        }
        for (std::size_t index = 0; index < count; ++index) {
            overlay_.link(
                start + 4 + 4 * index,
                placeTable(list.tables[index], index < oldCount ? &old->tables[index] : nullptr, start.zone));
        }
        return start;
    }

    Position writeVector(const TreeField& field) {
        const bool isData = field.kind == Kind::Data;
        const Bytes elements = isData ? field.blob.buffer.data : Bytes::copyOf(asBytes(field.bytes));
        overlay_.align(Zone::Back, field.blob.alignment, 4);
        const Position start = overlay_.append(
            Zone::Back, bytesOfNumber(elements.size() / static_cast<std::size_t>(field.width), 4));
        overlay_.append(Zone::Back, elements);
        overlay_.append(Zone::Back, std::string(1, '\0')); // A text ends in one.
        return start;
    }

    const ModelSource& source_;
    FlatReader file_;
    TreeTable loaded_;
    std::unordered_map<const TreeTable*, Located> located_;
    /// How often the file points at each of its tables and vectors.
    std::unordered_map<std::uint64_t, int> references_;
    std::uint64_t alignment_ = dataAlignment;
    std::uint64_t firstDataAfter_ = UINT64_MAX;
    Bytes kept_;
    FileOverlay overlay_;
};

} // namespace

std::vector<Bytes> writeWithUnknownFields(const Model& model, const Progress& progress) {
    requireSameIndices(model.source()->pristine.model, model);
    return CarryingWriter(*model.source(), progress).write(treeOf(model, progress), model.format());
}

} // namespace circlet::formats
