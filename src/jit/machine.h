/* machine.h - what the machine-independent half of the back end needs from arch/.
 *
 * A compiled frame has a fixed size. Spill slot i is fp[-1 - i], and outgoing arguments lie at the
 * low end. A stub that saves all registers puts register r at machine_saved_registers()[r].
 */
#pragma once

#include "model/object.h"

typedef enum __attribute__((packed)) { BANK_INTEGER, BANK_FLOAT, BANK_COUNT } Bank;

enum { MACHINE_REGISTER_COUNT = 32 };

/* One bit for each register. */
typedef uint32_t RegisterSet;

typedef struct {
    RegisterSet allocatable[BANK_COUNT];
    uint8_t result; /* where a call leaves its Slot */
    uint8_t spare;  /* holds any value while a cycle of moves is broken; never allocated */
} Machine;

extern const Machine machine __attribute__((visibility("hidden")));

Slot *machine_saved_registers(Slot *fp, uint32_t frame_size);

/* Fills the start of the code cache, where offset 0 enters the interpreter. */
enum { MACHINE_PREAMBLE_SIZE = 256 };
void machine_write_preamble(uint8_t *writable);

/* These patch code through its writable alias; all offsets are in the code cache. A direct call is
 * named by its PLACE_CALL, and may be changed while other threads run it. */
uint32_t machine_call_target(const uint8_t *code, uint32_t place);
void machine_set_call_target(uint8_t *writable, uint32_t place, uint32_t target);

/* Writes a call of `target` at `pc`, a return address. No thread is running,
 * and no other site is harmed, as each follows a call of its own. */
void machine_divert_return(uint8_t *writable, uint32_t pc, uint32_t target);
