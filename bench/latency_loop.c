/* Times an exported model, m.c, for latency.py.
 *
 * Usage: latency_loop ROWS FEATURES < FLOATS. It prints each row's class and its seconds. */

#define _POSIX_C_SOURCE 199309L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "m.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const size_t rows = strtoul(argv[1], NULL, 10);
  const size_t features = strtoul(argv[2], NULL, 10);
  float* const row = malloc(features * sizeof *row);
  size_t done = 0;
  for (; row != NULL && done < rows && fread(row, sizeof *row, features, stdin) == features;
       ++done) {
    const double start = now();
    const int place = m_predict(row);
    const double seconds = now() - start;
    printf("%d %g\n", place, seconds);
  }
  free(row);
  return done == rows ? EXIT_SUCCESS : EXIT_FAILURE;
}
