# Compiles through ccache when it is installed. Paths are made relative, so that checkouts in
# different directories share their results.
find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_C_COMPILER_LAUNCHER
        env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
    add_compile_options("-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.")
endif()
