# Builds the Java that is run before a boot snapshot is saved and by `ibrik prepare`, as a class
# directory and as a jar. The VM finds both beside libjvm.so.
set(training_sources "${PROJECT_SOURCE_DIR}/src/jdk/snapshot_training")
set(training "${PROJECT_BINARY_DIR}/lib/ibrik/training")
file(GLOB training_classes CONFIGURE_DEPENDS "${training_sources}/*.java")
add_custom_command(
    OUTPUT "${training}.jar"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${training}"
    COMMAND "${JAVAC}" --release 17 -Xlint:all -Werror -d "${training}" ${training_classes}
    COMMAND "${JDK_HOME}/bin/jar" --create --file "${training}.jar"
            --manifest "${training_sources}/manifest.txt" -C "${training}" .
    DEPENDS ${training_classes} "${training_sources}/manifest.txt"
    COMMENT "Building the snapshot's training"
    VERBATIM)
add_custom_target(training DEPENDS "${training}.jar")
add_dependencies(jvm training)

install(DIRECTORY "${training}" DESTINATION lib/ibrik)
install(FILES "${training}.jar" DESTINATION lib/ibrik)
