# A project outside Circlet's build, which uses an installed Circlet.
cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

find_package(Circlet 0.1 REQUIRED)
# consumer.cpp was written against release 0.1.0, and stays as it is.
foreach(program consumer steps)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE Circlet::Circlet)
endforeach()
