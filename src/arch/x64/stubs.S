/* stubs.S - the ways out of compiled code: to C, to a handler, and back to the interpreter.
 * See routines.h and convention.h. */
#include "arch/x64/crossing_layout.h"
#include "arch/x64/routines.h"

        .intel_syntax noprefix
        .text

.macro stub name
        .globl \name
        .hidden \name
        .type \name, @function
        .p2align 4
\name:
.endm

/* Applies a move to each register that code may allocate, and its place in the save area. */
.macro each_register move
        .set .Lat, 0
.irp register, rax, rcx, rdx, rbx, none, none, rsi, rdi, r8, r9, r10, r11, r12, r13, none, none
.ifnc \register, none
        \move mov, \register
.endif
        .set .Lat, .Lat + 8
.endr
.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
        \move movq, xmm\number
        .set .Lat, .Lat + 8
.endr
.endm

.macro save instruction, register
        \instruction [rsp + .Lat], \register
.endm

.macro restore instruction, register
        \instruction \register, [rsp + .Lat]
.endm

/* Anchors the calling frame, whose return address is `above` bytes up, and moves to the C stack.
 * Leaves the Java stack's pointer in rbx and the thread in rdi. */
.macro enter_c above
        mov rdi, [rsp + \above]
        mov [r15 + THREAD_ANCHOR_FP], rbp
        mov [r15 + THREAD_ANCHOR_PC], rdi
        mov rbx, rsp
        and rsp, -16
        mov [r15 + THREAD_ANCHOR_SP], rsp
        mov rsp, [r15 + THREAD_C_STACK]
        mov rdi, r15
.endm

stub x64_call_helper
        enter_c 0
        call rax
        mov rsp, rbx
        cmp dword ptr [r15 + THREAD_EXCEPTION], 0
        jne x64_unwind
        ret

.Lpop_frame:
        leave
        jmp x64_unwind

stub x64_unwind
        pop rbx
        lea rax, [rip + x64_return_to_interp]
        cmp rbx, rax
        je x64_throw_to_interp
        mov rdi, rbx
        call frame_find_handler
        cmp rax, HANDLER_DEOPTIMIZES
        jb .Lpop_frame
        je 1f
        jmp rax
1:      push rbx
        jmp x64_deoptimize

stub x64_deoptimize
        sub rsp, SAVE_AREA_SIZE
        each_register save
.Ldeoptimize_saved:
        enter_c SAVE_AREA_SIZE
        call frame_deoptimize
        jmp x64_resume

.macro go_slowly name
        sub rsp, SAVE_AREA_SIZE
        mov [rsp + SAVE_AREA_SIZE - 8], rax
        lea rax, [rip + x64_\name\()_slowly]
        jmp .Lslow_path
.endm

.irp name, poll, new, new_array, is_subtype
stub x64_\name
        go_slowly \name
.endr

/* An inflated monitor that nobody else wants is entered and left without going to C; see
 * runtime/monitor_table.h. The caller does not need rax. This puts the object in edx, its Monitor in
 * rsi and the lock stack's top in rcx, or goes to `slow`. Only the first row is tried. */
.macro find_monitor slow
        push rcx
        push rdx
        push rsi
        mov edx, [rsp + 3 * 8 + 16]
        test byte ptr [r14 + 8 * rdx + OBJECT_STATUS], LOCK_INFLATED
        jz \slow
        mov rsi, [rip + monitor_index]
        imul eax, edx, INDEX_HASH_FACTOR
        mov ecx, [rsi + INDEX_CAPACITY_LOG2]
        neg ecx
        shr eax, cl
        mov rsi, [rsi + INDEX_ROWS + 8 * rax]
        cmp edx, [rsi + MONITOR_OBJECT]
        jne \slow
        mov rcx, [r15 + THREAD_LOCK_TOP]
.endm

.macro change_monitor from, to, slow
        mov eax, \from
        cmp eax, [rsi + MONITOR_STATE]
        jne \slow
        mov ecx, \to
        lock cmpxchg [rsi + MONITOR_STATE], ecx
        jne \slow
.endm

.macro leave_monitor_stub
        pop rsi
        pop rdx
        pop rcx
.endm

stub x64_monitor_enter
        find_monitor 9f
        cmp rcx, [r15 + THREAD_LOCK_END]
        jae 9f
        mov [rcx], edx
        change_monitor MONITOR_FREE, MONITOR_HELD, 9f
        add qword ptr [r15 + THREAD_LOCK_TOP], 4
        leave_monitor_stub
        ret
9:      leave_monitor_stub
        go_slowly monitor_enter

stub x64_monitor_exit
        find_monitor 9f
        sub rcx, 4
        cmp edx, [rcx]
        jne 9f
1:      sub rcx, 4 /* It must be the object's only entry. A null ends the stack. */
        cmp edx, [rcx]
        je 9f
        cmp dword ptr [rcx], 0
        jne 1b
        lea rax, [rsi + MONITOR_NOTIFIED]
        cmp rax, [rax]
        jne 9f
        change_monitor MONITOR_HELD, MONITOR_FREE, 9f
        sub qword ptr [r15 + THREAD_LOCK_TOP], 4
        leave_monitor_stub
        ret
9:      leave_monitor_stub
        go_slowly monitor_exit

/* The function is in rax, whose own value waits in the save area's padding. */
.Lslow_path:
        each_register save
        mov rcx, [rsp + SAVE_AREA_SIZE - 8]
        mov [rsp], rcx
        lea r12, [rsp + SAVE_AREA_SIZE + 16]
        enter_c SAVE_AREA_SIZE
        mov rsi, r12
        call rax
        cmp rbp, [r15 + THREAD_ANCHOR_FP]
        jne .Lunmounted
        mov rsp, rbx
        mov [r12], rax
        cmp dword ptr [r15 + THREAD_EXCEPTION], 0
        jne .Ldeoptimize_saved
        .globl x64_leave_slow_path
        .hidden x64_leave_slow_path
x64_leave_slow_path:
        each_register restore
        add rsp, SAVE_AREA_SIZE
        ret

/* The frame has been frozen with its saved registers; see switch_enter_monitor. */
.Lunmounted:
        mov rax, [r15 + THREAD_ANCHOR_FP]
        mov rdx, [r15 + THREAD_ANCHOR_PC]
        jmp x64_resume

        .section .note.GNU-stack, "", @progbits
