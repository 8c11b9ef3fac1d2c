circlet_tests(USES recipes reports RUNS circlet-layout)

# The `fuzz` preset links the entry point with libFuzzer; elsewhere it is only compiled, with the tests.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(circlet-fuzzer fuzzer.cpp targets.cpp ../support/scratch.cpp ../support/torch_archive.cpp)
    target_link_libraries(circlet-fuzzer PRIVATE circlet_recipes circlet_reports)
    target_link_options(circlet-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
