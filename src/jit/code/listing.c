#include "jit/code/listing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "jit/code/cache.h"
#include "jit/code/site_format.h"
#include "model/vm.h"

static uintptr_t start_of(const CompiledMethod *code)
{
    return (uintptr_t)code_cache_base() + code->entry;
}

static int create_file(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (file < 0)
        fprintf(stderr, "ibrik: cannot write %s: %m\n", path);
    return file;
}

static void add_to_perf_map(const Compilation *compilation, const CompiledMethod *code)
{
    static bool opened;
    static int map;
    if (!opened) {
        AUTO_FREE char *path = text_format("/tmp/perf-%d.map", getpid());
        map = create_file(path);
        opened = true;
    }
    if (map >= 0)
        dprintf(map, "%" PRIxPTR " %x %s.%s%s#%u\n", start_of(code), code->size,
                compilation->method->owner->name, compilation->method->name,
                code->method ? "" : "@loop", code->id);
}

static void dump(const CompiledMethod *code)
{
    AUTO_FREE char *path = text_format("ibrik-%u.bin", code->id);
    int file = create_file(path);
    if (file < 0)
        return;
    if (write(file, (const void *)start_of(code), code->size) != code->size)
        fprintf(stderr, "ibrik: cannot write %s: %m\n", path);
    close(file);

    fprintf(stderr, "objdump -D -b binary -m i386:x86-64 -M intel --adjust-vma=%#" PRIxPTR " %s\n",
            start_of(code), path);
    for (const SiteIndex *index = code->sites; index < code->sites + code->site_count; index++) {
        Site site = site_read(code, index);
        Scope scope = scope_read(code, site.scope);
        fprintf(stderr, "  %" PRIxPTR "  %s  %s.%s@%u\n", start_of(code) + index->offset,
                site.kind == SITE_CALL ? "call" : deopt_reason_name(site.reason),
                scope.method->owner->name, scope.method->name, scope.bci);
    }
}

void listing_report(const Compilation *compilation, const CompiledMethod *code)
{
    if (options.perf_map)
        add_to_perf_map(compilation, code);
    if (compilation->dump)
        dump(code);
}
