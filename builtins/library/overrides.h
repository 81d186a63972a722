// Replaces the definitions in clang's `opencl-c-base.h` of which it makes invalid code. Every program gets this header.

#if __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)

#undef CLK_NULL_RESERVE_ID
#undef CLK_NULL_EVENT
#undef CLK_NULL_QUEUE
#define CLK_NULL_RESERVE_ID __clift_null_reserve_id()
#define CLK_NULL_EVENT __clift_null_event()
#define CLK_NULL_QUEUE __clift_null_queue()
reserve_id_t __attribute__((overloadable)) __clift_null_reserve_id(void);
clk_event_t __attribute__((overloadable)) __clift_null_event(void);
queue_t __attribute__((overloadable)) __clift_null_queue(void);

#endif
