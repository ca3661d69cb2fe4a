#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "weft/support/write_signals.h"

namespace weft::runtime {

/// Bytes that are fetched piece by piece as they are written, and so are never all in memory.
struct Source {
  /// A size for the pieces: small, but worth a trip to a GPU.
  static constexpr int64_t kPieceBytes = 1 << 20;

  /// Calls `visit` with each piece in turn.
  void for_each_piece(const std::function<void(std::span<const std::byte>)>& visit) const;

  int64_t bytes = 0;
  std::function<void(int64_t offset, std::span<std::byte> piece)> read;
};

/// The new content of a file, which `commit` puts in its place atomically and durably. Without
/// that the file stays as it was, unless it is a pipe or a device. For one thread.
class OutputFile {
 public:
  enum class Access : uint8_t { sequential, random };

  explicit OutputFile(const std::filesystem::path& path, Access access = Access::sequential);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::byte> bytes);
  // These two need random access. `whence` is as for `fseek`.
  void seek(int64_t offset, int whence);
  int64_t position() const;
  /// For those who may read it.
  void make_executable();
  /// Throws now if the disk cannot take what was written, so that several files can be replaced
  /// together or not at all.
  void sync();
  void commit();

  /// A new name for a file that the next run may remove, should this process be killed.
  static std::string unfinished_name();
  /// Whether it is such a name.
  static bool is_unfinished(std::string_view name);

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  void require(bool has_succeeded) const;

  WriteSignalsMuted muted_;  ///< First, as closing a file may write too.
  std::filesystem::path path_;
  std::filesystem::path target_;     ///< Behind symbolic links.
  std::filesystem::path temporary_;  ///< Empty for a pipe or a device, and once committed.
  File file_{nullptr, std::fclose};
  File special_{nullptr, std::fclose};  ///< A pipe or a device, for which `file_` stands in.
};

/// Makes a change to the folder survive a power cut, on the file systems that can.
void sync_folder(const std::filesystem::path& folder);

}  // namespace weft::runtime
