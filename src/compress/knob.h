#pragma once
#include <chrono>
#include <cstdio>
#include <cstdlib>
inline double knob(const char* n, double d) {
  const char* v = getenv(n);
  return v ? atof(v) : d;
}
inline void trace(const char* w, double x = 0) {
  static auto t = std::chrono::steady_clock::now();
  if (getenv("V"))
    fprintf(stderr, "%7.2f %s %g\n",
            std::chrono::duration<double>(std::chrono::steady_clock::now() - t).count(), w, x);
}
