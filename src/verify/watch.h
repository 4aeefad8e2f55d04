/* watch.h - the verifier, for tools: it shows its frames, and goes on after a method that fails. */
#pragma once

#include "verify/verify.h"

/* The types of some slots, valid during the call. */
typedef struct {
    const char **names;
    uint32_t count;
} VerifySlots;

typedef struct VerifyWatcher {
    void *context;

    /* Is given the frame before an instruction, perhaps again and again, without the unusable
     * locals at its end. Returns false to fail the method as too large to show. */
    bool (*reached)(void *context, const MethodInfo *method, uint32_t bci, VerifySlots locals,
                    VerifySlots stack);
    void (*failed)(void *context, const MethodInfo *method, const Error *error);
} VerifyWatcher;

void verify_watched(const ClassImage *image, const VerifyHost *host, const VerifyWatcher *watcher);
