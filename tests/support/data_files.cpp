#include "tests/support/data_files.h"

#include "core/base/error.h"
#include "core/formats/zip.h"

#include <fmt/ranges.h>
#include <hdf5.h>

namespace circlet::test {

void writeCompressedNpz(const std::string& path, const std::vector<NamedArray>& arrays, std::int64_t copies) {
    ZipWriter writer;
    for (const auto& [name, array] : arrays) {
        Shape shape = array.shape();
        shape.front() *= copies;
        const std::string header =
            fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}\n",
                        isFloat(array.type()) ? 'f' : 'i', elementSize(array.type()), fmt::join(shape, ", "));
        const std::string start =
            std::string("\x93NUMPY") + std::string{1, 0, static_cast<char>(header.size()), 0};
        std::vector<Bytes> pieces(copies + 1, Bytes(array.block()));
        pieces.front() = Bytes::copyOf(asBytes(start + header));
        writer.add(name + ".npy", pieces, true);
    }
    writer.write(path);
}

void writeCalibrationHdf5(const std::string& path, const std::vector<Array>& samples, std::int64_t copies) {
    const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    for (std::size_t index = 0; index < samples.size() * copies; ++index) {
        const Array& sample = samples[index % samples.size()];
        const hid_t type = sample.type() == TensorType::UINT8 ? H5T_NATIVE_UINT8 : H5T_NATIVE_FLOAT;
        const std::vector<hsize_t> sizes(sample.shape().begin(), sample.shape().end());
        const hid_t space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
        const hid_t set = H5Dcreate2(file, fmt::format("value/{}/0", index).c_str(), type, space, links,
                                     H5P_DEFAULT, H5P_DEFAULT);
        if (H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, sample.block().data()) < 0) {
            fail("cannot write {}", path);
        }
        H5Dclose(set);
        H5Sclose(space);
    }
    H5Pclose(links);
    H5Fclose(file);
}

} // namespace circlet::test
