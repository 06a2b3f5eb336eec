// Plain C with a table on the stack.

int lookup(int seed, int i) {
  int table[8];
  for (int k = 0; k < 8; k++)
    table[k] = seed << k;
  return table[i & 7];
}
