/* jar.h - reading a jar: a zip file, perhaps with a script or a jmod's header in front.
 *
 * Threads  Any thread, once the jar is open.
 */
#pragma once

#include "base/os.h"
#include "base/vector.h"

typedef struct {
    const char *name;
    uint64_t header, packed_size, size;
    uint16_t method;
    uint32_t release; /* of an entry that stands in from META-INF/versions; otherwise zero */
} JarEntry;

typedef struct {
    MappedFile file;
    VECTOR(JarEntry) entries; /* sorted by name, and no two alike */
    const char *manifest;     /* its main section, with no line continued; empty if it has none */
} Jar;

/* Opens the jar as that Java release sees it: if it is multi-release, a name also stands for its
 * newest fitting version. All but the file's mapping lies in the arena. */
MUST_USE bool jar_open(Jar *jar, Arena *arena, const char *path, uint32_t release, Error *error);
void jar_close(Jar *jar);

/* These return NULL if there is no such entry or attribute. */
const JarEntry *jar_find(const Jar *jar, const char *name);
char *jar_attribute(const Jar *jar, Arena *arena, const char *name);

/* The bytes lie in the arena or in the mapping. */
MUST_USE bool jar_read(const Jar *jar, const JarEntry *entry, Arena *arena, Bytes *bytes,
                       Error *error);
