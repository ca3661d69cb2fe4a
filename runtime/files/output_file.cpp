#include "weft/runtime/files/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <utility>
#include <vector>

#include "weft/runtime/files/io.h"

namespace weft::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnfinishedPrefix = ".weft-";
constexpr std::string_view kUnfinishedSuffix = ".tmp";

}  // namespace

void Source::for_each_piece(const std::function<void(std::span<const std::byte>)>& visit) const {
  std::vector<std::byte> piece;
  for (int64_t offset = 0; offset < bytes; offset += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, bytes - offset));
    read(offset, piece);
    visit(piece);
  }
}

OutputFile::OutputFile(const fs::path& path, Access access) : path_(path) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    // A pipe or a device, such as /dev/null, must not be replaced.
    file_.reset(std::fopen(path.c_str(), "wbe"));
    if (file_ && access == Access::random)
      special_ = std::exchange(file_, File(std::tmpfile(), std::fclose));
    require(file_ != nullptr);
    return;
  }

  // Nor must a symbolic link: the file that it names is.
  target_ = fs::exists(old) ? fs::canonical(path, error) : fs::absolute(path, error);
  if (error) fail_io("write", path, error.value());
  temporary_ = target_.parent_path() / unfinished_name();
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  require(file_ != nullptr);
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), error);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
}

void OutputFile::seek(int64_t offset, int whence) {
  require(fseeko(file_.get(), offset, whence) == 0);
}

int64_t OutputFile::position() const { return ftello(file_.get()); }

void OutputFile::make_executable() {
  if (temporary_.empty()) return;
  struct stat facts{};
  require(fstat(fileno(file_.get()), &facts) == 0 &&
          fchmod(fileno(file_.get()), facts.st_mode | (facts.st_mode & 0444) >> 2) == 0);
}

void OutputFile::sync() {
  require(std::fflush(file_.get()) == 0 && (temporary_.empty() || fsync(fileno(file_.get())) == 0));
}

void OutputFile::commit() {
  if (special_) {
    seek(0, SEEK_END);
    const int64_t bytes = position();
    seek(0, SEEK_SET);
    const File stand_in = std::exchange(file_, std::move(special_));
    const Source content{bytes, [&](int64_t /*offset*/, std::span<std::byte> piece) {
                           require(std::fread(piece.data(), piece.size(), 1, stand_in.get()) == 1);
                         }};
    content.for_each_piece([&](std::span<const std::byte> piece) { write(piece); });
  }
  sync();
  if (temporary_.empty()) return;
  require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  sync_folder(target_.parent_path());
}

std::string OutputFile::unfinished_name() {
  return fmt::format("{}{:08x}{}", kUnfinishedPrefix, std::random_device{}(), kUnfinishedSuffix);
}

bool OutputFile::is_unfinished(std::string_view name) {
  return name.starts_with(kUnfinishedPrefix) && name.ends_with(kUnfinishedSuffix);
}

void OutputFile::require(bool has_succeeded) const {
  if (!has_succeeded) fail_io("write", path_, errno);
}

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace weft::runtime
