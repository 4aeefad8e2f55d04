/* crossing.S - the driver that runs the interpreter and compiled code in turn.
 * See interp/crossing.h and convention.h; crossing_layout.c checks the numbers. */
#include "arch/x64/crossing_layout.h"
#include "arch/x64/routines.h"

        .intel_syntax noprefix
        .text

.macro label name
        .globl \name
        .hidden \name
\name:
.endm

/* Slot arch_run_java(Thread *self, Slot *fp, uintptr_t ip) */
        .type arch_run_java, @function
label arch_run_java
        .cfi_startproc
.irp register, rbp, rbx, r12, r13, r14, r15
        push \register
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \register, 0
.endr
        push qword ptr [rdi + THREAD_C_STACK]
        .cfi_adjust_cfa_offset 8
        mov r15, rdi
        mov r14, [rip + heap_base]
        mov [r15 + THREAD_C_STACK], rsp

/* Each way into the interpreter has its own copy, so that the branches are predicted apart. */
.macro interpret
        mov rdi, r15
        call interp_run
        test al, EXIT_KIND_MASK
        jz .Lcall_compiled
        test al, EXIT_LEAVES_ABRUPTLY_OR_TO_C
        jnz .Lleave
        lea rsp, [rax - EXIT_RETURN]
        mov rax, rdx
        pop rbp
        ret
.endm

.Linterpret:
        interpret

.Lleave:
        test al, EXIT_RETURN
        jnz .Lleave_to_c
        lea rsp, [rax - EXIT_THROW]
        pop rbp
        jmp x64_unwind

        .p2align 4
.Lcall_compiled:
        mov rbp, rax
        mov rsp, rdx
        mov r9, [rbp + ADAPTER_SOURCE_OFFSET]
        mov rdi, [r9]
        mov rsi, [r9 - 8]
        mov rdx, [r9 - 16]
        mov rcx, [r9 - 24]
        mov r8, [r9 - 32]
        mov r9, [r9 - 40]
        mov rax, [rbp + ADAPTER_METHOD_OFFSET]
        call [rbp + ADAPTER_ENTRY_OFFSET]
label x64_return_to_interp
        mov rsi, [rbp]
        mov rdx, [rbp + 8]
        mov rsp, [r15 + THREAD_C_STACK]
        movsx rcx, word ptr [rdx + CALL_RESULT_FROM_END]
        mov [rsi + rcx * 8], rax
        interpret

        .p2align 4
label x64_interpret
        push rbp
        mov rbp, rsp
        mov eax, eax
        push rax
.irp register, rdi, rsi, rdx, rcx, r8, r9
        push \register
.endr
        mov rsp, [r15 + THREAD_C_STACK]
        mov rsi, rbp
        test byte ptr [rax + METHOD_ACCESS + 1], ACCESS_NATIVE >> 8
        jnz .Lnative
.Linterpret_call:
        lea rdx, [rip + interp_stubs + STUB_FROM_COMPILED]
        interpret

.Lnative:
        movzx ecx, byte ptr [rax + METHOD_CALL_KIND]
        sub ecx, KIND_NATIVE
        cmp ecx, KIND_LEAF - KIND_NATIVE
        ja .Linterpret_call
        mov rdi, r15
        call call_native_from_compiled
        leave
        cmp dword ptr [r15 + THREAD_EXCEPTION], 0
        jne x64_unwind
        ret

label x64_throw_to_interp
        mov rsp, [r15 + THREAD_C_STACK]
        mov rsi, rbp
        lea rdx, [rip + interp_stubs + STUB_UNWIND]
        jmp .Linterpret

label x64_resume
        mov rsp, [r15 + THREAD_C_STACK]
        mov rsi, rax
        jmp .Linterpret

.Lleave_to_c:
        mov rax, rdx
        pop qword ptr [r15 + THREAD_C_STACK]
        .cfi_adjust_cfa_offset -8
.irp register, r15, r14, r13, r12, rbx, rbp
        pop \register
        .cfi_adjust_cfa_offset -8
.endr
        ret
        .cfi_endproc
        .size arch_run_java, . - arch_run_java

        .section .note.GNU-stack, "", @progbits
