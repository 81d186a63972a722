#define IS_DARK(value) ((value) < 16)

static int clamp_to_byte(int value) {
    if (value > 255)
        return 255;
    return value;
}

static int invert(int value) {
    return 255 - value;
}
