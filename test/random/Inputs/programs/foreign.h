// part: foreign
/// Changes a read-only mapping where parloop cannot see it.
void rewrite(unsigned *ReadOnly, int Count, bool Remaps) {
  int Both = PROT_READ | PROT_WRITE, Fixed = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  require(Remaps ? mmap(ReadOnly, 4 * Count, Both, Fixed, -1, 0) == ReadOnly
                 : !mprotect(ReadOnly, 4 * Count, Both));
  ++ReadOnly[Count / 2];
  require(!mprotect(ReadOnly, 4 * Count, PROT_READ));
}
