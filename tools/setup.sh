# shellcheck shell=bash
# Installs what each command of ./dev needs. Sourced by it, with $root set.

# shellcheck source=tools/jdks.sh
. "${root:?}/tools/jdks.sh"

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

apt_get() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    quietly "${apt[@]}" "$@"
}

# One unreachable source fails the update, although the others may have all that is needed.
refresh_packages() {
    [[ ${packages_are_fresh-} ]] || apt_get update || true
    packages_are_fresh=yes
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: please install your system's equivalents of these Debian packages: $*" >&2
        exit 1
    fi
    echo "dev: installing $*" >&2
    refresh_packages
    apt_get install -y --no-install-recommends "$@"
}

has() {
    case $1 in
    /*) [[ -e $1 ]] ;;
    *.h) [[ -e /usr/include/$1 ]] || compgen -G "/usr/include/*-linux-*/$1" >/dev/null ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

# need THING=PACKAGE...: installs the package of each missing file, header or command.
need() {
    local pair missing=()
    for pair; do
        has "${pair%=*}" || missing+=("${pair#*=}")
    done
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

setup_for_build() {
    need cc=gcc objdump=binutils stdio.h=libc6-dev cmake=cmake ninja=ninja-build \
        ffi.h=libffi-dev xxhash.h=libxxhash-dev zlib.h=zlib1g-dev
    setup_jdk
}

setup_for_tests() {
    setup_for_build
    need python3=python3 cmocka.h=libcmocka-dev Zydis/Zydis.h=libzydis-dev \
        /usr/share/java/asm.jar=libasm-java /usr/bin/time=time
}

setup_for_apps() {
    local missing
    missing=$(python3 "${root:?}/tests/apps/apps" missing)
    # shellcheck disable=SC2086 # One package per word.
    [[ -z $missing ]] || install_packages $missing
}

# Sets SPARK_HOME, unless the user has. Only pyspark's jars and scripts are used, not its Python.
need_spark() {
    [[ -z ${SPARK_HOME-} ]] || return 0
    local prefix=${jdk_cache%/*}/ibrik-spark conda
    export SPARK_HOME=$prefix/pyspark
    [[ ! -x $SPARK_HOME/bin/spark-submit ]] || return 0
    if ! conda=$(command -v micromamba); then
        echo "dev: set SPARK_HOME to a Spark 4, or install micromamba to get conda-forge's" >&2
        exit 1
    fi
    echo "dev: installing pyspark from conda-forge in $prefix" >&2
    quietly "$conda" create -y -p "$prefix" --override-channels -c conda-forge --no-deps pyspark=4.1
}

# setup_for_integration SUITES...: installs only what those need.
setup_for_integration() {
    local suite
    for suite; do
        case $suite in
        integration) setup_for_integration packages spark scripts zookeeper coverage page ;;
        packages) need git=git ;;
        spark) need_spark ;;
        scripts)
            setup_for_apps
            need gradle=gradle /usr/share/tomcat10/skel=tomcat10-user
            ;;
        soak | endurance) need /usr/share/tomcat10/skel=tomcat10-user ;;
        zookeeper) need /usr/share/zookeeper=zookeeper ;;
        coverage) need /usr/share/java/org.jacoco.agent.jar=libjacoco-java ;;
        page) need chromium=chromium ;;
        esac
    done
}

setup_for_lint() {
    setup_for_tests
    setup_for_apps # Their Java sources compile against the programs' libraries.
    need clang-format=clang-format clang-tidy=clang-tidy shellcheck=shellcheck \
        flake8=flake8 mypy=mypy node=nodejs /usr/share/java/zookeeper.jar=libzookeeper-java \
        /usr/share/java/org.jacoco.core.jar=libjacoco-java
    need_jdk "${jdk_releases[-1]}" # Only its javac reads every case.
}
