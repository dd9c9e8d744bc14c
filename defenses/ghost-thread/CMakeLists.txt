cmake_minimum_required(VERSION 3.16)
project(GhostThread VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "Cache noise from another core, against cache side channels")

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

# An unoptimised loop makes a fraction of the noise.
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(sources src/cores.c src/errors.c src/loader.c src/mailbox.c src/meter.c src/noise.c src/os.c
            src/pacer.c src/registry.c src/thread.c)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(ghost_thread_${kind} ${type} ${sources})
  add_library(GhostThread::${kind} ALIAS ghost_thread_${kind})
  set_target_properties(ghost_thread_${kind} PROPERTIES
    OUTPUT_NAME ghost_thread EXPORT_NAME ${kind} C_STANDARD 11 C_STANDARD_REQUIRED ON
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_options(ghost_thread_${kind} PRIVATE -Wall -Wextra)
  target_include_directories(ghost_thread_${kind} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(ghost_thread_${kind} PRIVATE Threads::Threads)
endforeach()

set_target_properties(ghost_thread_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# dlclose must not unmap code that a noise thread is running.
target_link_options(ghost_thread_shared PRIVATE LINKER:-z,nodelete)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/GhostThread)
install(TARGETS ghost_thread_static ghost_thread_shared EXPORT GhostThreadTargets)
install(FILES include/ghost_thread.h TYPE INCLUDE)
install(EXPORT GhostThreadTargets NAMESPACE GhostThread:: DESTINATION ${package_dir})
write_basic_package_version_file(GhostThreadConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/GhostThreadConfig.cmake ${PROJECT_BINARY_DIR}/GhostThreadConfigVersion.cmake
        DESTINATION ${package_dir})

# Paths relative to the .pc file stay right under `cmake --install --prefix`.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ghost-thread.pc.in ghost-thread.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ghost-thread.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
