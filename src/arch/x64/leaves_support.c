#include "arch/x64/leaves_support.h"

#include <sys/platform/x86.h>

uint32_t x64_extensions_found;

#define HAS(extension) CPU_FEATURE_ACTIVE(extension)

static uint32_t ask_c_library(void)
{
    bool aes = HAS(AES) && HAS(PCLMULQDQ), avx2 = HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2);
    bool avx512 = aes && avx2 && HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512VL) &&
                  HAS(AVX512_VBMI) && HAS(VAES) && HAS(VPCLMULQDQ);
    return aes * HAS_AES | HAS(SHA) * HAS_SHA | avx2 * HAS_AVX2 |
           (HAS(ADX) && HAS(BMI2)) * HAS_ADX | avx512 * HAS_AVX512;
}

uint32_t x64_find_extensions(void)
{
    const uint32_t asked = UINT32_C(1) << 31;
    if (!LOAD_RELAXED(&x64_extensions_found))
        STORE_RELAXED(&x64_extensions_found, ask_c_library() | asked);
    return LOAD_RELAXED(&x64_extensions_found);
}

uint32_t library_field_find(LibraryField *field, Ref object)
{
    const Class *cls = object_class(object);
    while (cls && strcmp(cls->name, field->owner) != 0)
        cls = cls->super;
    const Field *found = cls ? class_declared_field(cls, field->name, field->descriptor) : NULL;
    if (!found)
        return 0;
    STORE_RELAXED(&field->offset, found->offset);
    return found->offset;
}
