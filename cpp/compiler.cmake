# Find a compiler that can build the core, or say how to get one.

set(remedy
  "Install GCC 11 or Clang 14, or a later one, and try again:\n"
  "    Debian, Ubuntu:  apt install g++\n"
  "    Fedora, RHEL:    dnf install gcc-c++\n"
  "    macOS:           xcode-select --install\n"
  "    Windows:         use WSL\n"
  "To choose among several, set CXX.")

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
  message(FATAL_ERROR "certboost needs a C++20 compiler, and none was found. " ${remedy})
endif()
enable_language(CXX)

if(MSVC
   OR (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
   OR (CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR "certboost cannot be built with ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}. " ${remedy})
endif()
