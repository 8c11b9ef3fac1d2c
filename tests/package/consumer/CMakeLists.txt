# A project outside Circlet's build, which uses an installed Circlet.
cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)

find_package(Circlet 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE Circlet::Circlet)
