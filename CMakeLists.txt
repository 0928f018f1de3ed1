cmake_minimum_required(VERSION 3.21)
project(certboost LANGUAGES NONE)

option(CERTBOOST_WERROR "Treat compiler warnings as errors" OFF)
set(CERTBOOST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cpp/compiler.cmake)
find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Only the bindings see Python's headers.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM engine_sources ${binding_sources})

add_library(engine OBJECT ${engine_sources})
set_target_properties(engine PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_features(engine PUBLIC cxx_std_20)
target_include_directories(engine PUBLIC cpp)
target_link_libraries(engine PUBLIC Threads::Threads)
# A fused multiply-add rounds once where other processors round twice, so models would differ.
# Nothing reads errno or floating-point flags, and ignoring them changes no value.
target_compile_options(engine PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_compile_options(engine PUBLIC -Wall -Wextra -Wno-psabi $<$<BOOL:${CERTBOOST_WERROR}>:-Werror>)

if(CERTBOOST_SANITIZE)
  target_compile_options(engine PUBLIC -fsanitize=${CERTBOOST_SANITIZE} -fno-sanitize-recover=all)
  # The tests' tables are small, so optimising would take far longer than it saves.
  target_compile_options(engine PUBLIC -O0 -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(engine PUBLIC -fsanitize=${CERTBOOST_SANITIZE})
  set(keep_symbols NOSTRIP)
endif()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${keep_symbols} ${binding_sources})
target_link_libraries(_core PRIVATE engine)
install(TARGETS _core LIBRARY DESTINATION certboost)
