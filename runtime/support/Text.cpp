#include "runtime/support/Text.h"

#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace parloop::runtime {

std::string describeBytes(std::uint64_t Bytes) {
  if (Bytes < 1024)
    return concat(Bytes, " bytes");
  static constexpr const char *Units[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  unsigned Unit = 0;
  for (; Bytes >= 1024ULL * 1024; Bytes /= 1024)
    ++Unit;
  return concat(Bytes / 1024, ".", Bytes % 1024 * 10 / 1024, Units[Unit]);
}

std::string_view trim(std::string_view Text) {
  constexpr std::string_view Blanks = " \t\r\n";
  std::size_t First = Text.find_first_not_of(Blanks);
  if (First == std::string_view::npos)
    return {};
  return Text.substr(First, Text.find_last_not_of(Blanks) + 1 - First);
}

std::string replaceAll(std::string Text, std::string_view Old, std::string_view New) {
  for (std::size_t At = 0; (At = Text.find(Old, At)) != std::string::npos; At += New.size())
    Text.replace(At, Old.size(), New);
  return Text;
}

std::string firstError(std::string_view Log) {
  Log = trim(Log);
  if (std::size_t Error = Log.find("error"); Error != std::string_view::npos)
    Log.remove_prefix(Log.rfind('\n', Error) + 1);
  return std::string(trim(Log.substr(0, Log.find('\n'))));
}

std::string readFile(const std::string &Path) {
  std::string Text;
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return Text;
  char Block[4096];
  for (ssize_t Size = 0; (Size = read(File, Block, sizeof Block)) > 0;)
    Text.append(Block, Size);
  close(File);
  return Text;
}

void printLine(std::string Line) {
  Line += '\n';
  for (std::string_view Rest = Line; !Rest.empty();) {
    ssize_t Written = write(STDERR_FILENO, Rest.data(), Rest.size());
    if (Written > 0)
      Rest.remove_prefix(Written);
    else if (Written == 0 || errno != EINTR)
      return;
  }
}

} // namespace parloop::runtime
