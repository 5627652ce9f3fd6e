#pragma once

// A child of fork has its parent's objects, but not the threads that serve them, and CUDA refuses
// it. Any use of them could wait for ever, so it is an error, and releasing them does nothing.

namespace cuttle::icd {

// Whether this process was forked from one that had made a context.
extern bool isForkedChild;

// Called before each context is made. Throws in such a child.
void watchForForks();

[[noreturn]] void throwForkedChild();

}  // namespace cuttle::icd
