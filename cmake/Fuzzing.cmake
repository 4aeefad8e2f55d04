# The libFuzzer targets of tests/fuzz. They compile only the parts of the VM that they exercise.
file(GLOB fuzzed_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     src/base/*.c src/classfile/*.c src/verify/*.c src/vm/option*.c src/inspect/view_*.c)
add_library(fuzzed STATIC ${fuzzed_sources}
    src/cache/application.c src/cache/class_pack.c src/cache/directory.c src/cache/file.c
    src/cache/installation.c src/inspect/format.c src/inspect/jar.c src/inspect/nodes.c
    src/inspect/outline.c src/inspect/terminal.c src/link/jimage_unpack.c src/model/vm.c
    src/vm/machine.c src/vm/sizing.c src/vm/tuning_flags.c tests/fuzz/fuzzer.c)
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link -fno-sanitize-recover=all)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer)
target_link_libraries(fuzzed PUBLIC ${ZLIB_LINK} m)

# Options are the fuzzer's text, so they must not open real files or end the process.
set_property(SOURCE src/vm/option_sources.c src/vm/option_table.c APPEND PROPERTY
             COMPILE_DEFINITIONS fopen=fuzzer_fopen exit=fuzzer_exit)

add_custom_target(fuzzers)
file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/fuzz/*_fuzzer.c)
foreach(source IN LISTS fuzzer_sources)
    cmake_path(GET source STEM fuzzer)
    add_executable(${fuzzer} "${source}")
    target_link_libraries(${fuzzer} PRIVATE fuzzed)
    set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz)
    add_dependencies(fuzzers ${fuzzer})
endforeach()
target_sources(cache_fuzzer PRIVATE tests/fuzz/cache_classes.c tests/fuzz/cache_code.c)
