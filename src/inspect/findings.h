/* findings.h - what `ibrik check` has found, and its report, grouped by cause.
 *
 * Threads  Any thread may add. The report does not depend on the order in which they do.
 */
#pragma once

#include "base/lock.h"
#include "inspect/class_path.h"
#include "inspect/references.h"

/* Name, key in JSON, and heading. From OPTIONAL on they are notes, and leave the path sound. */
#define CAUSES(X)                                                                              \
    X(UNREADABLE, "unreadable", "Unreadable files")                                            \
    X(VERSION, "version", "Class-file versions that this JDK does not run")                    \
    X(MALFORMED, "malformed", "Malformed class files")                                         \
    X(VERIFICATION, "verification", "Verification errors")                                     \
    X(MISSING_CLASS, "missing-class", "Missing classes")                                       \
    X(MISSING_METHOD, "missing-method", "Missing methods")                                     \
    X(MISSING_FIELD, "missing-field", "Missing fields")                                        \
    X(UNIMPLEMENTED, "unimplemented", "Abstract methods that are not implemented")             \
    X(ACCESS, "illegal-access", "Illegal access")                                              \
    X(INCOMPATIBLE, "incompatible", "Incompatible changes, and other linkage errors")          \
    X(SHADOWED, "shadowed", "Classes shadowed by a different, earlier copy")                   \
    X(ABSENT, "absent", "Absent dependencies")                                                 \
    X(OPTIONAL, "optional", "Absent optional dependencies")                                    \
    X(OUTDATED, "outdated", "Abstract methods of the JDK that are not implemented")            \
    X(DUPLICATE, "duplicate", "Classes shadowed by an identical copy")                         \
    X(MISPLACED, "misplaced", "Class files whose path is not their name, which were left out") \
    X(UNLISTED, "missing-entry", "Missing files that a manifest's Class-Path names")

#define AS_ENUM(name, key, heading) CAUSE_##name,
typedef enum { CAUSES(AS_ENUM) CAUSE_COUNT } Cause;
#undef AS_ENUM

/* One class's encounter with one fault. Those with the same cause and subject are grouped. */
typedef struct {
    Cause cause;
    const char *subject;
    const char *class_name;   /* in internal form; NULL if no class is concerned */
    const char *source;       /* where that class lies */
    const char *missing;      /* of an absent dependency: the class that is wanted, or NULL */
    BadReference reference;   /* zero unless an instruction is at fault */
    const char *named_source; /* where reference.named lies, or NULL */
} Finding;

typedef struct {
    Mutex lock;
    Arena arena;
    VECTOR(Finding) all;
    uint32_t class_count;
    uint32_t dependent_count; /* classes that fail only through another that is reported */
    int64_t elapsed_ns;
} Findings;

/* Copies `subject` and `missing`. */
void findings_add(Findings *findings, Finding finding);

/* Prints the report on standard output, and returns whether the class path is sound. */
bool findings_report(Findings *findings, const ClassPath *path, bool as_json, bool in_full);
