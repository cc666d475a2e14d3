cmake_minimum_required(VERSION 3.21)
project(prune C)

find_package(refprune REQUIRED)

add_executable(prune prune.c)
target_link_libraries(prune PRIVATE refprune::refprune)

add_executable(prune-static prune.c)
target_link_libraries(prune-static PRIVATE refprune::static)
