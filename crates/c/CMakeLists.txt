# Builds libshadelift with cargo, and installs it with its header, its CMake package and its pkg-config file.
# `add_subdirectory` gives the same two targets as `find_package`.

cmake_minimum_required(VERSION 3.20)
get_filename_component(workspace "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
file(STRINGS "${workspace}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(shadelift VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/targets.cmake)

find_program(SHADELIFT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(SHADELIFT_PROFILE release CACHE STRING "The cargo profile")
set(SHADELIFT_CARGO_FLAGS --package shadelift-c CACHE STRING "What else `cargo build` is given")

string(REGEX REPLACE "^dev$" debug profile_folder "${SHADELIFT_PROFILE}")
set(built "${workspace}/target/${profile_folder}")
set(soname "${shadelift_shared_file}")
if(UNIX AND NOT APPLE)
  string(APPEND soname ".${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
endif()
set(shared "${CMAKE_CURRENT_BINARY_DIR}/${soname}")

add_custom_target(shadelift_cargo ALL
  COMMAND "${SHADELIFT_CARGO}" build --profile ${SHADELIFT_PROFILE} --target-dir target ${SHADELIFT_CARGO_FLAGS}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${shadelift_shared_file}" "${shared}"
  BYPRODUCTS "${shared}" "${built}/${shadelift_static_file}"
  WORKING_DIRECTORY "${workspace}"
  USES_TERMINAL VERBATIM)
shadelift_add_targets("${CMAKE_CURRENT_SOURCE_DIR}/include" "${built}" "${shared}" GLOBAL)
add_dependencies(shadelift::shadelift shadelift_cargo)
add_dependencies(shadelift::static shadelift_cargo)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/shadelift")
set(shared_folder "${CMAKE_INSTALL_LIBDIR}")
if(WIN32)
  set(shared_folder "${CMAKE_INSTALL_BINDIR}")
  install(FILES "${built}/${shadelift_import_file}" TYPE LIB)
endif()
configure_package_config_file(cmake/shadelift-config.cmake.in shadelift-config.cmake
  INSTALL_DESTINATION "${package_folder}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder)
write_basic_package_version_file(shadelift-config-version.cmake COMPATIBILITY SameMinorVersion)
file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM shadelift_system_libraries PREPEND -l OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/shadelift.pc.in shadelift.pc @ONLY)

install(FILES include/shadelift.h TYPE INCLUDE)
install(FILES "${built}/${shadelift_static_file}" TYPE LIB)
install(PROGRAMS "${shared}" DESTINATION "${shared_folder}")
if(NOT soname STREQUAL shadelift_shared_file)
  file(CREATE_LINK "${soname}" "${CMAKE_CURRENT_BINARY_DIR}/${shadelift_shared_file}" SYMBOLIC)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${shadelift_shared_file}" TYPE LIB)
endif()
install(FILES
  cmake/targets.cmake
  "${CMAKE_CURRENT_BINARY_DIR}/shadelift-config.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/shadelift-config-version.cmake"
  DESTINATION "${package_folder}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/shadelift.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
