#include "model/vm.h"

Vm *vm;
Options options;
