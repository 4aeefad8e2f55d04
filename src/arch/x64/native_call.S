/* native_call.S - see native_call.h. */
        .intel_syntax noprefix

#define FLOATS (6 * 8)
#define STACK (FLOATS + 8 * 8)

        .text
        .p2align 4
        .globl  x64_native_call
        .hidden x64_native_call
        .type   x64_native_call, @function
x64_native_call:
        .cfi_startproc
        push    rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        mov     rbp, rsp
        .cfi_def_cfa_register rbp
        mov     r11, rdi
        mov     r10, rsi

        test    rdx, rdx
        jz      2f
        test    dl, 1
        jz      1f
        push    rax                     /* keeps the stack 16-aligned at the call */
1:      push    qword ptr [r10 + STACK + 8 * rdx - 8]
        dec     rdx
        jnz     1b

2:      mov     rdi, [r10]
        mov     rsi, [r10 + 8]
        mov     rdx, [r10 + 16]
        mov     rcx, [r10 + 24]
        mov     r8, [r10 + 32]
        mov     r9, [r10 + 40]
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        movq    xmm\n, qword ptr [r10 + FLOATS + 8 * \n]
        .endr
        mov     eax, 8                  /* the vector registers in use, should the callee be variadic */
        call    r11
        leave
        .cfi_def_cfa rsp, 8
        ret
        .cfi_endproc
        .size   x64_native_call, . - x64_native_call

        .section .note.GNU-stack, "", @progbits
