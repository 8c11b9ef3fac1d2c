#include "core/lower/onnx/wire.h"

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/text.h"

#include <protozero/pbf_reader.hpp>
#include <sys/mman.h>

#include <cstring>

namespace circlet::lower::onnx {
namespace {

WireField takeField(protozero::pbf_reader& reader) {
    WireField field{.number = reader.tag(),
                    .isVarint = reader.wire_type() == protozero::pbf_wire_type::varint};
    if (field.isVarint) {
        field.integer = reader.get_int64();
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
    } else {
        const char* start = reader.data().data();
        reader.skip();
        field.bytes = {start, reader.data().data()};
    }
    return field;
}

void loadMessage(const InputFile& file, std::span<std::uint8_t> all, std::uint64_t begin, std::uint64_t end,
                 std::span<const std::uint32_t> path, std::uint64_t mostBytes) {
    // A tag and a length fit in the margin, and reading ahead saves a call for each small field.
    constexpr std::uint64_t margin = 32;
    constexpr std::uint64_t ahead = 4096;
    std::uint64_t loaded = begin;
    const auto loadUpTo = [&](std::uint64_t wanted) {
        if (const std::uint64_t stop = std::min(wanted + ahead, end); loaded < std::min(wanted, end)) {
            file.read(loaded, all.subspan(loaded, stop - loaded));
            loaded = stop;
        }
    };
    const auto* first = reinterpret_cast<const char*>(all.data());
    try {
        for (std::uint64_t at = begin; at < end;) {
            loadUpTo(at + margin);
            protozero::pbf_reader reader(first + at, end - at);
            reader.next();
            const WireField field = takeField(reader);
            at = reader.data().data() - first;
            if (field.number != path[0] || field.bytes.size() <= mostBytes) {
                loadUpTo(at);
                continue;
            }
            if (path.size() > 1) {
                loadMessage(file, all, at - field.bytes.size(), at, path.subspan(1), mostBytes);
            }
            loaded = std::max(loaded, at);
        }
    } catch (const protozero::exception&) {
        // Whoever reads the message says where it is damaged.
        loadUpTo(end);
    }
}

} // namespace

void WireField::appendIntegers(std::vector<std::int64_t>& into) const {
    if (isVarint) {
        into.push_back(integer);
    }
    try {
        for (const char* next = bytes.data(); next != bytes.data() + bytes.size();) {
            into.push_back(
                static_cast<std::int64_t>(protozero::decode_varint(&next, bytes.data() + bytes.size())));
        }
    } catch (const protozero::exception&) {
        fail<FileError>("a list of integers is damaged");
    }
}

void WireField::appendFloats(std::vector<double>& into) const {
    for (std::size_t at = 0; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
        float value = 0;
        std::memcpy(&value, &bytes[at], sizeof(value));
        into.push_back(value);
    }
}

std::vector<WireField> fieldsOf(std::string_view message) {
    std::vector<WireField> fields;
    try {
        for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
            fields.push_back(takeField(reader));
        }
    } catch (const protozero::end_of_buffer_exception&) {
        fail<FileError>("a message is cut short");
    } catch (const protozero::exception&) {
        fail<FileError>("a message is not a protocol buffer");
    }
    return fields;
}

WireField fieldOf(std::string_view message, std::uint32_t number) {
    WireField last;
    for (const WireField& field : fieldsOf(message)) {
        last = field.number == number ? field : last;
    }
    return last;
}

std::shared_ptr<const char> loadWithout(const InputFile& file, std::span<const std::uint32_t> path,
                                        std::uint64_t mostBytes) {
    // Not from calloc: mimalloc writes the zeros, and then they do take memory. So would huge pages.
    const std::size_t size = file.size() + 1;
    void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        fail("there is not enough memory for {}", formatBytes(size));
    }
    platform::avoidHugePages(memory, size);
    std::shared_ptr<char> content(static_cast<char*>(memory), [size](char* bytes) { ::munmap(bytes, size); });
    loadMessage(file, {static_cast<std::uint8_t*>(memory), size}, 0, file.size(), path, mostBytes);
    return content;
}

} // namespace circlet::lower::onnx
