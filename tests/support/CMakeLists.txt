circlet_glob(sources *.cpp)
add_library(circlet_test_support STATIC ${sources})
target_link_libraries(circlet_test_support PUBLIC circlet_base PRIVATE circlet_formats circlet_builder PkgConfig::Zstd)
target_include_directories(circlet_test_support SYSTEM PRIVATE ${Hdf5_INCLUDE_DIRS})
circlet_test_target(circlet_test_support)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS "CIRCLET_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
                                                 SKIP_PRECOMPILE_HEADERS ON)
