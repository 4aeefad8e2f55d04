/* fields.c - reading and writing fields from native code. */
#include "jni/table.h"
#include "runtime/objects.h"

/* A static field ignores `object`. */
static void *field_address(jobject object, const Field *field)
{
    Ref holder = field->access & ACC_STATIC ? field->owner->mirror : jni_ref(object);
    return ref_address(holder) + field->offset;
}

static Slot get_field(JNIEnv *env, jobject object, jfieldID id, JavaType type)
{
    JNI_ENTER(env);
    Slot value = value_load(field_address(object, jni_field(id)), type);
    return jni_result(self, type, value);
}

static void set_field(JNIEnv *env, jobject object, jfieldID id, JavaType type, Slot value)
{
    JNI_ENTER(env);
    const Field *field = jni_field(id);
    if (type == TYPE_REFERENCE)
        value = slot_of_ref(jni_ref(value.pointer));
    value_store(field_address(object, field), type, value);
    if (field->access & ACC_VOLATILE)
        FULL_FENCE();
}

#define DEFINE_ACCESSORS(Name, type, java_type, member)                                \
    static type Get##Name##Field(JNIEnv *env, jobject object, jfieldID id)             \
    {                                                                                  \
        return (type)get_field(env, object, id, java_type).member;                     \
    }                                                                                  \
    static void Set##Name##Field(JNIEnv *env, jobject object, jfieldID id, type value) \
    {                                                                                  \
        set_field(env, object, id, java_type, (Slot){.member = value});                \
    }

JNI_PRIMITIVES(DEFINE_ACCESSORS)
DEFINE_ACCESSORS(Object, jobject, TYPE_REFERENCE, pointer)

#define INSTALL_ACCESSORS(Name, ...)                                            \
    table->Get##Name##Field = table->GetStatic##Name##Field = Get##Name##Field; \
    table->Set##Name##Field = table->SetStatic##Name##Field = Set##Name##Field;

void jni_install_fields(JniTable *table)
{
    JNI_PRIMITIVES(INSTALL_ACCESSORS)
    INSTALL_ACCESSORS(Object)
}
