#include "runtime/entry/hooks/Descriptors.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <optional>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace parloop::runtime {

using FileIdentity = std::pair<dev_t, ino_t>;

static std::optional<FileIdentity> identityOf(int Descriptor) {
  struct stat Status = {};
  if (fstat(Descriptor, &Status) != 0)
    return std::nullopt;
  return FileIdentity(Status.st_dev, Status.st_ino);
}

/// The standard output and error as they were before the program ran. Their other ends belong to
/// whoever started it.
static const std::array InheritedOutputs = {identityOf(STDOUT_FILENO), identityOf(STDERR_FILENO)};

static bool isOpenForReading(FileIdentity File) {
  DIR *Folder = opendir("/proc/thread-self/fd");
  if (!Folder)
    return true;
  bool Found = false;
  for (const dirent *Entry = nullptr; !Found && (Entry = readdir(Folder));) {
    int Other = -1;
    std::from_chars(Entry->d_name, Entry->d_name + std::strlen(Entry->d_name), Other);
    Found =
        Other >= 0 && identityOf(Other) == File && (fcntl(Other, F_GETFL) & O_ACCMODE) != O_WRONLY;
  }
  closedir(Folder);
  return Found;
}

bool mayLinkThreads(int Descriptor, bool Reads) {
  struct stat Status = {};
  if (fstat(Descriptor, &Status) != 0)
    return true;
  if (S_ISREG(Status.st_mode))
    return false;
  if (Reads)
    return true;
  FileIdentity File = {Status.st_dev, Status.st_ino};
  if (std::ranges::count(InheritedOutputs, File) != 0)
    return false;
  if (S_ISCHR(Status.st_mode))
    return isatty(Descriptor);
  // Any thread may open a named pipe or accept a socket at any time. A pipe without a name, as from
  // popen, can be read only through a descriptor that is already open.
  struct statfs System = {};
  return fstatfs(Descriptor, &System) != 0 || System.f_type != PIPEFS_MAGIC ||
         isOpenForReading(File);
}

} // namespace parloop::runtime
