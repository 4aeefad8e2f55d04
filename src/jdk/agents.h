/* agents.h - loading native agents. A Java agent is the JDK's libinstrument, with the jar as its
 * options. */
#pragma once

#include "base/error.h"
#include "model/vm.h"

/* Runs Agent_OnLoad of each agent in the options, before the VM boots. */
MUST_USE bool agents_load(Error *error);

/* Runs Agent_OnAttach in the running VM, and sets `status` to what it returned. */
MAY_GC MUST_USE bool agent_attach(Thread *self, const Agent *agent, int32_t *status, Error *error);

/* Starts the JDK's JMX agent, which the com.sun.management properties configure. */
MAY_GC MUST_USE bool agents_start_management(Thread *self);

/* Starts it in the running VM, for tools on this machine. */
MAY_GC MUST_USE bool agents_start_local_management(Thread *self);
