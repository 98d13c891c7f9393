// Lets a program read and write files, if they lead to none of its other threads or its mappings.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Libraries.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <optional>
#include <stdio_ext.h>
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

/// Whether writing to \p Descriptor may tell another thread of this process that data is ready, or
/// with \p Reads, whether reading from it may be how another thread tells this one.
static bool mayLinkThreads(int Descriptor, const struct stat &Status, bool Reads) {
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

static Epoch::Descriptor describe(Residency &Data, int Number, bool Reads) {
  auto &Recent = Data.Known.Descriptors[Reads];
  std::optional<Epoch::Descriptor> &Slot = Recent[static_cast<unsigned>(Number) % Recent.size()];
  if (Slot && Slot->Number == Number)
    return *Slot;
  struct stat Status = {};
  if (fstat(Number, &Status) != 0)
    return {Number, true, 0};
  Slot = {Number, mayLinkThreads(Number, Status, Reads),
          S_ISREG(Status.st_mode) ? Status.st_ino : 0};
  return *Slot;
}

static void prepareOpenFile(int Descriptor, bool Reads, bool MayFlush, Site Where) {
  Residency *Data = launchedData();
  if (!Data)
    return;
  Epoch::Descriptor Found = describe(*Data, Descriptor, Reads);
  if (Found.MayLinkThreads)
    return Reads ? prepareWait(Where) : prepareLock(nullptr, Where);
  if (Found.Inode != 0 && MayFlush)
    prepareMappedFiles(Found.Inode, Where);
}

void prepareDescriptor(int Descriptor, bool Reads, Site Where) {
  prepareLock(nullptr, Where);
  prepareOpenFile(Descriptor, Reads, /*MayFlush=*/!Reads, Where);
}

/// glibc's list of the open streams.
static auto *const FirstFile = static_cast<std::FILE **>(findSymbol("_IO_list_all"));

/// For `fflush(NULL)`. Another thread could change the list.
static void prepareAllFiles(Site Where) {
  prepareLock(nullptr, Where);
  if (!FirstFile)
    return barrier(Where, because::ProgramsCode);
  for (std::FILE *File = launchedData() ? *FirstFile : nullptr; File; File = File->_chain)
    prepareFile(File, /*Reads=*/false, Where);
}

void prepareFile(std::FILE *File, bool Reads, Site Where) {
  if (!File)
    return prepareAllFiles(Where);
  // A stream over memory, or with the program's own functions, has no descriptor.
  int Descriptor = fileno_unlocked(File);
  if (Descriptor < 0)
    return barrier(Where, because::ProgramsCode);
  prepareOpenFile(Descriptor, Reads, /*MayFlush=*/__fwritable(File), Where);
  // With setvbuf, the buffer is the program's.
  prepareForHost({addressOf(File->_IO_buf_base), addressOf(File->_IO_buf_end)}, Intent::Write,
                 Where);
}

} // namespace parloop::runtime
