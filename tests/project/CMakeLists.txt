# A user's project, which install.sh builds against an installation.
cmake_minimum_required(VERSION 3.13)
project(client C CXX)

find_package(llm 999 CONFIG QUIET)
if(llm_FOUND)
    message(FATAL_ERROR "version ${llm_VERSION} was taken for 999")
endif()
find_package(llm 0.1 CONFIG REQUIRED)

add_link_options(LINKER:--as-needed)

add_executable(client client.c)
target_link_libraries(client PRIVATE llm::llm)

add_executable(plain plain.cpp)
target_link_libraries(plain PRIVATE llm::llm)

add_executable(unhooked client.c)
target_link_libraries(unhooked PRIVATE llm::nohooks)
