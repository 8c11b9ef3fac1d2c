#include "core/lower/onnx/wire.h"

#include "core/base/error.h"

#include <protozero/pbf_reader.hpp>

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

} // namespace circlet::lower::onnx
