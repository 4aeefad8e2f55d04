# What is installed beside the programs, and the packages that `./dev package` makes of it all.
set(manual "${PROJECT_BINARY_DIR}/ibrik.1.gz")
add_custom_command(
    OUTPUT "${manual}"
    COMMAND gzip -9n < "${PROJECT_SOURCE_DIR}/docs/ibrik.1" > "${manual}"
    DEPENDS docs/ibrik.1
    VERBATIM)
add_custom_target(manual ALL DEPENDS "${manual}")

install(FILES "${manual}" DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME ibrik)
install(FILES README.md DESTINATION share/doc/ibrik)
install(DIRECTORY docs examples DESTINATION share/doc/ibrik PATTERN "*.1" EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ibrik)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Java virtual machine for an installed OpenJDK")
set(CPACK_PACKAGE_DESCRIPTION
    "Ibrik runs the class library of OpenJDK 17, 21 or 25, and takes the same\narguments as java.")
set(CPACK_PACKAGE_CONTACT "The Ibrik project")
set(CPACK_PACKAGE_FILE_NAME "ibrik-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION java)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/packaging/postinst")
# Only recommended, since the JDK may as well be one that no package installed.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "openjdk-17-jdk-headless | openjdk-21-jdk-headless | openjdk-25-jdk-headless")
include(CPack)
