// ONE's test data. Kept apart from npy.cpp so that only programs which read it link HDF5.
#include "core/formats/hdf5.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"

#include <hdf5.h>

#include <algorithm>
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

struct NumberedChild {
    std::int64_t number = 0;
    std::string name;
};

/// The children that are named by a number, which need not be consecutive.
std::vector<NumberedChild> numberedChildren(const Hdf5Handle& group) {
    using Children = std::vector<NumberedChild>;
    const auto visit = [](hid_t, const char* name, const H5L_info_t*, void* found) -> herr_t {
        if (const std::optional<std::int64_t> number = parseInteger(name)) {
            static_cast<Children*>(found)->push_back({*number, name});
        }
        return 0;
    };
    Children children;
    if (H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, visit, &children) < 0) {
        fail("a list of its arrays is damaged");
    }
    std::ranges::sort(children, {}, &NumberedChild::number);
    return children;
}

std::vector<NamedArray> readHdf5Sample(const Hdf5Handle& group) {
    std::vector<NamedArray> arrays;
    for (const auto& [number, name] : numberedChildren(group)) {
        arrays.push_back({std::to_string(number), readHdf5Array(hdf5Child(group, name))});
    }
    return arrays;
}

/// The library may be built for one thread at a time.
std::unique_lock<std::mutex> enterHdf5() {
    static std::mutex mutex;
    std::unique_lock lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
    return lock;
}

Hdf5Handle openHdf5Values(const std::string& path) {
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), "the library");
    // A lock would stop the script that writes the file again while it is open here.
    H5Pset_file_locking(access.id(), false, true);
    // Left to itself, the cache of the file's own tables grows to hundreds of MiB.
    H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access.id(), &cache);
    cache.max_size = cache.initial_size;
    H5Pset_mdc_config(access.id(), &cache);
    const Hdf5Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()), "part of it");
    if (!hasHdf5Child(file, "value")) {
        fail("it has no group \"value\", so it is not ONE's test data");
    }
    return hdf5Child(file, "value");
}

/// In a type that HDF5 has, without loss.
Array storableInHdf5(const Array& array) {
    const TensorType type = array.type();
    if (type == TensorType::BOOL || (isInteger(type) && elementSize(type) == 0)) {
        const bool isSigned = type != TensorType::BOOL && rangeOf(type).minimum < 0;
        return array.converted(isSigned ? TensorType::INT8 : TensorType::UINT8);
    }
    if (!isInteger(type) && !isFloat(type)) {
        fail("an .h5 file cannot hold {} values; a .npz can", nameOf(type));
    }
    return isInteger(type) || type == TensorType::FLOAT64 ? array : array.converted(TensorType::FLOAT32);
}

void addHdf5Array(const Hdf5Handle& group, const std::string& name, const Array& array) {
    const bool isReal = isFloat(array.type());
    const Hdf5Handle type(
        H5Tcopy(!isReal ? H5T_STD_I64LE
                        : (array.type() == TensorType::FLOAT64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE)),
        "an array's type");
    if (!isReal) {
        H5Tset_size(type.id(), elementSize(array.type()));
        H5Tset_sign(type.id(), rangeOf(array.type()).minimum < 0 ? H5T_SGN_2 : H5T_SGN_NONE);
    }
    const std::vector<hsize_t> sizes(array.shape().begin(), array.shape().end());
    const Hdf5Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr),
                           "an array's shape");
    const Hdf5Handle dataset(
        H5Dcreate2(group.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
        "an array");
    if (array.size() > 0 &&
        H5Dwrite(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, array.block().data()) < 0) {
        fail("there is not enough memory for its arrays");
    }
}

/// Made in memory, so that the file can be written atomically.
std::string hdf5Image(const std::vector<Array>& arrays) {
    const auto lock = enterHdf5();
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), "the library");
    H5Pset_fapl_core(access.id(), 1 << 20, false);
    // The library looks for a file of the name, and there can be none of this.
    const Hdf5Handle file(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access.id()),
                          "the library");
    const Hdf5Handle values(H5Gcreate2(file.id(), "value", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "a group");
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        addHdf5Array(values, std::to_string(index), storableInHdf5(arrays[index]));
    }
    H5Fflush(file.id(), H5F_SCOPE_GLOBAL);
    std::string image(std::max<ssize_t>(H5Fget_file_image(file.id(), nullptr, 0), 0), '\0');
    if (H5Fget_file_image(file.id(), image.data(), image.size()) <= 0) {
        fail("HDF5 could not assemble it");
    }
    return image;
}

} // namespace

std::string hdf5Content(const std::vector<Array>& arrays) {
    return hdf5Image(arrays);
}

void writeHdf5(const std::string& path, const std::vector<Array>& arrays) {
    std::string image;
    try {
        image = hdf5Image(arrays);
    } catch (const Error& error) {
        fail("cannot write {}: {}", printable(path), error.what());
    }
    writeFile(path, image);
}

struct Hdf5Samples::State {
    explicit State(const std::string& path) : file(InputFile::open(path)), values(openHdf5Values(path)) {}

    std::shared_ptr<const InputFile> file;
    /// It keeps the file open.
    Hdf5Handle values;
    /// None if `values` is itself the only sample.
    std::vector<NumberedChild> samples;
};

Hdf5Samples::Hdf5Samples(const std::string& path) {
    if (detectArrayFileKind(path) != ArrayFileKind::Hdf5) {
        fail<FileError>("{} is not an HDF5 file", path);
    }
    try {
        const auto lock = enterHdf5();
        auto state = std::make_unique<State>(path);
        state->samples = numberedChildren(state->values);
        if (state->samples.empty()) {
            fail("its group \"value\" holds nothing that is named by a number");
        }
        if (H5Iget_type(hdf5Child(state->values, state->samples.front().name).id()) == H5I_DATASET) {
            state->samples.clear();
        }
        state_.reset(state.release(), [](State* closing) {
            const auto closingLock = enterHdf5();
            std::default_delete<State>()(closing);
        });
    } catch (const Error& error) {
        fail<FileError>("cannot read {}: {}", path, error.what());
    }
}

std::size_t Hdf5Samples::size() const {
    return std::max<std::size_t>(state_->samples.size(), 1);
}

std::int64_t Hdf5Samples::number(std::size_t index) const {
    return state_->samples.empty() ? 0 : state_->samples.at(index).number;
}

std::vector<NamedArray> Hdf5Samples::read(std::size_t index) const {
    state_->file->checkUnchanged();
    try {
        const auto lock = enterHdf5();
        return state_->samples.empty()
                   ? readHdf5Sample(state_->values)
                   : readHdf5Sample(hdf5Child(state_->values, state_->samples.at(index).name));
    } catch (const Error& error) {
        fail<FileError>("cannot read {}{}: {}",
                        state_->samples.empty() ? "" : fmt::format("sample {} of ", number(index)),
                        printable(state_->file->path()), error.what());
    }
}

std::vector<std::vector<NamedArray>> readHdf5Samples(const std::string& path) {
    const Hdf5Samples file(path);
    std::vector<std::vector<NamedArray>> samples(file.size());
    for (std::size_t index = 0; index < samples.size(); ++index) {
        samples[index] = file.read(index);
    }
    return samples;
}

std::vector<NamedArray> readArrays(const std::string& path) {
    switch (detectArrayFileKind(path)) {
    case ArrayFileKind::Npy: return {{"", readNpy(path)}};
    case ArrayFileKind::Npz: return readNpz(path);
    case ArrayFileKind::Hdf5: return Hdf5Samples(path).read(0);
    case ArrayFileKind::Other: break;
    }
    fail<FileError>("{} is not a .npy, .npz or .h5 file", path);
}

} // namespace circlet
