/* convention.h - how compiled code is called on x86-64. crossing.S is the interpreter's side.
 *
 * Registers  r15 is the Thread, r14 is heap_base, rbp links frames (model/frame.h), and rsp is on
 *            the Java stack, 16-aligned at a call. A call preserves no other register.
 * Arguments  By JVM slot, whatever the type, so that no crossing reads a descriptor. Slots 0 to 5
 *            go in rdi, rsi, rdx, rcx, r8 and r9; a float or double goes as its bits, and the
 * second slot of a long or double is skipped. Slot k >= 6 of n is at [rsp + 8 * (n - 1 - k)] at the
 * call, and the callee may not change it. The result is in rax, as a Slot. Calls      With the
 * Method in eax, call heap_base + CODE_CACHE_FROM_HEAP + method->entry. Offset 0 of the code cache
 * jumps to x64_interpret. The caller checks the receiver for null and initializes the class. Entry
 * If rsp is below the thread's stack_limit, the prologue jumps to x64_interpret with the call still
 * intact, and the interpreter polls or throws StackOverflowError. The headroom covers a frame of up
 * to 32 KB. Loops      Code that takes over a loop (jit_loop_is_hot) is called in place of the
 * interpreted frame, whose operand stack is empty, and checks nothing on entry. Local k is at [rdi
 * - 8 * k], then a synchronized method's locked object; it reads them all before it calls anything
 * or polls. Throwing   A frame that an exception leaves is popped down to its return address, and
 * control jumps to x64_unwind with the exception pending in the thread. C          To run C that
 * may reach a safepoint, set the thread's anchor and switch rsp to its c_stack, which is
 * 16-aligned.
 *
 * These are jump targets, not C functions.
 */
#pragma once

/* In crossing.S. */
extern const char x64_interpret[];        /* interprets the call, even if the method has code */
extern const char x64_resume[];           /* on the C stack, with a Resumption in rax and rdx */
extern const char x64_return_to_interp[]; /* the return address of calls from the interpreter */
extern const char x64_throw_to_interp[];  /* the handler for that address: pop it, and jump here */

/* With the compiler's other stubs. */
extern const char x64_unwind[];
