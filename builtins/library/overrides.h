// Replaces the definitions in clang's `opencl-c-base.h` of which it makes invalid code. Every program gets this header.

#ifdef __opencl_c_pipes
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __clift_null_reserve_id()
reserve_id_t __attribute__((overloadable)) __clift_null_reserve_id(void);
#endif

#ifdef __opencl_c_device_enqueue
#undef CLK_NULL_EVENT
#undef CLK_NULL_QUEUE
#define CLK_NULL_EVENT __clift_null_event()
#define CLK_NULL_QUEUE __clift_null_queue()
clk_event_t __attribute__((overloadable)) __clift_null_event(void);
queue_t __attribute__((overloadable)) __clift_null_queue(void);
#endif
