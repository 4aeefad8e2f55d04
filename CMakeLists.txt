cmake_minimum_required(VERSION 3.22)
project(Ibrik VERSION 0.1.0 LANGUAGES C ASM)

include(CheckCCompilerFlag)
include(CMakeDependentOption)
include(cmake/Ccache.cmake)
include(cmake/Jdk.cmake)
include(cmake/Libraries.cmake)

cmake_dependent_option(IBRIK_JIT "Build the optimizing compiler" ON
                       "CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64" OFF)
option(IBRIK_CHECKS "Check assertions, and the compiler's graph after each pass" OFF)
option(IBRIK_FUZZ "Define the libFuzzer targets; needs clang and IBRIK_SANITIZE" OFF)
set(IBRIK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(IBRIK_SANITIZE MATCHES "^(ON|1)$")
    set(IBRIK_SANITIZE address,undefined)
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Java's arithmetic wraps and is never fused; the heap is read through many types.
add_compile_options(
    -O2 -g -Wall -Wextra -Werror
    "$<$<COMPILE_LANGUAGE:C>:-std=gnu17;-fwrapv;-ffp-contract=off;-fno-strict-aliasing>"
    "$<$<COMPILE_LANGUAGE:C>:-fvisibility=hidden;-fno-plt;-ftls-model=initial-exec>"
    "$<$<COMPILE_LANGUAGE:C>:-ffunction-sections;-fdata-sections;-fno-math-errno>")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-march=x86-64-v2)
endif()
add_compile_definitions(
    _GNU_SOURCE XXH_INLINE_ALL
    IBRIK_JIT=$<BOOL:${IBRIK_JIT}> IBRIK_CHECKS=$<BOOL:${IBRIK_CHECKS}>
    IBRIK_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--build-id,--as-needed,--gc-sections,-O1,-z,noexecstack)
include_directories(src)
include_directories(SYSTEM ${JDK_INCLUDE_DIRS})
if(IBRIK_SANITIZE)
    add_compile_options(-fsanitize=${IBRIK_SANITIZE} -fno-omit-frame-pointer)
    add_compile_definitions(IBRIK_SANITIZED)
    add_link_options(-fsanitize=${IBRIK_SANITIZE})
endif()

# The VM

file(GLOB_RECURSE vm_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.c src/*.S)
list(FILTER vm_sources EXCLUDE REGEX "^src/launcher/")
if(IBRIK_JIT)
    list(FILTER vm_sources EXCLUDE REGEX "^src/arch/portable/")
else()
    list(FILTER vm_sources EXCLUDE REGEX "^src/(jit|arch/x64)/")
endif()

# Keeps one indirect jump per bytecode handler, and nothing else in its way.
file(GLOB loop_sources CONFIGURE_DEPENDS src/interp/loop*.c)
foreach(flag -fno-gcse -fno-crossjumping -fno-tree-vectorize -fcf-protection=none
             -fno-stack-protector)
    string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
    check_c_compiler_flag("-Werror ${flag}" ${supported})
    if(${supported})
        set_property(SOURCE ${loop_sources} APPEND PROPERTY COMPILE_OPTIONS ${flag})
    endif()
endforeach()

set_source_files_properties(src/trace/output.c PROPERTIES
    COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/src"
    OBJECT_DEPENDS "${PROJECT_SOURCE_DIR}/src/trace/page.html;${PROJECT_SOURCE_DIR}/src/trace/page.js")

add_library(vm_objects OBJECT ${vm_sources})
set(vm_libraries ${FFI_LINK} ${ZLIB_LINK} m)

# The JDK's own libraries bind to whichever loaded library has this SONAME and symbol version.
set(exports "${PROJECT_SOURCE_DIR}/cmake/libjvm.map")
add_library(jvm SHARED $<TARGET_OBJECTS:vm_objects>)
target_link_libraries(jvm PRIVATE ${vm_libraries})
target_link_options(jvm PRIVATE LINKER:-Bsymbolic "LINKER:--version-script=${exports}")
if(NOT IBRIK_SANITIZE) # clang leaves a sanitizer's runtime to the executable.
    target_link_options(jvm PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(jvm PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/ibrik LINK_DEPENDS "${exports}")

include(cmake/Training.cmake)

# The launcher finds the VM at ../lib/ibrik, in the build tree and when installed.

file(GLOB launcher_sources CONFIGURE_DEPENDS src/launcher/*.c)
add_executable(ibrik ${launcher_sources} src/base/hash.c)
target_link_libraries(ibrik PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ibrik PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

install(TARGETS ibrik DESTINATION bin)
install(TARGETS jvm DESTINATION lib/ibrik)
include(cmake/Packaging.cmake)

# Unit tests link an archive, so that each pulls in only what it uses.

add_library(vm_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:vm_objects>)
target_link_libraries(vm_archive INTERFACE ${vm_libraries})

enable_testing()
add_custom_target(unit-tests)
file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
foreach(source IN LISTS test_sources)
    cmake_path(GET source STEM test)
    if(NOT IBRIK_JIT AND test MATCHES "^(jit|x64)_")
        continue()
    endif()
    add_executable(${test} EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${test} PRIVATE vm_archive cmocka $<$<BOOL:${IBRIK_JIT}>:Zydis>)
    set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_test(NAME ${test} COMMAND ${test} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${test} PROPERTIES TIMEOUT 120 ENVIRONMENT "JAVA_HOME=${JDK_HOME}")
    add_dependencies(unit-tests ${test})
endforeach()

if(IBRIK_FUZZ)
    include(cmake/Fuzzing.cmake)
endif()
