circlet_precompiled(circlet_cli_headers
    HEADERS ${CIRCLET_COMMON_HEADERS} LINKS fmt::fmt OPTIONS ${CIRCLET_LIGHT_OPTIMIZATION})

circlet_glob(sources *.cpp)
add_executable(circlet-cli ${sources})
target_link_libraries(circlet-cli PRIVATE circlet_allocator circlet_recipes circlet_reports CLI11::CLI11)
target_compile_options(circlet-cli PRIVATE ${CIRCLET_LIGHT_OPTIMIZATION})
target_precompile_headers(circlet-cli REUSE_FROM circlet_cli_headers)
add_dependencies(circlet-cli circlet-layout)
