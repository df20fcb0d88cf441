#include <stdio.h>

#include "geometry.h"

static Point corner(uint32_t index) {
    return (Point){3.0 * index, 4.0 * index};
}

int main(void) {
    Point middle = midpoint((Point){0, 0}, (Point){3, 5});
    printf("midpoint %g %g\n", middle.x, middle.y);
    double length = pathLength(corner, 4);
    printf("length %g, paths %u\n", length, PATHS_MEASURED);
    fflush(stdout);
    printDistance(2, 9);
    return 0;
}
