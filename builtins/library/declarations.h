// Builtins that clang does not declare. Every program is compiled with this header, so it stays short.
