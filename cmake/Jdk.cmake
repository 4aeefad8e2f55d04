# Finds jni.h. Sets JDK_HOME and JDK_INCLUDE_DIRS. The JDK that Ibrik runs on is chosen at run
# time, and need not be this one.
find_program(JAVAC javac HINTS ENV IBRIK_JDK ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
file(REAL_PATH "${JAVAC}" javac)
cmake_path(GET javac PARENT_PATH jdk_bin)
cmake_path(GET jdk_bin PARENT_PATH JDK_HOME)
if(NOT EXISTS "${JDK_HOME}/include/jni.h")
    message(FATAL_ERROR "${JDK_HOME} has no include/jni.h: set JAVA_HOME to a JDK")
endif()
set(JDK_INCLUDE_DIRS "${JDK_HOME}/include" "${JDK_HOME}/include/linux")
