// ONE's test data. Kept apart from npy.cpp so that only programs which read it link HDF5.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/formats/npy.h"

#include <hdf5.h>

#include <mutex>

namespace circlet {
namespace {

class Hdf5Handle {
public:
    Hdf5Handle(hid_t id, std::string_view what) : id_(id) {
        if (id < 0) {
            fail("{} is missing or damaged", what);
        }
    }
    ~Hdf5Handle() { H5Idec_ref(id_); }
    Hdf5Handle(const Hdf5Handle&) = delete;
    Hdf5Handle& operator=(const Hdf5Handle&) = delete;

    hid_t id() const { return id_; }

private:
    hid_t id_;
};

/// Links to other files are not followed.
bool hasHdf5Child(const Hdf5Handle& group, const std::string& name) {
    H5L_info_t link;
    return H5Lget_info(group.id(), name.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

Hdf5Handle hdf5Child(const Hdf5Handle& group, const std::string& name) {
    return {hasHdf5Child(group, name) ? H5Oopen(group.id(), name.c_str(), H5P_DEFAULT) : -1, inQuotes(name)};
}

TensorType hdf5ElementType(const Hdf5Handle& type) {
    const std::size_t size = H5Tget_size(type.id());
    const H5T_class_t kind = H5Tget_class(type.id());
    // h5py stores booleans as an enumeration.
    if (kind == H5T_ENUM && size == 1) {
        return TensorType::BOOL;
    }
    for (const schema::Member& member : schema::enumeration("TensorType").members) {
        const auto candidate = static_cast<TensorType>(member.value);
        const bool sameKind =
            kind == H5T_FLOAT ? isFloat(candidate) && size > 1
                              : kind == H5T_INTEGER && isInteger(candidate) &&
                                    (rangeOf(candidate).minimum < 0) == (H5Tget_sign(type.id()) == H5T_SGN_2);
        if (sameKind && elementSize(candidate) == size) {
            return candidate;
        }
    }
    fail("it has an array that holds neither integers nor floats");
}

Array readHdf5Array(const Hdf5Handle& dataset) {
    constexpr std::int64_t largestArray = std::int64_t{16} << 30;
    const Hdf5Handle space(H5Dget_space(dataset.id()), "an array's shape");
    const Hdf5Handle stored(H5Dget_type(dataset.id()), "an array's type");
    const Hdf5Handle layout(H5Dget_create_plist(dataset.id()), "an array's layout");
    if (H5Pget_external_count(layout.id()) > 0 || H5Pget_layout(layout.id()) == H5D_VIRTUAL) {
        fail("it has an array whose data is in another file");
    }
    std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space.id()), 0));
    H5Sget_simple_extent_dims(space.id(), sizes.data(), nullptr);
    const Shape shape(sizes.begin(), sizes.end());
    const TensorType type = hdf5ElementType(stored);
    const auto size = storageSize(type, elementCount(shape).value_or(INT64_MAX));
    if (!size || *size > largestArray) {
        fail("it has an array of over {}", formatBytes(largestArray));
    }
    const Hdf5Handle wanted(H5Tcopy(stored.id()), "an array's type");
    H5Tset_order(wanted.id(), H5T_ORDER_LE);
    Block data = Block::zeroed(*size);
    if (*size > 0 &&
        H5Dread(dataset.id(), wanted.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, data.mutableBytes().data()) < 0) {
        fail("an array's data is damaged");
    }
    return {type, shape, std::move(data)};
}

std::vector<NamedArray> readHdf5Sample(const Hdf5Handle& group) {
    std::vector<NamedArray> arrays;
    while (hasHdf5Child(group, std::to_string(arrays.size()))) {
        const std::string name = std::to_string(arrays.size());
        arrays.push_back({name, readHdf5Array(hdf5Child(group, name))});
    }
    return arrays;
}

std::vector<std::vector<NamedArray>> readHdf5File(const std::string& path) {
    // The library may be built for one thread at a time.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
    const Hdf5Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "part of it");
    if (!hasHdf5Child(file, "value")) {
        fail("it has no group \"value\", so it is not ONE's test data");
    }
    const Hdf5Handle values = hdf5Child(file, "value");
    if (H5Iget_type(hdf5Child(values, "0").id()) == H5I_DATASET) {
        return {readHdf5Sample(values)};
    }
    std::vector<std::vector<NamedArray>> samples;
    while (hasHdf5Child(values, std::to_string(samples.size()))) {
        samples.push_back(readHdf5Sample(hdf5Child(values, std::to_string(samples.size()))));
    }
    return samples;
}

} // namespace

std::vector<std::vector<NamedArray>> readHdf5Samples(const std::string& path) {
    if (detectArrayFileKind(path) != ArrayFileKind::Hdf5) {
        fail<FileError>("{} is not an HDF5 file", path);
    }
    try {
        return readHdf5File(path);
    } catch (const Error& error) {
        fail<FileError>("cannot read {}: {}", path, error.what());
    }
}

std::vector<NamedArray> readArrays(const std::string& path) {
    switch (detectArrayFileKind(path)) {
    case ArrayFileKind::Npy: return {{"", readNpy(path)}};
    case ArrayFileKind::Npz: return readNpz(path);
    case ArrayFileKind::Hdf5: return readHdf5Samples(path).front();
    case ArrayFileKind::Other: break;
    }
    fail<FileError>("{} is not a .npy, .npz or .h5 file", path);
}

} // namespace circlet
