/* foreign_crossing.S - C calls to and from a ForeignRegisters. foreign.c checks the numbers. */
#include "arch/x64/foreign_crossing.h"

        .intel_syntax noprefix
        .text

.macro function name
        .p2align 4
        .globl \name
        .hidden \name
        .type \name, @function
\name:
.endm

function x64_upcall
        .cfi_startproc
        sub rsp, REGISTERS_SIZE
        .cfi_adjust_cfa_offset REGISTERS_SIZE
        mov [rsp + 8 * 1], rcx
        mov [rsp + 8 * 2], rdx
        mov [rsp + 8 * 6], rsi
        mov [rsp + 8 * 7], rdi
        mov [rsp + 8 * 8], r8
        mov [rsp + 8 * 9], r9
.irp number, 0, 1, 2, 3, 4, 5, 6, 7
        movq [rsp + REGISTERS_VECTORS + 8 * \number], xmm\number
.endr
        lea rax, [rsp + REGISTERS_SIZE + 8]
        mov [rsp + REGISTERS_STACK], rax

        mov rdi, r10
        mov rsi, rsp
        call [r10]

        mov rax, [rsp]
        mov rdx, [rsp + 8 * 2]
        movq xmm0, [rsp + REGISTERS_VECTORS]
        movq xmm1, [rsp + REGISTERS_VECTORS + 8]
        add rsp, REGISTERS_SIZE
        .cfi_adjust_cfa_offset -REGISTERS_SIZE
        ret
        .cfi_endproc
        .size x64_upcall, . - x64_upcall

function x64_call_for_registers
        .cfi_startproc
        push rcx
        .cfi_adjust_cfa_offset 8
        call x64_native_call
        pop rcx
        .cfi_adjust_cfa_offset -8
        mov [rcx], rax
        mov [rcx + 8 * 2], rdx
        movq [rcx + REGISTERS_VECTORS], xmm0
        movq [rcx + REGISTERS_VECTORS + 8], xmm1
        ret
        .cfi_endproc
        .size x64_call_for_registers, . - x64_call_for_registers

        .section .note.GNU-stack, "", @progbits
