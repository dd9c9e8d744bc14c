cmake_minimum_required(VERSION 3.22)
project(leaklab LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(LEAKLAB_TESTS "Know the targets of the model's unit tests and the broken twins" OFF)

add_subdirectory(hardware/model)
if(LEAKLAB_TESTS)
  add_subdirectory(tests/model EXCLUDE_FROM_ALL)
endif()

# Sources that are compiled on the user's machine, into the user's cache folder.
install(DIRECTORY experiments defenses hardware infra DESTINATION leaklab_data)
