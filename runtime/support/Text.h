// Builds messages, whatever the program's locale.
#ifndef PARLOOP_RUNTIME_SUPPORT_TEXT_H
#define PARLOOP_RUNTIME_SUPPORT_TEXT_H

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace parloop::runtime {

inline void append(std::string &Text, std::string_view Part) { Text += Part; }
void append(std::string &Text, std::integral auto Number) { Text += std::to_string(Number); }

/// Joins strings and integers.
std::string concat(const auto &...Parts) {
  std::string Text;
  (append(Text, Parts), ...);
  return Text;
}

/// "312 bytes", "1.5 MiB".
std::string describeBytes(std::uint64_t Bytes);

std::string_view trim(std::string_view Text);
std::string replaceAll(std::string Text, std::string_view Old, std::string_view New);

/// The first line of a compiler's log that reports an error, or else its first line.
std::string firstError(std::string_view Log);

/// Empty if it cannot be read. It is meant for the small files under /proc and /sys.
std::string readFile(const std::string &Path);

/// Writes a line to standard error in one piece, without touching the program's streams.
void printLine(std::string Line);

} // namespace parloop::runtime

#endif
