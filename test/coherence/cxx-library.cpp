// Strings, containers and streams move what they use, and leave the large array where it is.
// RUN: %check-run --build 'opencl -O0 -std=c++17' --build 'opencl -O2 -std=c++17' \
// RUN:   --build 'opencl -O0 -stdlib=libc++' --build 'opencl -O2 -stdlib=libc++' %s
// transfer-limit: 2200000
#include "Inputs/common.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <unordered_map>

enum { Large = 16 * N };
static unsigned large[Large], rounds;
static std::string text(300, 'x');

/// Every call below comes between two of these, which read and write the string.
static void step() {
  unsigned salt = ++rounds, size = text.size();
  char *letters = text.data();
  [[parallel]] for (int i = 0; i < Large; ++i) // expect: parallel
    large[i] = mix(large[i] + letters[i % size]);
  [[parallel]] for (unsigned i = 0; i < size; ++i) // expect: parallel
    letters[i] = i % 5 == 4 ? ' ' : '0' + mix(salt + letters[i] + i) % 10;
}

static void strings() {
  step(), text += "tail " + std::to_string(rounds);
  step(), text.insert(70, text.substr(100, 90)), text.erase(3, 4);
  step(), text.replace(200, 2, "more"), text.resize(1000, 'y');
  step(), std::cout << text.find("7 ") << ' ' << text.rfind('3') << ' ' << (text < "5") << std::endl;
  step(), std::cout << std::stoi(text) << std::string(text).append(3, '!').substr(900) << '\n';
}

static void streams() {
  std::ostringstream out;
  step(), out << std::setw(9) << std::setfill('0') << std::fixed << 0.5 * rounds << text;
  step(), text = out.str();
  std::istringstream in((step(), text));
  double number = 0;
  step(), in >> number >> text, std::cout << number << text << std::endl;
  step(), std::getline(in, text, '\n');
  {
    std::ofstream log((step(), "/dev/null"));
    step(), log << text << std::flush, log.write(text.data(), 100);
    std::ifstream zeros((step(), "/dev/zero"));
    step(), zeros.read(&text[500], 100), zeros.close();
  }
}

static void containers() {
  std::map<std::string, unsigned> names;
  std::list<unsigned> queue;
  std::unordered_map<unsigned, unsigned> counts;
  step();
  for (unsigned i = 0; i < 200; ++i) {
    names[text.substr(i, 3)] += i, queue.push_back(i), ++counts[mix(i) % 50];
    if (i % 3 == 0)
      names.erase(names.begin()), queue.pop_front();
  }
  step(), queue.reverse(), std::sort(text.begin(), text.end());
  std::cout << names.rbegin()->second << ' ' << queue.front() << ' ' << counts.size() << '\n';
  static std::mutex mutex;
  static const std::string once = text.substr(900);
  std::lock_guard<std::mutex> lock((step(), mutex));
  auto shared = std::make_shared<std::string>(once);
  std::weak_ptr<std::string> weak = shared;
  step(), std::cout << *weak.lock() << '\n';
}

int main() {
  strings(), streams(), containers(), step();
  show("result", large);
}
