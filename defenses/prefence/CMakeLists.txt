cmake_minimum_required(VERSION 3.22)
project(Prefence VERSION 1.0 LANGUAGES C)
include(GNUInstallDirs)

add_library(prefence src/scope.c src/errors.c)
target_include_directories(prefence PUBLIC include)
set_target_properties(prefence PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(prefence-run tools/prefence_run.c)
target_link_libraries(prefence-run PRIVATE prefence)
add_library(prefence-openssl MODULE tools/openssl.c)
target_link_libraries(prefence-openssl PRIVATE prefence ${CMAKE_DL_LIBS})

install(TARGETS prefence prefence-run prefence-openssl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES include/prefence.h TYPE INCLUDE)
