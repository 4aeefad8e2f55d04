/* jimage_unpack.h - undoes `jlink --compress` for one class.
 *
 * A packed resource starts with a header that names its method, and the result may be packed in
 * turn. "zip" is a zlib stream. "compact-cp" is a class file whose constant pool has had its texts
 * moved to the image's table of strings.
 */
#pragma once

#include "base/arena.h"

/* Replaces `resource` by its plain form, in the arena. False if it is damaged, or if its method is
 * another. */
MUST_USE bool jimage_unpack(Arena *arena, Bytes strings, Bytes *resource);
