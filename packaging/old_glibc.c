// What Debian 12's static LLVM and C++ library take from a glibc after 2.28.

#include <stddef.h>
#include <stdint.h>
#include <sys/random.h>
#include <time.h>

// Zero tells the C++ library to count references atomically, which is always right.
char __libc_single_threaded;

// LLVM makes the names of temporary files from it.
uint32_t arc4random(void) {
    uint32_t number;
    return getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number ? number : (uint32_t)clock();
}

// LLVM asks for its timers. The compiler process has its own allocator, so glibc's counts would be zero too.
struct usage {
    size_t counts[10];
};

struct usage mallinfo2(void) {
    return (struct usage){0};
}
