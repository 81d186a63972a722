#define BASE 10.0f
