unsigned ones(unsigned x) { return __builtin_popcount(x); }

unsigned share(unsigned x, unsigned y) { return x / y; }

#ifdef WIDE
double third(double x) { return x / 3; }
#endif
