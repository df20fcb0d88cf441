#include <stdio.h>

long sumOfCopy(const long *numbers, long count);

int main(void) {
    const long numbers[] = {1, 20, 300, 4000};
    printf("%ld %ld\n", sumOfCopy(numbers, 4), sumOfCopy(numbers, 2));
    return 0;
}
