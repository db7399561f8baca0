cmake_minimum_required(VERSION 3.20)
project(shadelift_examples LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(shadelift 0.1 REQUIRED)

add_executable(translate translate.cpp)
target_link_libraries(translate PRIVATE shadelift::shadelift)

add_executable(emulator emulator.cpp)
target_link_libraries(emulator PRIVATE shadelift::static)
