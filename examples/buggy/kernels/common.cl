// The host puts this file before each of the others.

// The pixel at x, or the nearest one if x is outside the row.
float pixel_at(global const float *row, int width, int x) {
    int inside = clamp(x, 0, width);
    return row[inside];
}
