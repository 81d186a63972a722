cmake_minimum_required(VERSION 3.20)
project(squares C)

find_package(OpenCL REQUIRED)

add_executable(squares ../squares.c)
target_link_libraries(squares OpenCL::OpenCL)

enable_testing()
add_test(NAME squares COMMAND squares)
