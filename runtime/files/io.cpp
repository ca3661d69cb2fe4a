#include "weft/runtime/files/io.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "weft/runtime/files/output_file.h"
#include "weft/runtime/files/reader.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"
#include "weft/support/write_signals.h"

namespace weft::runtime {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) { return open_file(path).read_rest(); }

void write_file(const fs::path& path, std::string_view content) {
  OutputFile file(path);
  file.write(std::as_bytes(std::span(content)));
  file.commit();
}

void remove_unfinished_files(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (OutputFile::is_unfinished(entry.path().filename().native())) fs::remove(entry, ignored);
  }
}

void check_writable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail_io("write", path, EISDIR);
  if (fs::is_other(path, error)) return;
  const fs::path target =
      fs::exists(path, error) ? fs::canonical(path, error) : fs::absolute(path, error);
  const fs::path folder = target.parent_path() / ".";
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) != 0) fail_io("write", path, errno);
}

// Only an attempt knows of quotas, and of what is kept for root.
void check_room(const fs::path& folder, int64_t bytes) {
  const WriteSignalsMuted muted;
  const fs::path name = folder / OutputFile::unfinished_name();
  const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) fail_io("write to", folder, errno);
  unlink(name.c_str());
  const int code = fallocate(descriptor, 0, 0, bytes) == 0 ? 0 : errno;
  close(descriptor);
  if (code == ENOSPC || code == EDQUOT || code == EFBIG)
    fail_io(fmt::format("write {} to", format_bytes(bytes)), folder, code);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_directory(path, error))
    fail("{} is a file; name a folder", path.string());
  if (fs::create_directories(path, error)) sync_folder(path / "..");
  if (error) fail_io("create", path, error.value());
}

void fail_io(std::string_view verb, const fs::path& path, int code) {
  const std::string failure =
      fmt::format("cannot {} {}: {}", verb, path.string(), std::generic_category().message(code));
  switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case EINVAL:
    case ELOOP: fail("{}; check the path, and that its folder exists", failure);
    case EISDIR: fail("{}; name a file, not a folder", failure);
    case EACCES:
    case EPERM:
    case EROFS: fail("{}; change the permissions or use another place", failure);
    case ENOSPC:
    case EDQUOT:
    case EFBIG: fail_run("{}; free some space or use another disk", failure);
    case EPIPE: fail_run("{}; its reader has gone, so write to a file instead", failure);
    default: fail_run("{}", failure);
  }
}

}  // namespace weft::runtime
