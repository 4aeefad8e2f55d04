# shellcheck shell=bash
# Finds and installs a JDK of each supported release. Sourced by setup.sh.

read -ra jdk_releases < <(sed -n 's/^#define SUPPORTED_RELEASES "\(.*\)"$/\1/p' \
    "${root:?}/src/base/jdk_release.h")
jdk_cache=${XDG_CACHE_HOME:-${HOME-}/.cache}/ibrik-jdks

# is_jdk HOME RELEASE
is_jdk() {
    [[ -x $1/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$2[.\"-]" "$1/release"
}

# installed_jdk RELEASE: prints its home, or fails. A conda prefix has the JDK in lib/jvm.
installed_jdk() {
    local javac home
    javac=$(readlink -f "$(command -v javac)") || true
    for home in "${JAVA_HOME-}" "${javac%/bin/javac}" /usr/lib/jvm/* "$jdk_cache"/*/lib/jvm \
        /opt/* /opt/*/lib/jvm "${HOME-}"/.jdks/* "${HOME-}"/.sdkman/candidates/java/*; do
        if is_jdk "$home" "$1"; then
            readlink -f "$home"
            return
        fi
    done
    return 1
}

distribution_offers() {
    command -v apt-get >/dev/null || return
    refresh_packages
    apt-cache policy "$1" | grep -E '^ +[0-9*].* [0-9]+$' >/dev/null
}

install_from_conda_forge() {
    local conda
    if ! conda=$(command -v micromamba || command -v conda); then
        echo "dev: this system has no package of JDK $1. Install one under /usr/lib/jvm or /opt," \
            "or install micromamba or conda, with which ./dev gets it from conda-forge." >&2
        exit 1
    fi
    echo "dev: installing openjdk=$1 from conda-forge in $jdk_cache/$1" >&2
    mkdir -p "$jdk_cache"
    rm -rf "${jdk_cache:?}/$1" # What an interrupted installation left.
    quietly "$conda" create -y -p "$jdk_cache/$1" --override-channels -c conda-forge "openjdk=$1"
}

# need_jdk RELEASE
need_jdk() {
    installed_jdk "$1" >/dev/null && return
    if distribution_offers "openjdk-$1-jdk-headless"; then
        install_packages "openjdk-$1-jdk-headless"
    else
        install_from_conda_forge "$1"
    fi
    installed_jdk "$1" >/dev/null || {
        echo "dev: JDK $1 is still missing after its installation" >&2
        exit 1
    }
}

need_every_jdk() {
    local release
    for release in "${jdk_releases[@]}"; do
        need_jdk "$release"
    done
}

# Prints RELEASE=HOME for each supported release, oldest first. A missing one has no home.
list_jdks() {
    local release
    for release in "${jdk_releases[@]}"; do
        echo "$release=$(installed_jdk "$release")"
    done
}

# Makes JAVA_HOME name the JDK to build and run with: the user's choice, or else the oldest that is
# installed. IBRIK_JDK would override what the tests choose.
setup_jdk() {
    export JAVA_HOME=${IBRIK_JDK:-${JAVA_HOME-}}
    unset IBRIK_JDK
    [[ -z $JAVA_HOME ]] || return 0
    local release
    for release in "${jdk_releases[@]}"; do
        JAVA_HOME=$(installed_jdk "$release") && return
    done
    need_jdk "${jdk_releases[0]}"
    JAVA_HOME=$(installed_jdk "${jdk_releases[0]}")
}
