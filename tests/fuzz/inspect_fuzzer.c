/* A class file is shown in each view of `ibrik inspect`, which goes on past faults. */
#include "fuzzer.h"

#include "inspect/outline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Outline outline;
    outline_read(&outline, (Bytes){data, size});
    CHECK(outline.examination.image || outline.fault.kind != ERROR_NONE);
    CHECK((size_t)outline.fault_offset + outline.fault_size <= size);
    node_add_text(&outline, outline.root, "source", "input");
    outline_print(&outline);
    outline_print_bytes(&outline);
    outline_write_json(&outline, true);
    arena_release(&outline.arena);
    return 0;
}
