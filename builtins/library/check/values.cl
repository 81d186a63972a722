// Reports undefined values and suspect arithmetic. The front end computes marks and conditions beside the values.
#include "check.h"

CHECK void __clift_check_defined(uint marks, ulong label, uint purpose) {
    if (UNLIKELY(marks))
        __clift_host_check_undefined(label, global_item(), marks, purpose);
}

// Gives the marks for the values that a branch with these marks chooses between.
CHECK uint __clift_check_choice(uint marks, uint tag) {
    if (UNLIKELY(marks))
        __clift_host_check_choice(tag, marks);
    return marks ? tag * 0x01010101 : 0;
}

CHECK ulong __clift_check_local_marks(void) { return launch()->local_marks; }

CHECK bool __clift_check_is_local(ulong address) { return is_local(address); }
CHECK bool __clift_check_is_global(ulong address) { return !is_local(address) & !is_private(address); }

CHECK void __clift_check_suspect(bool happened, ulong label, uint suspicion) {
    if (UNLIKELY(happened))
        __clift_host_check_suspect(label, global_item(), suspicion);
}
