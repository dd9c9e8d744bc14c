cmake_minimum_required(VERSION 3.22)
project(Catalyst VERSION 1.0 LANGUAGES C)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_library(catalyst src/catalyst.c src/swap.c)
target_include_directories(catalyst PUBLIC include)
target_link_libraries(catalyst PRIVATE Threads::Threads)
set_target_properties(catalyst PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(catalyst-run tools/catalyst_run.c tools/resctrl.c)

add_executable(catalyst-xen xen/catalyst_xen.c xen/hypercall.c)
target_include_directories(catalyst-xen PRIVATE include)

install(TARGETS catalyst catalyst-run catalyst-xen)
install(FILES include/catalyst.h TYPE INCLUDE)
