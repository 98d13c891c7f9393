// Runs one loop on each device there is.
#include <parloop/parloop.hpp>

#include <iostream>
#include <vector>

int main() {
  std::vector<int> squares(1000);
  for (const parloop::device_info &device : parloop::devices()) {
    parloop::device_scope scope(device.name);
    parloop::warm_up();
    parloop::counters before = parloop::read_counters();

    [[parallel]] for (int i = 0; i < 1000; ++i)
      squares[i] = i * i;

    parloop::release_cached_memory();
    std::cout << parloop::last_device() << ": " << squares[999] << ", "
              << parloop::read_counters().bytes_to_host - before.bytes_to_host
              << " bytes came back\n";
  }
  std::cout << (parloop::has_gpu() ? "with" : "without") << " a GPU\n";
}
