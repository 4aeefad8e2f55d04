# Sets FFI_LINK and ZLIB_LINK. Every shared library costs start-up time, so an archive is taken
# whenever its code can go into libjvm.so.
function(prefer_archive result library symbol)
    find_library(${result}_ARCHIVE NAMES lib${library}_pic.a lib${library}.a)
    if(${result}_ARCHIVE AND NOT DEFINED ${result}_IS_PIC)
        execute_process(
            COMMAND "${CMAKE_C_COMPILER}" -shared -o /dev/null -u ${symbol} "${${result}_ARCHIVE}"
                    "-Wl,-z,text,-Bsymbolic,--version-script=${PROJECT_SOURCE_DIR}/cmake/libjvm.map"
            RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        string(COMPARE EQUAL "${failed}" 0 linked)
        set(${result}_IS_PIC ${linked} CACHE INTERNAL "")
    endif()
    if(${result}_IS_PIC)
        set(${result} "${${result}_ARCHIVE}" PARENT_SCOPE)
    else()
        set(${result} ${library} PARENT_SCOPE)
    endif()
endfunction()

prefer_archive(FFI_LINK ffi ffi_call)
prefer_archive(ZLIB_LINK z inflate)
