# HDF5's shared library loads curl and some forty others, which would slow every start.
find_library(HDF5_STATIC_LIBRARY NAMES libhdf5_serial.a libhdf5.a HINTS ${Hdf5_LIBRARY_DIRS})
set(hdf5 PkgConfig::Hdf5)
if(HDF5_STATIC_LIBRARY)
    # From HDF5 1.14 on the archive cannot be linked without its S3 driver, which calls curl and crypto.
    set(hdf5 "${HDF5_STATIC_LIBRARY}" sz z ${CMAKE_DL_LIBS})
    if(Hdf5_VERSION VERSION_GREATER_EQUAL 1.14)
        list(APPEND hdf5 curl crypto)
    endif()
endif()

circlet_module(formats USES model
    LINKS flatbuffers::flatbuffers nlohmann_json::nlohmann_json PkgConfig::Zip PkgConfig::Nettle ${hdf5} z)
target_include_directories(circlet_formats SYSTEM PRIVATE ${Hdf5_INCLUDE_DIRS})
