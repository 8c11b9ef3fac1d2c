# HDF5's shared library loads curl and some forty others, which would slow every start.
find_library(HDF5_STATIC_LIBRARY NAMES libhdf5_serial.a libhdf5.a HINTS ${Hdf5_LIBRARY_DIRS} REQUIRED)

circlet_module(formats USES model
    LINKS flatbuffers::flatbuffers nlohmann_json::nlohmann_json PkgConfig::Zip PkgConfig::Nettle
          "${HDF5_STATIC_LIBRARY}" sz z ${CMAKE_DL_LIBS})
target_include_directories(circlet_formats SYSTEM PRIVATE ${Hdf5_INCLUDE_DIRS})
